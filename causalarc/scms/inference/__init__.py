"""Exact inference over a certified world's rules and hidden values. For use outside: `interface` and `mistakes`."""
