"""Finds the lines that rule a grid into panels."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from causalarc.grids.checks import Array
from causalarc.solvers.search.scenes.objects import Box


@dataclass(frozen=True)
class Panels:
    rows: list[slice]
    columns: list[slice]

    @property
    def boxes(self) -> list[Box]:
        return list(product(self.rows, self.columns))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)


def find_panels(grid: Array) -> Panels | None:
    """Lines have one colour and cross the whole grid. Equal panels are preferred, then lines in a rare colour."""
    even_rows, even_columns = (grid == grid[:, :1]).all(1), (grid == grid[:1]).all(0)
    options = []
    for color in sorted({*grid[even_rows, 0].tolist(), *grid[0, even_columns].tolist()}):
        ruled_rows, ruled_columns = even_rows & (grid[:, 0] == color), even_columns & (grid[0] == color)
        panels = Panels(_between(ruled_rows), _between(ruled_columns))
        if len(panels.boxes) > 1:
            uneven = len({grid[box].shape for box in panels.boxes}) > 1
            off_the_lines = int((grid[~ruled_rows][:, ~ruled_columns] == color).sum())
            options.append(((uneven and off_the_lines > 0, color == 0, off_the_lines), panels))
    return min(options, key=lambda option: option[0])[1] if options else None


def equal_parts(grid: Array, down: int, across: int, gap: int = 0) -> Panels | None:
    """Cut a grid into down x across parts, with `gap` cells between them."""
    spans = []
    for side, parts in zip(grid.shape, (down, across), strict=True):
        step, rest = divmod(side + gap, parts)
        if rest or step <= gap:
            return None
        spans.append([slice(start, start + step - gap) for start in range(0, side, step)])
    return Panels(*spans)


def _between(ruled: Array) -> list[slice]:
    edges = np.flatnonzero(np.diff(np.concatenate(([True], ruled, [True])))).tolist()
    return [slice(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)]
