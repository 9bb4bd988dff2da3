"""Exact inference over a certified world's rules and hidden values. Nothing here knows any one world."""
