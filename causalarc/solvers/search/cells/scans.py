"""Kernels that look outward from every cell."""

import numpy as np

from causalarc.grids.checks import Array
from causalarc.solvers.search.compiled import kernel

NONE = 10  # in place of a colour: beyond the edge, or nothing to be seen


@kernel("i8[:,:,::1](i1[:,::1], i8, i8)")
def look(cells: Array, down: int, across: int) -> Array:
    """In one direction from each cell: the next colour; the first that is not black, its distance and the colour
    behind it; the first unlike the cell's own, and its distance; and the bits of all colours that way."""
    height, width = cells.shape
    seen = np.zeros((7, height, width), np.int64)
    for row_index in range(height):
        row = height - 1 - row_index if down > 0 else row_index
        for column_index in range(width):
            column = width - 1 - column_index if across > 0 else column_index
            next_row, next_column = row + down, column + across
            if not (0 <= next_row < height and 0 <= next_column < width):
                seen[0, row, column] = seen[1, row, column] = seen[3, row, column] = seen[4, row, column] = NONE
                seen[2, row, column] = seen[5, row, column] = 1
                continue
            color = seen[0, row, column] = cells[next_row, next_column]
            seen[1, row, column] = color if color else seen[1, next_row, next_column]
            seen[2, row, column] = 1 if color else seen[2, next_row, next_column] + 1
            seen[3, row, column] = seen[0 if color else 3, next_row, next_column]
            differs = color != cells[row, column]
            seen[4, row, column] = color if differs else seen[4, next_row, next_column]
            seen[5, row, column] = 1 if differs else seen[5, next_row, next_column] + 1
            seen[6, row, column] = seen[6, next_row, next_column] | 1 << color
    return seen


@kernel("i8[:,:,::1](i1[:,::1], i2[:,::1], i8)")
def nearest(cells: Array, labels: Array, count: int) -> Array:
    """For each cell, the nearest coloured cell outside its own object: its colour, how far down and across it is,
    and its object. Last, the same colour for the whole of the cell's object."""
    height, width = cells.shape
    found = np.zeros((5, height, width), np.int64)
    rows, columns = np.nonzero(cells)
    closest = np.zeros((count + 1, 2), np.int64)
    for row in range(height):
        for column in range(width):
            own, best, found[0, row, column] = labels[row, column], 10_000, NONE
            for index in range(len(rows)):
                down, across = rows[index] - row, columns[index] - column
                distance = down * down + across * across
                if distance < best and labels[rows[index], columns[index]] != own:
                    best, found[0, row, column] = distance, cells[rows[index], columns[index]]
                    found[1, row, column], found[2, row, column] = down, across
                    found[3, row, column] = labels[rows[index], columns[index]]
            if not closest[own, 0] or best < closest[own, 0]:
                closest[own, 0], closest[own, 1] = best, found[0, row, column]
    for row in range(height):
        for column in range(width):
            found[4, row, column] = closest[labels[row, column], 1] if labels[row, column] else NONE
    return found


@kernel("i8[:,:,::1](i1[:,::1])")
def blocks(cells: Array) -> Array:
    """For each cell: the side of the largest one-colour square that holds it, and whether it lies in the largest
    rectangle of its colour that is at least 2 x 2."""
    height, width = cells.shape
    found, runs = np.zeros((2, height, width), np.int64), np.zeros((height, width), np.int64)
    largest = np.zeros((10, 5), np.int64)
    for row in range(height):
        for column in range(width):
            color = cells[row, column]
            runs[row, column] = 1 + (runs[row, column - 1] if column and cells[row, column - 1] == color else 0)
            wide, side = runs[row, column], 1
            for tall in range(1, row + 2):
                if cells[row + 1 - tall, column] != color:
                    break
                wide = min(wide, runs[row + 1 - tall, column])
                side = max(side, min(tall, wide))
                if min(tall, wide) > 1 and tall * wide > largest[color, 0]:
                    largest[color, 0], largest[color, 1], largest[color, 2] = tall * wide, row, column
                    largest[color, 3], largest[color, 4] = tall, wide
            for above in range(row + 1 - side, row + 1):
                for before in range(column + 1 - side, column + 1):
                    found[0, above, before] = max(found[0, above, before], side)
    for row in range(height):
        for column in range(width):
            box = largest[cells[row, column]]
            found[1, row, column] = 0 <= box[1] - row < box[3] and 0 <= box[2] - column < box[4]
    return found
