"""Views that turn each pair its own way."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from causalarc.grids.checks import Array
from causalarc.solvers.search.puzzle import Puzzle, as_cells
from causalarc.solvers.search.scenes.scene import oriented
from causalarc.solvers.search.views.view import View


def _grain(grid: Array) -> int:
    """Positive where the fullest edge between two columns beats the fullest between two rows."""
    upright, level = (grid[:, 1:] != grid[:, :-1]).sum(0), (grid[1:] != grid[:-1]).sum(1)
    return int(upright.max(initial=0) * grid.shape[1] - level.max(initial=0) * grid.shape[0])


def _heavy_side_down(grid: Array) -> int:
    if not grid.any():
        return 0
    down, across = 2 * np.argwhere(grid).mean(0) + 1 - grid.shape
    return int(down < 0) if abs(down) >= abs(across) else 4 + int(across < 0)


_UPRIGHT: dict[str, Callable[[Array], int]] = {
    "its longest edge upright": lambda grid: 4 * (_grain(grid) < 0),
    "its longer side upright": lambda grid: 4 * (grid.shape[0] < grid.shape[1]),
    "its heavy side down": _heavy_side_down,
}
_UNDOING = (0, 1, 2, 3, 4, 6, 5, 7)


def uprights(puzzle: Puzzle) -> Iterator[View]:
    """Each pair turned by some mark of its input, for rules that follow the picture rather than the page."""

    def restore(turns: tuple[int, ...], index: int, grid: Array) -> Array:
        return oriented(grid, _UNDOING[turns[index]])

    options = {tuple(map(choose, puzzle.inputs)): words for words, choose in _UPRIGHT.items()}
    views = []
    for turns, words in options.items():
        if len(set(turns)) > 1:
            inputs, outputs = (
                [as_cells(oriented(*entry)) for entry in zip(grids, turns, strict=False)]
                for grids in (puzzle.inputs, puzzle.outputs)
            )
            views.append(View(Puzzle(inputs, outputs), f"with each grid turned, {words}: ", 1, partial(restore, turns)))
    return iter(views[:2])
