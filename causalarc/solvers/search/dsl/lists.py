"""Kernels on packed lists of images: making one from a map of parts, choosing from one, and joining one."""

import numpy as np

from causalarc.grids.checks import Array
from causalarc.solvers.search.compiled import kernel
from causalarc.solvers.search.dsl.images import IMAGE, MOST_PARTS, Image, blank, histogram, main_color, pack, unpack
from causalarc.solvers.search.dsl.operations import holes
from causalarc.solvers.search.regions import label_regions, scramble

CRITERIA = (
    "cells", "box area", "gaps", "enclosed cells", "colours", "patches", "distance from the top",
    "distance from the left", "copies", "others of its colour", "symmetry",
)  # fmt: skip
JOINS = ("overlay", "line up by place", "line up by size", "common cells")


@kernel("i8(i1[:,::1], i8, i8, i1[:,::1], i1[::1])")
def pack_parts(cells: Array, top: int, left: int, parts: Array, packed: Array) -> int:
    """Write each numbered part, cropped and in its place, as a list. Gives its length in bytes, or -1."""
    # For each part: the end row and end column, then the same counted from the far sides.
    reach, last = np.zeros(4 * (MOST_PARTS + 1), np.int64), 0
    height, width = parts.shape
    for row in range(height):
        for column in range(width):
            at = 4 * parts[row, column]
            if at:
                reach[at], reach[at + 1] = row + 1, max(reach[at + 1], column + 1)
                reach[at + 2], reach[at + 3] = max(reach[at + 2], height - row), max(reach[at + 3], width - column)
                last = max(last, parts[row, column])
    position, packed[0] = 1, 0
    for number in range(1, last + 1):
        if reach[4 * number]:
            down, across = height - reach[4 * number + 2], width - reach[4 * number + 3]
            piece = blank(reach[4 * number] - down, reach[4 * number + 1] - across)
            for row in range(piece.shape[0]):
                for column in range(piece.shape[1]):
                    if parts[down + row, across + column] == number:
                        piece[row, column] = cells[down + row, across + column]
            position = pack(packed, position, piece, top + down, left + across)
            packed[0] += 1
    return position if last else -1


@kernel("i8(i1[:,::1], i8, i8, i8)")
def _measure(cells: Array, top: int, left: int, criterion: int) -> int:
    """An image's value on one of CRITERIA; for those that compare images, a key that equal ones share."""
    height, width = cells.shape
    if criterion in (1, 6, 7):
        return height * width if criterion == 1 else top if criterion == 6 else left
    if criterion == 5:
        return label_regions(cells, 0, 0, 0)[1]
    if criterion == 9:
        return main_color(cells)
    total = 0
    if criterion in (8, 10):
        for row in range(height):
            for column in range(width):
                color = cells[row, column]
                total += (
                    scramble((row * 64 + column) * 16 + color)
                    if criterion == 8
                    else int(color != cells[row, width - 1 - column])
                )
        return total if criterion == 8 else int(total == 0)
    counts = histogram(holes(cells, 0, 0, 1, 0, 0)[0] if criterion == 3 else cells)
    for color in range(1, 10):
        total += min(counts[color], 1) if criterion == 4 else counts[color]
    return height * width - total if criterion == 2 else total


@kernel("i8(i1[::1], i8, i1[::1])")
def choose(source: Array, variant: int, packed: Array) -> int:
    """Bit 0 of the variant prefers the least; two bits say first best, all best or the rest; then the criterion."""
    count, criterion, mode = source[0], variant >> 3, variant >> 1 & 3
    if count < 2:
        return -1
    values, merits, position = np.zeros(count, np.int64), np.zeros(count, np.int64), 1
    for index in range(count):
        cells, top, left, position = unpack(source, position)
        values[index] = _measure(cells, top, left, criterion)
    best = 0
    for index in range(count):
        if criterion in (8, 9):
            for other in range(count):
                merits[index] += values[other] == values[index]
        else:
            merits[index] = values[index]
        merits[index] *= -1 if variant & 1 else 1
        if merits[index] > merits[best]:
            best = index
    position, end, packed[0] = 1, 1, 0
    for index in range(count):
        cells, top, left, position = unpack(source, position)
        if index == best if mode == 0 else (merits[index] == merits[best]) == (mode == 1):
            end = pack(packed, end, cells, top, left)
            packed[0] += 1
    return end if packed[0] else -1


@kernel(f"{IMAGE}(i1[::1], i8)")
def join(source: Array, variant: int) -> Image:
    """One of JOINS. An overlay keeps the images in their places, with the small ones on top."""
    count = source[0]
    if count == 1:
        cells, top, left, _ = unpack(source, 1)
        return cells, top, left
    starts, keys, position = np.zeros(count, np.int64), np.zeros(count, np.int64), 1
    first_row = first_column = 1000
    end_row = end_column = last_row = last_column = -1000
    tallest = widest = heights = widths = 0
    for index in range(count):
        starts[index] = position
        cells, top, left, position = unpack(source, position)
        height, width = cells.shape
        first_row, last_row, end_row = min(first_row, top), max(last_row, top), max(end_row, top + height)
        first_column, last_column = min(first_column, left), max(last_column, left)
        end_column = max(end_column, left + width)
        tallest, widest, heights, widths = max(tallest, height), max(widest, width), heights + height, widths + width
    in_a_row = last_column - first_column >= last_row - first_row
    # An insertion sort, which is stable, and quick for lists as short as these.
    for index in range(count):
        start, place = starts[index], index
        key = int(source[start + in_a_row]) if variant == 1 else -int(source[start + 2]) * int(source[start + 3])
        while place and keys[place - 1] > key:
            starts[place], keys[place] = starts[place - 1], keys[place - 1]
            place -= 1
        starts[place], keys[place] = start, key
    if variant == 0:
        joined = blank(end_row - first_row, end_column - first_column)
    else:
        joined = blank(tallest if in_a_row or variant == 3 else heights, widths if in_a_row and variant < 3 else widest)
    down = across = 0
    for index in range(count if joined.size else 0):
        cells, top, left, _ = unpack(source, starts[index])
        if variant == 0:
            down, across = top - first_row, left - first_column
        elif variant == 3 and cells.shape != joined.shape:
            return blank(0, 0), 0, 0
        for row in range(cells.shape[0]):
            for column in range(cells.shape[1]):
                if variant == 3 and index:
                    joined[row, column] *= cells[row, column] != 0
                elif cells[row, column]:
                    joined[down + row, across + column] = cells[row, column]
        if variant in (1, 2):
            down, across = (0, across + cells.shape[1]) if in_a_row else (down + cells.shape[0], 0)
    return joined, first_row * (variant == 0), first_column * (variant == 0)
