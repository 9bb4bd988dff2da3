"""Learns what becomes of each cell from what can be seen around it. Inputs and outputs have the same size."""
