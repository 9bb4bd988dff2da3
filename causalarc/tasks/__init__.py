"""The task record and its JSON Schema."""
