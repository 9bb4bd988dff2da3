"""A grid: checks, geometry, colours, text forms, and batches of grids that differ in size."""
