"""Putting a picture onto a grid: where it would fit, how far it can slide, and drawing it."""

import numpy as np

from causalarc.grids.checks import Array
from causalarc.solvers.search.compiled import kernel


def draw(canvas: Array, picture: Array, top: int, left: int, behind: bool = False) -> None:
    """Paint the picture's coloured cells, as far as they fall on the canvas; `behind`, only over black."""
    target = canvas[max(top, 0) : max(top + picture.shape[0], 0), max(left, 0) : max(left + picture.shape[1], 0)]
    source = picture[max(-top, 0) :, max(-left, 0) :][: target.shape[0], : target.shape[1]]
    if target.size:
        np.copyto(target, source, casting="unsafe", where=(source != 0) & (target == 0) if behind else source != 0)


@kernel("i8(i1[:,::1], i1[:,::1], i8, i8, i8, i8)")
def free_steps(canvas: Array, picture: Array, top: int, left: int, down: int, across: int) -> int:
    """How many steps the picture can take before it meets a coloured cell or the edge."""
    steps = max(canvas.shape[0], canvas.shape[1]) if down or across else 0
    for row in range(picture.shape[0]):
        for column in range(picture.shape[1]):
            for step in range(1, steps + 1 if picture[row, column] else 0):
                at_row, at_column = top + row + step * down, left + column + step * across
                if (
                    not (0 <= at_row < canvas.shape[0] and 0 <= at_column < canvas.shape[1])
                    or canvas[at_row, at_column]
                ):
                    steps = step - 1
                    break
    return steps


@kernel("i8[:,::1](i1[:,::1], i2[:,::1], i8[::1], i1[:,::1], b1)")
def completions(cells: Array, labels: Array, sizes: Array, picture: Array, recolor: bool) -> Array:
    """The places where the picture would cover whole patches, agree with them, and add something.

    A row is the cells matched, the top and left, and then what each of the picture's colours becomes.
    """
    (height, width), (tall, wide) = cells.shape, picture.shape
    found = np.zeros(((height + tall) * (width + wide), 13), np.int64)
    visited, count, place = np.zeros(len(sizes) + 1, np.int64), 0, 0
    for top in range(-(tall // 2), height - tall // 2):
        for left in range(-(wide // 2), width - wide // 2):
            place += 1
            matched = touched = added = 0
            found[count, :] = 0
            for index in range(tall * wide):
                row, column = index // wide, index % wide
                color = picture[row, column]
                if not (color and 0 <= top + row < height and 0 <= left + column < width):
                    continue
                there, label = cells[top + row, left + column], labels[top + row, left + column]
                if not there:
                    added += 1
                    continue
                if there != ((found[count, 3 + color] or there) if recolor else color):
                    matched = 0
                    break
                found[count, 3 + color] = there
                matched += 1
                touched += sizes[label - 1] * (visited[label] != place)
                visited[label] = place
            if matched and matched == touched and added:
                found[count, 0], found[count, 1], found[count, 2] = matched, top, left
                count += 1
    return found[:count]
