"""Kernels for the shifts, mirrors and turns of a picture. A map is a row: orientation, two offsets, support."""

import numpy as np

from causalarc.grids.checks import Array
from causalarc.solvers.search.compiled import helper, kernel

_WINDOW_RADIUS, _LEAST_LIKENESS = 4, 8


@helper
def _turned(orientation: int, row: int, column: int) -> tuple[int, int]:
    if orientation & 4:
        row, column = column, row
    return -row if orientation & 1 else row, -column if orientation & 2 else column


@kernel("i8[:,::1](i1[:,::1], i8, i8[::1])")
def agreeing_maps(cells: Array, hidden: int, weights: Array) -> Array:
    """Every map that takes no visible cell to one of another colour. Its support sums the weights of the rest."""
    height, width = cells.shape
    maps = np.empty((8 * (2 * max(height, width)) ** 2, 4), np.int64)
    count = 0
    for orientation in range(8):
        far_row, far_column = _turned(orientation, height - 1, width - 1)
        for down in range(-max(far_row, 0), height - min(far_row, 0)):
            for across in range(-max(far_column, 0), width - min(far_column, 0)):
                # Walk only the overlap: the cells that some cell is taken to.
                support = 0
                for row in range(max(down + min(far_row, 0), 0), min(down + max(far_row, 0) + 1, height)):
                    for column in range(
                        max(across + min(far_column, 0), 0), min(across + max(far_column, 0) + 1, width)
                    ):
                        source_row, source_column = abs(row - down), abs(column - across)
                        if orientation & 4:
                            source_row, source_column = source_column, source_row
                        color, other = cells[row, column], cells[source_row, source_column]
                        if color == hidden or other == hidden or (row == source_row and column == source_column):
                            continue
                        if color != other:
                            support = -1
                            break
                        support += weights[color]
                    if support < 0:
                        break
                if support > 0:
                    maps[count, 0], maps[count, 1], maps[count, 2], maps[count, 3] = orientation, down, across, support
                    count += 1
    return maps[:count]


@kernel("i1[:,::1](i1[:,::1], i8, i8[:,::1])")
def fill_from_maps(cells: Array, hidden: int, maps: Array) -> Array:
    """Fill hidden cells through the first map that can. A later map is used only when no earlier one helps."""
    height, width = cells.shape
    filled = cells.copy()
    index = 0
    while index < len(maps):
        helped = False
        for row in range(height):
            for column in range(width):
                to_row, to_column = _turned(maps[index, 0], row, column)
                to_row, to_column = to_row + maps[index, 1], to_column + maps[index, 2]
                if 0 <= to_row < height and 0 <= to_column < width:
                    here, there = filled[row, column], filled[to_row, to_column]
                    if (here == hidden) != (there == hidden):
                        filled[row, column] = filled[to_row, to_column] = there if here == hidden else here
                        helped = True
        index = 0 if helped else index + 1
    return filled


@kernel("i1[:,::1](i1[:,::1], i8)")
def fill_from_lookalikes(cells: Array, hidden: int) -> Array:
    """Fill each hidden cell from the place whose surroundings, in any orientation, agree with its own the furthest."""
    height, width = cells.shape
    filled = cells.copy()
    for row in range(height):
        for column in range(width):
            best = _LEAST_LIKENESS
            for source in range(8 * height * width if cells[row, column] == hidden else 0):
                source_row, source_column = divmod(source >> 3, width)
                if cells[source_row, source_column] == hidden:
                    continue
                likeness, radius, differs = 0, 0, False
                while radius < _WINDOW_RADIUS and not differs:
                    radius += 1
                    for step in range(8 * radius):
                        down, across = _turned((0, 5, 3, 6)[step & 3], -radius, (step >> 2) - radius)
                        turned_down, turned_across = _turned(source & 7, down, across)
                        near_row, near_column = row + down, column + across
                        far_row, far_column = source_row + turned_down, source_column + turned_across
                        if min(near_row, near_column, far_row, far_column) < 0:
                            continue
                        if max(near_row, far_row) >= height or max(near_column, far_column) >= width:
                            continue
                        near, far = filled[near_row, near_column], cells[far_row, far_column]
                        if near != hidden and far != hidden:
                            if near != far:
                                differs = True
                                break
                            likeness += 1
                if likeness > best:
                    best, filled[row, column] = likeness, cells[source_row, source_column]
                    if likeness == 4 * _WINDOW_RADIUS * (_WINDOW_RADIUS + 1):
                        break
    return filled
