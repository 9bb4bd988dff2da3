"""Gives each wrong answer the earliest step that went wrong: checked by code, judged by a model, or imported."""
