"""Checks a world, and the tasks that it gives, for what would make a score meaningless."""
