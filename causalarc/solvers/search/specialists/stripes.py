"""Outputs that carry a few coloured cells on into stripes or rings, which may repeat."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np

from causalarc.grids.checks import Array
from causalarc.solvers.search.budget import Budget
from causalarc.solvers.search.cells.feature import coordinates
from causalarc.solvers.search.puzzle import Guess, Puzzle
from causalarc.solvers.search.scenes.scene import Scene

# Each takes twice the distance down and across from a centre, as a centre may lie between cells.
_BANDS: dict[str, Callable[[Array, Array], Array]] = {
    "rows": lambda down, across: down,
    "columns": lambda down, across: across,
    "rising diagonals": np.add,
    "falling diagonals": np.subtract,
}
_RINGS: dict[str, Callable[[Array, Array], Array]] = {
    "squares": lambda down, across: np.maximum(abs(down), abs(across)),
    "diamonds": lambda down, across: abs(down) + abs(across),
}
_CENTRES: dict[str, Callable[[Array], Array]] = {
    "the content": lambda grid: np.argwhere(grid).min(0) + np.argwhere(grid).max(0),
    "the grid": lambda grid: np.subtract(grid.shape, 1),
    "the nearest corner": lambda grid: 2 * np.subtract(grid.shape, 1) * (2 * np.argwhere(grid).mean(0) > grid.shape),
}
_REPEATS = ("once", "repeating", "repeating onward", "repeating evenly", "repeating evenly onward")


def propose(puzzle: Puzzle, budget: Budget) -> Iterator[Guess]:
    if not puzzle.keeps_size or not all(scene.inks for scene in puzzle.scenes):
        return
    layouts = {name: (band, _CENTRES["the grid"]) for name, band in _BANDS.items()}
    for (name, ring), (middle, centre) in product(_RINGS.items(), _CENTRES.items()):
        layouts[f"{name} round {middle}"] = ring, centre
    for (name, (band, centre)), repeat in product(layouts.items(), _REPEATS):
        if not budget.spend(15):
            return
        yield from puzzle.trial(f"spread the colours along {name}, {repeat}", 4, partial(_spread, band, centre, repeat))


def _spread(
    band: Callable[[Array, Array], Array], centre: Callable[[Array], Array], repeat: str, scene: Scene
) -> Array | None:
    grid = scene.grid
    (rows, columns), (middle_row, middle_column) = coordinates(grid), centre(grid)
    stripes = band(2 * rows - middle_row, 2 * columns - middle_column) // 2
    stripes -= stripes.min()
    colors = np.zeros(stripes.max() + 1, np.int8)
    colors[stripes[grid != 0]] = grid[grid != 0]
    if (colors[stripes] != grid)[grid != 0].any():
        return None
    return np.asarray((colors if repeat == "once" else _repeated(colors, repeat))[stripes])


def _repeated(colors: Array, repeat: str) -> Array:
    """With the shortest period that the known stripes allow; or, `evenly`, the shortest that keeps their spacing."""
    known = np.flatnonzero(colors)
    gap = int(np.diff(known).min()) if known.size > 1 else 1
    shortest = gap * len(set(colors[known].tolist())) if "evenly" in repeat else 1
    for period in range(shortest, len(colors)):
        unit = np.zeros(period, np.int8)
        unit[known % period] = colors[known]
        if (unit[known % period] == colors[known]).all():
            places = np.arange(len(colors))
            return np.asarray(unit[places % period] * ((places >= known[0]) | ("onward" not in repeat)))
    return colors
