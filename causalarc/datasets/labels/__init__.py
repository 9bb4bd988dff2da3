"""The datasets whose answers are labels: ACRE and Bongard-LOGO."""
