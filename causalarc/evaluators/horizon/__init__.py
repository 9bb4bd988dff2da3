"""The level at which a solver is right half the time, above guessing: its estimate, and the search for it."""
