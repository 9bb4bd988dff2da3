"""Operations that choose, change or count colours."""

import numpy as np

from causalarc.grids.checks import Array
from causalarc.solvers.search.dsl.images import Image, blank, histogram, main_color, operation
from causalarc.solvers.search.scenes.regions import label_regions


@operation
def filter_color(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """Variants 1 to 9 keep that colour, and -1 to -9 erase it."""
    kept = blank(cells.shape[0], cells.shape[1])
    color, keep = np.int8(abs(variant)), variant > 0
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            kept[row, column] = cells[row, column] * ((cells[row, column] == color) == keep)
    return kept, top, left


@operation
def recolor(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """Variants: invert; paint all in the main colour; keep or erase that colour; swap it with the rarest; fill."""
    counts, main = histogram(cells), main_color(cells)
    rare = main
    for color in range(1, 10):
        if 0 < counts[color] <= counts[rare]:
            rare = color
    # The counts have served, and become the table of new colours.
    for color in range(10):
        swapped = rare if color == main else main if color == rare else color
        choices = (
            max(main, 1) * (color == 0),
            main * (color != 0),
            color * (color == main),
            color * (color != main),
            swapped,
            main,
            rare * (color != 0),
        )
        counts[color] = choices[variant]
    painted = blank(cells.shape[0], cells.shape[1])
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            painted[row, column] = counts[cells[row, column]]
    return painted, top, left


@operation
def tally(cells: Array, top: int, left: int, variant: int, frame_height: int, frame_width: int) -> Image:
    """Count cells, colours or figures (variant // 3), as a square, a row or a column. Variant 9 is one cell."""
    counts, number = histogram(cells), 0
    for color in range(1, 10):
        number += counts[color] if variant < 3 else int(counts[color] > 0)
    if variant >= 6:
        number = 1 if variant == 9 else label_regions(cells, 0, 1, 1)[1]
    shown = blank(1 if variant % 3 == 1 else number, 1 if variant % 3 == 2 else number)
    shown[:] = main_color(cells)
    return shown, 0, 0
