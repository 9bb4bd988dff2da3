"""Worlds whose output is a logical function of parts of the input."""
