"""Exact inference over a certified world's rules and hidden values. Only `interface` is for use outside."""
