"""From a problem to attempts."""
