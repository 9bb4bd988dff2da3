"""A grid as text."""

import orjson

from causalarc.grids.checks import Grid


def as_json(grid: Grid) -> str:
    """JSON with one row to a line, so that columns line up for the reader."""
    return orjson.dumps(grid).decode().replace("],[", "],\n [")


def as_digits(grid: Grid) -> str:
    """One row to a line, with spaces between the cells."""
    return "\n".join(" ".join(map(str, row)) for row in grid)
