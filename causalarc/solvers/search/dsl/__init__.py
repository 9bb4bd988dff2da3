"""A typed language of image operations, its enumeration, and the stacking of its results into outputs."""
