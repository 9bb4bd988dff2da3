"""Simpler forms of a puzzle. What a member finds for one is turned back into an answer to the real puzzle."""
