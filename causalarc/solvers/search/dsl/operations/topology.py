"""Operations on insides, outsides and edges."""

import numpy as np

from causalarc.grids.checks import Array
from causalarc.solvers.search.dsl.images import Image, blank, main_color, operation, window
from causalarc.solvers.search.scenes.regions import label_regions


@operation
def holes(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """Variant 0 fills the enclosed black cells with the main colour, and 1 shows only those."""
    height, width = cells.shape
    gaps = blank(height, width)
    for row in range(height):
        for column in range(width):
            gaps[row, column] = cells[row, column] == 0
    labels, count = label_regions(gaps, 0, 0, 1)
    is_open = np.zeros(count + 1, np.int64)
    for row in range(height):
        is_open[labels[row, 0]] = is_open[labels[row, width - 1]] = 1
    for column in range(width):
        is_open[labels[0, column]] = is_open[labels[height - 1, column]] = 1
    is_open[0], color = 1, main_color(cells)
    for row in range(height):
        for column in range(width):
            gaps[row, column] = (0 if variant else cells[row, column]) if is_open[labels[row, column]] else color
    return gaps, top, left


@operation
def rim(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """Variant 0 keeps the cells that touch black or the edge, and 1 the others. 2 keeps those in a 2 x 2 block."""
    height, width = cells.shape
    kept = blank(height, width)
    for row in range(height):
        for column in range(width):
            color = cells[row, column]
            if not color:
                continue
            if variant == 2:
                if (
                    row
                    and column
                    and color == cells[row - 1, column] == cells[row, column - 1] == cells[row - 1, column - 1]
                ):
                    kept[row, column] = kept[row - 1, column] = kept[row, column - 1] = kept[row - 1, column - 1] = (
                        color
                    )
                continue
            inside = 0 < row < height - 1 and 0 < column < width - 1
            for near in range(9 * inside):
                inside &= cells[row - 1 + near // 3, column - 1 + near % 3] != 0
            kept[row, column] = color * (inside == variant)
    return kept, top, left


@operation
def halo(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """The black cells next to coloured ones take their colour: on all sides, the straight ones or the diagonals."""
    grown = blank(cells.shape[0] + 2, cells.shape[1] + 2)
    if grown.size:
        for row in range(cells.shape[0]):
            for column in range(cells.shape[1]):
                for near in range(9 if cells[row, column] else 0):
                    if not variant or near % 2 == variant % 2:
                        grown[row + near // 3, column + near % 3] = cells[row, column]
        for row in range(cells.shape[0]):
            for column in range(cells.shape[1]):
                if cells[row, column]:
                    grown[row + 1, column + 1] = 0
    return grown, top - 1, left - 1


@operation
def border(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """Add a border that is black, in the main colour, or a copy of the edge; variant 3 is the box's own outline."""
    margin = int(variant < 3)
    height, width = cells.shape[0] + 2 * margin, cells.shape[1] + 2 * margin
    framed, color = window(cells, -margin, -margin, height, width), main_color(cells) if variant else 0
    for row in range(framed.shape[0]):
        for column in range(width):
            if 0 < row < height - 1 and 0 < column < width - 1:
                framed[row, column] *= margin
            elif variant == 2:
                framed[row, column] = cells[min(max(row - 1, 0), height - 3), min(max(column - 1, 0), width - 3)]
            else:
                framed[row, column] = color
    return framed, top - margin, left - margin
