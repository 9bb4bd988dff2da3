"""Draws the scenes of ACRE and the shapes of Bongard-LOGO, where a dataset comes without its images."""
