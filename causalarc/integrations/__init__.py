"""Ways into causalarc from other tools."""
