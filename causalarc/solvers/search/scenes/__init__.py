"""Ways to see a grid: as regions, objects and panels. Black is the background."""
