"""Views that rename colours."""

from collections.abc import Iterator

import numpy as np

from causalarc.grids.colors import NAMES
from causalarc.solvers.search.dsl.roles import assign_roles
from causalarc.solvers.search.puzzle import Puzzle
from causalarc.solvers.search.views.view import View


def backgrounds(puzzle: Puzzle) -> list[View]:
    """The puzzle as it is, and with each input's commonest colour swapped with black; the likelier comes first."""
    commonest = [int(scene.histogram.argmax()) for scene in puzzle.scenes]
    shares = np.array([scene.histogram / scene.grid.size for scene in puzzle.scenes])
    swaps = np.tile(np.arange(10, dtype=np.int8), (len(commonest), 1))
    if shares[:, 0].min() > 0.25 or not any(commonest):
        return [View(puzzle)]
    steady = int(shares.min(0).argmax())
    for swap, color in zip(
        swaps, [steady] * len(swaps) if steady and shares[:, steady].min() > 0.25 else commonest, strict=True
    ):
        swap[[0, color]] = color, 0
    inputs, outputs = (
        [swap[grid] for swap, grid in zip(swaps, grids, strict=False)] for grids in (puzzle.inputs, puzzle.outputs)
    )
    words = "with the background colour swapped with black: "
    swapped = View(Puzzle(inputs, outputs), words, 0.1, lambda index, grid: swaps[index][grid])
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
