"""A stretch of text that sets out to be a grid."""

from dataclasses import dataclass
from typing import Any

from causalarc.grids.checks import Grid


@dataclass(frozen=True)
class Found:
    start: int
    end: int
    grid: Grid | None  # None if it is ragged, abridged or cut off
    doubtful: bool = False  # a lone row, which may be any list of numbers


def as_grid(value: Any) -> Grid | None:
    """The value if it is a rectangle of integers. ARC's limits are not applied: some datasets break them."""
    if not (isinstance(value, list) and value and all(isinstance(row, list) and row for row in value)):
        return None
    whole = all(type(cell) is int and abs(cell) < 2**31 for row in value for cell in row)
    return value if whole and len({len(row) for row in value}) == 1 else None
