"""Views that rename colours."""

from collections.abc import Iterator

import numpy as np

from causalarc.grids.checks import Array
from causalarc.grids.colors import NAMES
from causalarc.solvers.search.dsl.roles import assign_roles
from causalarc.solvers.search.puzzle import Puzzle, as_cells
from causalarc.solvers.search.views.view import View


def backgrounds(puzzle: Puzzle) -> list[View]:
    """The puzzle as it is, and with each input's commonest colour swapped with black; the likelier comes first."""
    commonest = [int(scene.histogram.argmax()) for scene in puzzle.scenes]
    shares = np.array([scene.histogram / scene.grid.size for scene in puzzle.scenes])
    if shares[:, 0].min() > 0.25 or not any(commonest):
        return [View(puzzle)]
    # A colour that is common in every input is the background even where another outnumbers it.
    steady = int(shares.min(0).argmax())
    colors = [steady] * len(commonest) if shares[:, steady].min() > 0.25 else commonest

    def swap(index: int, grid: Array) -> Array:
        return as_cells(np.select([grid == 0, grid == colors[index]], [colors[index], 0], grid))

    swapped = View(puzzle.changed(swap), "with the background colour swapped with black: ", 0.1, swap)
    has_background = shares.max(1).mean() > 0.45 and np.median(shares[:, 0]) < 0.25
    return [swapped, View(puzzle)] if has_background else [View(puzzle), swapped]


def by_role(puzzle: Puzzle) -> Iterator[View]:
    """The colours renamed by their roles, if that treats the inputs differently."""
    roles = assign_roles(puzzle)
    used = {
        (color, table[color]) for table, scene in zip(roles.labels, puzzle.scenes, strict=True) for color in scene.inks
    }
    if len(used) > len({color for color, _ in used}) or len(used) > len({label for _, label in used}):
        legend = ", ".join(f"{name} as {NAMES[label]}" for label, name in roles.names.items())
        restore = np.argsort(roles.labels).astype(np.int8)
        yield View(roles.applied(puzzle), f"with {legend}: ", 0.7, lambda index, grid: restore[index][grid])
