"""Between files and tasks."""
