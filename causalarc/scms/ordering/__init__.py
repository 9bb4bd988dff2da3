"""Worlds whose output depends on an order or a position."""
