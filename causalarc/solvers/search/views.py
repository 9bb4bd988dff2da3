"""Simpler forms of a puzzle. What a member finds for one is turned back into an answer to the real puzzle."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from causalarc.grids.checks import MAX_SIDE, Array
from causalarc.grids.colors import NAMES
from causalarc.solvers.search.dsl.roles import assign_roles
from causalarc.solvers.search.puzzle import Guess, Puzzle, as_cells, same
from causalarc.solvers.search.scenes.scene import Scene, oriented


@dataclass(frozen=True)
class View:
    """`restore` takes the index of an input, and a grid that was made for it in this view."""

    puzzle: Puzzle
    words: str = ""
    cost: float = 0
    restore: Callable[[int, Array], Array | None] = lambda index, grid: grid

    def restored(self, guess: Guess) -> Guess:
        grids = [None if grid is None else self.restore(index, grid) for index, grid in enumerate(guess.grids)]
        return Guess(self.words + guess.program, self.cost + guess.cost, grids)

    def then(self, inner: "View") -> "View":
        def restore(index: int, grid: Array) -> Array | None:
            between = inner.restore(index, grid)
            return None if between is None else self.restore(index, between)

        return View(inner.puzzle, self.words + inner.words, self.cost + inner.cost, restore)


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


def reframings(puzzle: Puzzle) -> Iterator[View]:
    """Views in which each input has the size of its output, or in which each panel is one cell."""
    yield from _panels_as_cells(puzzle)
    if puzzle.keeps_size:
        return
    tall, wide = (
        max(after // before, 1) for before, after in zip(puzzle.inputs[0].shape, puzzle.outputs[0].shape, strict=True)
    )
    extra = np.maximum(np.subtract(puzzle.outputs[0].shape, puzzle.inputs[0].shape), 0)
    steady = len({output.shape for output in puzzle.outputs}) == 1 and len(puzzle.outputs) > 1

    def margins(grid: Array) -> list[tuple[int, int]]:
        return [(0, (factor - 1) * side) for factor, side in zip((tall, wide), grid.shape, strict=True)]

    frames: dict[str, Callable[[Scene], Array]] = {
        "crop the input": lambda scene: scene.content,
        "tile the input": lambda scene: np.tile(scene.grid, (tall, wide)),
        "scale the input up": lambda scene: scene.grid.repeat(tall, 0).repeat(wide, 1),
        "mirror the input outward": lambda scene: np.pad(scene.grid, margins(scene.grid), "symmetric"),
        "extend the input with black": lambda scene: np.pad(scene.grid, margins(scene.grid)),
        "put a black border round the input": lambda scene: np.pad(scene.grid, [(side // 2,) * 2 for side in extra]),
        "box the largest object": _largest_box,
    }
    if steady:
        height, width = puzzle.outputs[0].shape
        frames["fit the input to the outputs' size"] = lambda scene: np.pad(scene.grid, (0, MAX_SIDE))[:height, :width]
    options: dict[float, View] = {}
    for words, frame in frames.items():
        if all(frame(scene).shape == output.shape for scene, output in puzzle.demos):
            framed = Puzzle([as_cells(frame(scene)) for scene in puzzle.scenes], puzzle.outputs)
            if all(0 < min(grid.shape) <= max(grid.shape) <= MAX_SIDE for grid in framed.inputs):
                changed = sum(float((before != after).mean()) for before, after in framed.pairs)
                options.setdefault(changed, View(framed, f"{words}; ", 1.5))
    yield from (options[changed] for changed in sorted(options)[:2])


def _largest_box(scene: Scene) -> Array:
    objects = scene.objects("figure")
    return scene.grid[objects.boxes[int(objects.traits["box area"].argmax())]] if objects.count else scene.grid


def _panels_as_cells(puzzle: Puzzle) -> Iterator[View]:
    layouts = [scene.panels for scene in puzzle.scenes if scene.panels and min(scene.panels.shape) > 1]
    if len(layouts) < len(puzzle.inputs):
        return

    def shrunk(index: int, grid: Array) -> Array:
        return as_cells(np.reshape([grid[box].max() for box in layouts[index].boxes], layouts[index].shape))

    def restore(index: int, grid: Array) -> Array | None:
        if grid.shape != layouts[index].shape:
            return None
        full = puzzle.inputs[index].copy()
        for box, color, before in zip(layouts[index].boxes, grid.ravel(), inputs[index].ravel(), strict=True):
            if color != before:
                full[box] = color
        return full

    inputs, words = [shrunk(*entry) for entry in enumerate(puzzle.inputs)], "with each panel as one cell: "
    if not puzzle.keeps_size:
        yield View(Puzzle(inputs, puzzle.outputs), words, 1.5)
        return
    outputs = [shrunk(*entry) for entry in enumerate(puzzle.outputs)]
    if all(same(restore(index, small), puzzle.outputs[index]) for index, small in enumerate(outputs)):
        yield View(Puzzle(inputs, outputs), words, 0.5, restore)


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


def _grain(grid: Array) -> int:
    """Positive where lines run down the grid rather than across it."""
    return int(
        (grid[:, 1:] != grid[:, :-1]).sum(0).max(initial=0) * grid.shape[1]
        - (grid[1:] != grid[:-1]).sum(1).max(initial=0) * grid.shape[0]
    )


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
