"""Runs a solver on problems, scores its attempts, and keeps the log."""
