"""The language's values. An image is cells and an offset, which lets a cropped object return to its place.

Black is transparent, and an image without cells means that an operation failed. A value, which is one image or a list
of them, is packed into bytes: the number of images, then for each its top, left, height, width and cells.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from causalarc.grids.checks import Array
from causalarc.solvers.search.compiled import helper, kernel

Image: TypeAlias = tuple[Array, int, int]
# The arguments after the image are the variant, and the height and width of a frame to fit.
ImageKernel: TypeAlias = Callable[[Array, int, int, int, int, int], Image]

IMAGE = "Tuple((i1[:,::1], i8, i8))"
OPERATION = f"{IMAGE}(i1[:,::1], i8, i8, i8, i8, i8)"
HEADER, LONGEST_SIDE, MOST_PARTS = 4, 62, 100

operation = kernel(OPERATION, passed=True)


@kernel("i1[:,::1](i8, i8)")
def blank(height: int, width: int) -> Array:
    """Black cells; or none, which is a failure, if there would be too many."""
    fits = 0 < height <= LONGEST_SIDE and 0 < width <= LONGEST_SIDE
    return np.zeros((height * fits, width * fits), np.int8)


@kernel("i1[:,::1](i1[:,::1], i8, i8, i8, i8)")
def window(cells: Array, top: int, left: int, height: int, width: int) -> Array:
    """A copy of a box, which is black where it lies outside the cells."""
    seen = blank(height, width)
    for row in range(max(-top, 0), min(seen.shape[0], cells.shape[0] - top)):
        for column in range(max(-left, 0), min(seen.shape[1], cells.shape[1] - left)):
            seen[row, column] = cells[row + top, column + left]
    return seen


@kernel("i8[::1](i1[:,::1])")
def histogram(cells: Array) -> Array:
    counts = np.zeros(10, np.int64)
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            if cells[row, column]:
                counts[cells[row, column]] += 1
    return counts


@kernel("i8(i1[:,::1])")
def main_color(cells: Array) -> int:
    """The commonest colour other than black, or 0 if there is none."""
    counts, best = histogram(cells), 0
    for color in range(1, 10):
        if counts[color] > counts[best]:
            best = color
    return best


@helper
def unpack(packed: Array, position: int) -> tuple[Array, int, int, int]:
    """The image that starts at a position, without a copy; and where the next one starts."""
    height, width = int(packed[position + 2]), int(packed[position + 3])
    end = position + HEADER + height * width
    return packed[position + HEADER : end].reshape(height, width), int(packed[position]), int(packed[position + 1]), end


@kernel("i8(i1[::1], i8, i1[:,::1], i8, i8)")
def pack(packed: Array, position: int, cells: Array, top: int, left: int) -> int:
    """Write an image, and give the next position; or -1 if the image is a failure, or there is no room."""
    end = position + HEADER + cells.size
    if position < 0 or not cells.size or end > len(packed) or max(abs(top), abs(left)) > LONGEST_SIDE:
        return -1
    packed[position], packed[position + 1] = top, left
    packed[position + 2], packed[position + 3] = cells.shape
    source, target = cells.reshape(cells.size), packed[position + HEADER : end]
    for index in range(cells.size):
        target[index] = source[index]
    return end


def packed_image(cells: Array) -> Array:
    """A grid as a value."""
    return np.concatenate(([1, 0, 0, *cells.shape], cells.ravel())).astype(np.int8)
