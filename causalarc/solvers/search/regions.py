"""Kernels that find connected regions and measure them."""

import numpy as np

from causalarc.grids.checks import Array
from causalarc.solvers.search.compiled import helper, kernel

MEASURES = (
    "size", "top", "left", "bottom", "right", "holes", "shape", "pattern", "shape in any orientation",
    "left-right symmetry", "up-down symmetry",
)  # fmt: skip
SIZE, TOP, LEFT, BOTTOM, RIGHT, HOLES, SHAPE, PATTERN, FREE_SHAPE, MIRRORED, FLIPPED = range(len(MEASURES))
HISTOGRAM = len(MEASURES)


@helper
def _root(parents: Array, label: int) -> int:
    while parents[label] != label:
        label = parents[label]
    return label


@kernel("Tuple((i2[:,::1], i8))(i1[:,::1], i8, i8, i8)")
def label_regions(cells: Array, skipped: int, diagonal: int, mixed: int) -> tuple[Array, int]:
    """Number the regions from 1, in reading order. Cells of the colour `skipped` get 0; `mixed` joins colours."""
    height, width = cells.shape
    labels = np.zeros((height, width), np.int16)
    parents = np.empty(height * width + 1, np.int16)
    used = 0
    for row in range(height):
        for column in range(width):
            color = cells[row, column]
            if color == skipped:
                continue
            label = 0
            if column and labels[row, column - 1] and (mixed or cells[row, column - 1] == color):
                label = labels[row, column - 1]
            if row:
                for above in range(max(column - diagonal, 0), min(column + diagonal + 1, width)):
                    other = labels[row - 1, above]
                    if other and other != label and (mixed or cells[row - 1, above] == color):
                        other = _root(parents, other)
                        own = _root(parents, label) if label else other
                        label = min(own, other)
                        parents[max(own, other)] = label
            if not label:
                used += 1
                label = parents[used] = used
            labels[row, column] = label
    count = parents[0] = 0
    # A parent is always lower than its child, so it has its final number by the time that the child needs it.
    for label in range(1, used + 1):
        if parents[label] == label:
            count += 1
            parents[label] = count
        else:
            parents[label] = parents[parents[label]]
    for row in range(height):
        for column in range(width):
            labels[row, column] = parents[labels[row, column]]
    return labels, count


@helper
def scramble(number: int) -> int:
    """Spread a number over all 64 bits, so that sums of the results serve as hashes."""
    number = (number + 1) * 0x2545F4914F6CDD1D
    return (number ^ (number >> 29)) * 0x369DEA0F31A53F85


@kernel("i8[:,::1](i1[:,::1], i2[:,::1], i8)")
def measure_regions(cells: Array, labels: Array, count: int) -> Array:
    """A row for each region: MEASURES, then its number of cells in each colour. Bottom and right are exclusive."""
    height, width = cells.shape
    table = np.zeros((count, HISTOGRAM + 10), np.int64)
    views = np.zeros((count, 10), np.int64)
    for row in range(height):
        for column in range(width):
            region = labels[row, column] - 1
            if region >= 0:
                if not table[region, SIZE]:
                    table[region, TOP], table[region, LEFT] = row, column
                table[region, SIZE] += 1
                table[region, LEFT] = min(table[region, LEFT], column)
                table[region, BOTTOM] = row + 1
                table[region, RIGHT] = max(table[region, RIGHT], column + 1)
                table[region, HISTOGRAM + cells[row, column]] += 1
    for row in range(height):
        for column in range(width):
            label = labels[row, column]
            if not label:
                continue
            region, color = label - 1, cells[row, column]
            down, up = row - table[region, TOP], table[region, BOTTOM] - 1 - row
            across, back = column - table[region, LEFT], table[region, RIGHT] - 1 - column
            for view in range(8):
                first, second = up if view & 1 else down, back if view & 2 else across
                views[region, view] += scramble(second * 128 + first if view & 4 else first * 128 + second)
            table[region, PATTERN] += scramble((down * 128 + across) * 16 + color)
            views[region, 8] += scramble((down * 128 + back) * 16 + color)
            views[region, 9] += scramble((up * 128 + across) * 16 + color)
            # Euler's formula, with corners that touch counted as joined: holes = 1 - cells + links - faces.
            west = column > 0 and labels[row, column - 1] == label
            north = row > 0 and labels[row - 1, column] == label
            north_west = row > 0 and column > 0 and labels[row - 1, column - 1] == label
            north_east = row > 0 and column + 1 < width and labels[row - 1, column + 1] == label
            table[region, HOLES] += int(north or west or north_west) - 1
            table[region, HOLES] += int(north_east and not north)
    for region in range(count):
        table[region, HOLES] = max(table[region, HOLES] + 1, 0)
        table[region, SHAPE] = table[region, FREE_SHAPE] = views[region, 0]
        for view in range(1, 8):
            table[region, FREE_SHAPE] = min(table[region, FREE_SHAPE], views[region, view])
        table[region, MIRRORED] = views[region, 8] == table[region, PATTERN]
        table[region, FLIPPED] = views[region, 9] == table[region, PATTERN]
    return table
