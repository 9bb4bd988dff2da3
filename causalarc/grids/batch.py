"""Grids of different sizes in one array.

A batch has the shape (units, rows, columns). Each grid fills one rectangle of its canvas, anywhere on it,
and the cells around it are VOID. So a plain numpy flip of the batch flips every grid.
"""

from collections.abc import Sequence

import numpy as np

from causalarc.grids.checks import Array

VOID = -1


def stack(grids: Sequence[Array]) -> Array:
    """Put grids at the top left of canvases just large enough for all."""
    height, width = (max(grid.shape[axis] for grid in grids) for axis in (0, 1))
    batch = np.full((len(grids), height, width), VOID, np.int8)
    for canvas, grid in zip(batch, grids, strict=True):
        canvas[: grid.shape[0], : grid.shape[1]] = grid
    return batch


def unstack(batch: Array) -> list[Array]:
    """Each grid without its VOID margin, as a view. A canvas that is all VOID gives an empty array."""
    drawn = batch != VOID
    if batch.size == 0:
        return list(batch[:, :0, :0])
    if drawn.all():
        return list(batch)
    rows, columns = drawn.any(2), drawn.any(1)
    top, left = rows.argmax(1), columns.argmax(1)
    bottom = np.where(rows.any(1), rows.shape[1] - rows[:, ::-1].argmax(1), 0)
    right = np.where(bottom, columns.shape[1] - columns[:, ::-1].argmax(1), 0)
    edges = np.stack([top, bottom, left, right], 1).tolist()
    return [batch[unit, t:b, le:r] for unit, (t, b, le, r) in enumerate(edges)]


def trim(batch: Array, heights: Array | None = None, widths: Array | None = None) -> Array:
    """Keep the first `heights[i]` rows and `widths[i]` columns of grid i."""
    if heights is not None:
        batch = np.where(np.arange(batch.shape[1])[:, None] < heights[:, None, None], batch, VOID)
    if widths is not None:
        batch = np.where(np.arange(batch.shape[2]) < widths[:, None, None], batch, VOID)
    return batch.astype(np.int8, copy=False)


def color_counts(batch: Array) -> Array:
    """How many cells of each of the ten colours each grid has: shape (units, 10)."""
    units = len(batch)
    bins = batch.reshape(units, -1) + (11 * np.arange(units) + 1)[:, None]
    return np.bincount(bins.ravel(), minlength=11 * units).reshape(units, 11)[:, 1:]


def first_cell(batch: Array, colors: Array) -> Array:
    """Where, in reading order, each grid first has its own entry of `colors`."""
    found: Array = (batch.reshape(len(batch), -1) == colors[:, None]).argmax(1)
    return found


def look_up(tables: Array, indices: Array) -> Array:
    """Replace each index by that entry of its own unit's table."""
    units = np.arange(len(tables)).reshape(-1, *[1] * (indices.ndim - 1))
    found: Array = tables[units, indices]
    return found
