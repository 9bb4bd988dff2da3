"""Worlds in which something in the input is extended across the grid."""
