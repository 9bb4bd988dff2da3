"""Views that turn each pair its own way."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from causalarc.grids.checks import Array
from causalarc.solvers.search.puzzle import Puzzle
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

    def turned(turns: Sequence[int], index: int, grid: Array) -> Array:
        return oriented(grid, turns[index])

    options = {tuple(map(choose, puzzle.inputs)): words for words, choose in _UPRIGHT.items()}
    for turns in [turns for turns in options if len(set(turns)) > 1][:2]:
        back = partial(turned, [_UNDOING[turn] for turn in turns])
        yield View(puzzle.changed(partial(turned, turns)), f"with each grid turned, {options[turns]}: ", 1, back)
