"""From worlds to tasks."""
