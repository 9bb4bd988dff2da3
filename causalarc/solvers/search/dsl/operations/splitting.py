"""Operations that cut an image into parts. Each returns a map that numbers the parts from 1."""

import numpy as np

from causalarc.grids.checks import Array
from causalarc.solvers.search.dsl.images import MOST_PARTS, Image, blank, histogram, operation
from causalarc.solvers.search.scenes.regions import label_regions


@operation
def connected(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """Bit 0 of the variant joins corners, bit 1 joins colours; the rest of it, less 1, is the colour left out."""
    labels, count = label_regions(cells, (variant >> 2) - 1, variant & 1, variant & 2)
    parts = blank(cells.shape[0] * (count <= MOST_PARTS), cells.shape[1])
    for row in range(parts.shape[0]):
        for column in range(parts.shape[1]):
            parts[row, column] = labels[row, column]
    return parts, top, left


@operation
def strips(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """Variants: by colour, into rows, into columns."""
    parts = blank(cells.shape[0], cells.shape[1])
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            parts[row, column] = cells[row, column] if variant == 0 else 1 + (row, column)[variant - 1]
    return parts, top, left


@operation
def panels(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """The boxes between the full lines of one colour. Of several such colours, it takes the one most used in lines."""
    height, width = cells.shape
    rows, columns, in_lines = blank(1, height)[0], blank(1, width)[0], np.zeros(10, np.int64)
    for row in range(height):
        for column in range(width):
            rows[row] |= cells[row, column] != cells[row, 0]
            columns[column] |= cells[row, column] != cells[0, column]
    for row in range(height):
        in_lines[cells[row, 0]] += width * (not rows[row])
    for column in range(width):
        in_lines[cells[0, column]] += height * (not columns[column])
    counts, ruler, best = histogram(cells), 0, 0.0
    for color in range(1, 10):
        if in_lines[color] > best * counts[color]:
            ruler, best = color, in_lines[color] / counts[color]
    between = blank(height, width)
    for row in range(height):
        for column in range(width):
            between[row, column] = (rows[row] or cells[row, 0] != ruler) and (
                columns[column] or cells[0, column] != ruler
            )
    return connected(between, top, left, 4, frame_height, frame_width)
