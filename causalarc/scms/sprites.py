"""Shapes that are scattered over a scene without touching, and interventions on them."""

import numpy as np

from causalarc.grids.checks import Array
from causalarc.scms.changes import Move, Transform
from causalarc.scms.keyed import Pick
from causalarc.scms.offers import TURNS
from causalarc.scms.regions import Box


def scatter(shapes: Array, spots: Array, height: int, width: int) -> Array:
    """A grid that numbers each shape's cells from 1. A shape that has no room is left out.

    `shapes` is (units, shapes, side, side), each at the top left of its frame. In turn, each goes to one of the
    places where it touches no edge and no earlier shape; its number in `spots`, from 0 to 1, says which.
    """
    units, count, side, _ = shapes.shape
    everyone, offsets, one = np.arange(units)[:, None], np.arange(side), np.uint64(1)
    # A row of cells is one integer, with a bit for each column.
    columns = one << np.arange(width, dtype=np.uint64)
    blocked = np.full((units, height + side + 1), ~np.uint64(0))
    blocked[:, 1 : height - 1] = ~columns[1:-1].sum()
    layout = np.zeros((units, height + side, width + side), np.int8)
    for number in range(count):
        shape = shapes[:, number]
        clashes = np.zeros((units, height), np.uint64)
        for down, across in np.argwhere(shape.any(0)).tolist():
            clashes |= (blocked[:, down : down + height] >> np.uint64(across)) * shape[:, down, across, None]
        free = ~clashes & columns.sum()
        before = np.bitwise_count(free).cumsum(1, dtype=np.int64)
        nth = (spots[:, number] * before[:, -1]).astype(np.int64)[:, None]
        row = (before > nth).argmax(1)[:, None]
        in_row = ((free[everyone, row] & columns) > 0).cumsum(1)
        column = (in_row + before[everyone, row] - in_row[:, -1:] > nth).argmax(1)[:, None]

        shape = shape & (before[:, -1, None, None] > 0)
        layout[everyone[..., None], (row + offsets)[..., None], (column + offsets)[:, None]] += shape * (number + 1)
        lines = (shape << offsets).sum(2).astype(np.uint64) << column.astype(np.uint64)
        for down in (-1, 0, 1):
            blocked[everyone, row + offsets + down] |= lines | lines << one | lines >> one
    return layout[:, :height, :width]


def spans_its_frame(shapes: Array, sides: Array | int) -> Array:
    """Whether every shape has a cell in each row and each column of its frame, so that the frame can be seen."""
    spanned: Array = ((shapes.any(-1).sum(-1) == sides) & (shapes.any(-2).sum(-1) == sides)).all(1)
    return spanned


def is_one_piece(shapes: Array) -> Array:
    """Whether the cells of every shape hang together, diagonals included."""
    from scipy.ndimage import label

    within_a_shape = np.zeros((3, 3, 3), bool)
    within_a_shape[1] = True
    pieces = label(shapes.reshape(-1, *shapes.shape[2:]), within_a_shape)[0].reshape(shapes.shape)
    whole: Array = (~shapes | (pieces == pieces.max((2, 3), keepdims=True))).all((1, 2, 3))
    return whole


def frame_of(grid: Array, value: int) -> Box | None:
    """The box around the cells of one value, unless there are none or it holds part of another shape."""
    rows, columns = (grid == value).nonzero()
    if not len(rows):
        return None
    top, left = int(rows[0]), int(columns.min())
    box = Box(row=top, column=left, height=int(rows[-1]) - top + 1, width=int(columns.max()) - left + 1)
    return box if np.count_nonzero(grid[box.index(grid)]) == len(rows) else None


def clear_place(pick: Pick, grid: Array, height: int, width: int, tries: int = 8) -> Box | None:
    """A box that touches no edge and no shape."""
    for _ in range(tries):
        row, column = pick.between(1, len(grid) - 1 - height), pick.between(1, grid.shape[1] - 1 - width)
        if not grid[row - 1 : row + height + 1, column - 1 : column + width + 1].any():
            return Box(row=row, column=column, height=height, width=width)
    return None


def move_sprite(pick: Pick, variable: str, grid: Array, value: int) -> Move | None:
    frame = frame_of(grid, value)
    place = clear_place(pick, grid * (grid != value), frame.height, frame.width) if frame else None
    if not frame or not place:
        return None
    return Move(variable=variable, where=frame, down=place.row - frame.row, right=place.column - frame.column)


def turn_sprite(pick: Pick, variable: str, grid: Array, value: int) -> Transform | None:
    """Turn a square sprite in place, if no other shape reaches into its frame or touches it."""
    frame = frame_of(grid, value)
    if frame is None or frame.height != frame.width:
        return None
    around = grid[frame.row - 1 : frame.row + frame.height + 1, frame.column - 1 : frame.column + frame.width + 1]
    alone = ((around == 0) | (around == value)).all()
    return Transform(variable=variable, where=frame, symmetry=pick.one(TURNS)) if alone else None
