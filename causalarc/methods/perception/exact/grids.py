"""A grid as a background and objects, with every cell, so that nothing is lost."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, groupby

import numpy as np

from causalarc.grids.checks import Array, Grid
from causalarc.grids.colors import COLORS, color_words
from causalarc.methods.perception.exact.words import counted


def describe_grid(grid: Grid) -> str:
    background = _background(grid)
    objects = sorted(_objects(grid, background))
    heading = (
        f"{counted(len(grid), 'row')} and {counted(len(grid[0]), 'column')}. "
        f"The background is {_color(background)}, with {counted(len(objects), 'object')}{':' if objects else '.'}"
    )
    return "\n".join([heading, *(text for _, text in objects)])


def _background(grid: Grid) -> int:
    """Black, as is usual in ARC, unless there is none or another colour fills more than half."""
    counts = Counter(chain.from_iterable(grid))
    commonest = min(counts, key=lambda color: (-counts[color], color))
    return commonest if 2 * counts[commonest] > counts.total() or 0 not in counts else 0


def _color(value: int) -> str:
    return color_words(value) if value in COLORS else f"white, with a number ({value})"


def _objects(grid: Grid, background: int) -> Iterator[tuple[tuple[int, int], str]]:
    """Cells of one colour that touch, if only at a corner. Each comes with its first cell."""
    from scipy import ndimage  # slow to import, and every command imports the solvers

    cells = np.array(grid)
    for color in set(chain.from_iterable(grid)) - {background}:
        labels, _ = ndimage.label(cells == color, np.ones((3, 3)))
        for label, box in enumerate(ndimage.find_objects(labels), 1):
            mask, top, left = labels[box] == label, box[0].start, box[1].start
            size = f"{counted(int(mask.sum()), 'cell')}, {mask.shape[0]} high and {mask.shape[1]} wide"
            text = f"- {_color(color)}, {_shape(mask)}, {size}, at {_places(mask, top, left)}"
            yield (top, left + int(mask[0].argmax())), text


def _shape(mask: Array) -> str:
    height, width = mask.shape
    outline = "square" if height == width else "rectangle"
    if mask.all():
        thin = {(True, True): "a dot", (True, False): "a horizontal line", (False, True): "a vertical line"}
        return thin.get((height == 1, width == 1), f"a filled {outline}")
    if height == width == mask.sum() and (mask.diagonal().all() or mask[::-1].diagonal().all()):
        return "a diagonal line"
    rows, columns = np.flatnonzero(mask.all(1)).tolist(), np.flatnonzero(mask.all(0)).tolist()
    if mask.sum() != len(rows) * width + len(columns) * height - len(rows) * len(columns):
        return "an irregular shape"
    # What is left is made of whole rows and columns of its box.
    edges = sum(row in (0, height - 1) for row in rows) + sum(column in (0, width - 1) for column in columns)
    names = {
        (1, 1, 0): "a cross",
        (1, 1, 1): "a T",
        (1, 1, 2): "an L",
        (1, 2, 3): "a U",
        (2, 2, 4): f"a hollow {outline}",
    }
    return names.get((min(len(rows), len(columns)), max(len(rows), len(columns)), edges), "an irregular shape")


def _places(mask: Array, top: int, left: int) -> str:
    """Such as "rows 0-2, columns 1, 4-5; row 3, column 1"."""
    places = []
    for columns, rows in groupby(range(len(mask)), lambda row: (left + np.flatnonzero(mask[row])).tolist()):
        places.append(f"{_spans('row', [top + row for row in rows])}, {_spans('column', columns)}")
    return "; ".join(places)


def _spans(noun: str, numbers: list[int]) -> str:
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    spans = (f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f"{noun}{'s' * (len(numbers) > 1)} {', '.join(spans)}"
