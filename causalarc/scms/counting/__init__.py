"""Worlds whose output depends on how many of something there are."""
