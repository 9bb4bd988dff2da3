"""Reads answers out of replies. Every pattern here takes time linear in the length of the text."""
