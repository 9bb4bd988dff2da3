"""Reads logical functions from text. Nothing here evaluates text as code."""
