"""The ways in which a model writes a grid. Every pattern here takes time linear in the length of the text."""
