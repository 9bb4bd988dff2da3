"""A feature gives every cell of a grid a value. Its sort says what may be asked of that value."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from causalarc.grids.checks import Array
from causalarc.solvers.search.cells.scans import NONE


class Sort(Enum):
    COLOR = auto()  # may be tested, and copied into the cell
    COLORS = auto()  # a set, as bits
    NUMBER = auto()
    KIND = auto()
    FLAG = auto()


class Feature(NamedTuple):
    """`values` has the grid's shape, or broadcasts to it. `cost` is what it adds to a rule's length."""

    name: str
    sort: Sort
    cost: float
    values: Array | int


def coordinates(grid: Array) -> tuple[Array, Array]:
    """The row, and the column, of every cell."""
    both: Array = np.indices(grid.shape)
    return both[0], both[1]


def main_colors(groups: Array, grid: Array, rarest: bool = False) -> Array:
    """For each cell, the commonest or the rarest colour other than black in its group."""
    counts = np.bincount((10 * groups.astype(np.int64) + grid).ravel(), minlength=10 * int(groups.max()) + 10)
    counts = counts.reshape(-1, 10)
    counts[:, 0] = 0
    chosen = np.where(counts > 0, counts, 10_000).argmin(1) if rarest else counts.argmax(1)
    return np.asarray(np.where(counts.any(1), chosen, NONE)[groups])


def sampled(grid: Array, rows: Array, columns: Array) -> Array:
    """The colours at some places, which may lie beyond the edge."""
    inside = (rows >= 0) & (rows < grid.shape[0]) & (columns >= 0) & (columns < grid.shape[1])
    return np.where(inside, grid[rows * inside, columns * inside], NONE)
