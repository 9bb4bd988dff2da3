"""Simpler forms of a puzzle. What a member finds for one is turned back into an answer to the real puzzle."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from causalarc.grids.checks import MAX_SIDE, Array
from causalarc.grids.colors import NAMES
from causalarc.solvers.search.dsl.roles import assign_roles
from causalarc.solvers.search.puzzle import Guess, Puzzle, as_cells, has_legal_size, same
from causalarc.solvers.search.scenes import GridScene, equal_parts, oriented


@dataclass(frozen=True)
class Reduction:
    """A puzzle in another form, and the way back: `restore` takes an input's index, and a grid made for it."""

    puzzle: Puzzle
    words: str = ""
    cost: float = 0
    restore: Callable[[int, Array], Array | None] = lambda index, grid: grid

    def restored(self, guess: Guess) -> Guess:
        grids = [None if grid is None else self.restore(index, grid) for index, grid in enumerate(guess.grids)]
        return Guess(self.words + guess.program, self.cost + guess.cost, grids)

    def then(self, inner: "Reduction") -> "Reduction":
        def restore(index: int, grid: Array) -> Array | None:
            between = inner.restore(index, grid)
            return None if between is None else self.restore(index, between)

        return Reduction(inner.puzzle, self.words + inner.words, self.cost + inner.cost, restore)


# Renaming colours


def backgrounds(puzzle: Puzzle) -> list[Reduction]:
    """The puzzle as it is, and with each input's commonest colour swapped with black; the likelier comes first."""
    commonest = [int(scene.histogram.argmax()) for scene in puzzle.scenes]
    shares = np.array([scene.histogram / scene.grid.size for scene in puzzle.scenes])
    if shares[:, 0].min() > 0.25 or not any(commonest):
        return [Reduction(puzzle)]
    # A colour that is common in every input is the background even where another outnumbers it.
    steady = int(shares.min(0).argmax())
    colors = [steady] * len(commonest) if shares[:, steady].min() > 0.25 else commonest

    def swap(index: int, grid: Array) -> Array:
        return as_cells(np.select([grid == 0, grid == colors[index]], [colors[index], 0], grid))

    swapped = Reduction(puzzle.changed(swap), "with the background colour swapped with black: ", 0.1, swap)
    has_background = shares.max(1).mean() > 0.45 and np.median(shares[:, 0]) < 0.25
    return [swapped, Reduction(puzzle)] if has_background else [Reduction(puzzle), swapped]


def by_role(puzzle: Puzzle) -> Iterator[Reduction]:
    """The colours renamed by their roles, if that treats the inputs differently."""
    roles = assign_roles(puzzle)
    used = {
        (color, table[color]) for table, scene in zip(roles.labels, puzzle.scenes, strict=True) for color in scene.inks
    }
    if len(used) > len({color for color, _ in used}) or len(used) > len({label for _, label in used}):
        legend = ", ".join(f"{name} as {NAMES[label]}" for label, name in roles.names.items())
        restore = np.argsort(roles.labels).astype(np.int8)
        yield Reduction(roles.applied(puzzle), f"with {legend}: ", 0.7, lambda index, grid: restore[index][grid])


# Cropping, enlarging or shrinking the inputs


def reframings(puzzle: Puzzle) -> Iterator[Reduction]:
    """Reductions in which each input has the size of its output, or in which each panel is one cell."""
    yield from _panels_as_cells(puzzle)
    if puzzle.keeps_size:
        return
    yield from _blocks_counted(puzzle)
    tall, wide = (
        max(after // before, 1) for before, after in zip(puzzle.inputs[0].shape, puzzle.outputs[0].shape, strict=True)
    )
    extra = np.maximum(np.subtract(puzzle.outputs[0].shape, puzzle.inputs[0].shape), 0)
    steady = len({output.shape for output in puzzle.outputs}) == 1 and len(puzzle.outputs) > 1

    def margins(grid: Array) -> list[tuple[int, int]]:
        return [(0, (factor - 1) * side) for factor, side in zip((tall, wide), grid.shape, strict=True)]

    frames: dict[str, Callable[[GridScene], Array]] = {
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
    options: dict[float, Reduction] = {}
    for words, frame in frames.items():
        if all(frame(scene).shape == output.shape for scene, output in puzzle.demos):
            framed = Puzzle([as_cells(frame(scene)) for scene in puzzle.scenes], puzzle.outputs)
            if all(map(has_legal_size, framed.inputs)):
                changed = sum(float((before != after).mean()) for before, after in framed.pairs)
                options.setdefault(changed, Reduction(framed, f"{words}; ", 1.5))
    yield from (options[changed] for changed in sorted(options)[:2])


def _largest_box(scene: GridScene) -> Array:
    objects = scene.objects("figure")
    return scene.grid[objects.boxes[int(objects.traits["box area"].argmax())]] if objects.count else scene.grid


def _blocks_counted(puzzle: Puzzle) -> Iterator[Reduction]:
    """Where each cell of the output stands for a panel or an equal block, how full that is may be what matters."""
    height, width = puzzle.outputs[0].shape
    inputs = []
    for scene in puzzle.scenes:
        if (panels := scene.panels or equal_parts(scene.grid, height, width)) is None:
            return
        counts = np.reshape([np.count_nonzero(scene.grid[box]) for box in panels.boxes], panels.shape)
        inputs.append(as_cells(np.minimum(counts, 9)))
    counted = Puzzle(inputs, puzzle.outputs)
    if counted.keeps_size and height * width > 1:
        yield Reduction(counted, "with each block as the colour numbered by its coloured cells: ", 2)


def _panels_as_cells(puzzle: Puzzle) -> Iterator[Reduction]:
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
        yield Reduction(Puzzle(inputs, puzzle.outputs), words, 1.5)
        return
    outputs = [shrunk(*entry) for entry in enumerate(puzzle.outputs)]
    if all(same(restore(index, small), puzzle.outputs[index]) for index, small in enumerate(outputs)):
        yield Reduction(Puzzle(inputs, outputs), words, 0.5, restore)


# Turning each pair its own way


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


def uprights(puzzle: Puzzle) -> Iterator[Reduction]:
    """Each pair turned by some mark of its input, for rules that follow the picture rather than the page."""

    def turned(turns: Sequence[int], index: int, grid: Array) -> Array:
        return oriented(grid, turns[index])

    options = {tuple(map(choose, puzzle.inputs)): words for words, choose in _UPRIGHT.items()}
    for turns in [turns for turns in options if len(set(turns)) > 1][:2]:
        back = partial(turned, [_UNDOING[turn] for turn in turns])
        yield Reduction(puzzle.changed(partial(turned, turns)), f"with each grid turned, {options[turns]}: ", 1, back)


# Starting from a near miss

# A draft is worth one more unit of length if it leaves this much less of the work.
_WORK_PER_COST = 0.04


class Drafts:
    """Keeps the guesses that are wrong but close. Each is the input of an easier puzzle, so programs can chain."""

    def __init__(self, puzzle: Puzzle) -> None:
        self._puzzle = puzzle
        self._best: dict[str, tuple[float, Guess]] = {}

    def add(self, guess: Guess, member: str) -> None:
        """Only the best of each member is kept, for the sake of variety."""
        if all(map(has_legal_size, guess.grids)):
            left = [self._puzzle.work_left(demo, guess.grids[demo]) for demo in range(len(self._puzzle.outputs))]
            mean = sum(left) / len(left)
            burden = mean + _WORK_PER_COST * guess.cost
            if 0 < mean < 0.9 and max(left) <= 1.2 and burden < self._best.get(member, (2, guess))[0]:
                self._best[member] = burden, guess

    def reductions(self) -> Iterator[Reduction]:
        """Distinct drafts, the most promising first."""
        seen = set()
        for _, guess in sorted(self._best.values(), key=lambda entry: entry[0]):
            grids = [as_cells(grid) for grid in guess.grids if grid is not None]
            if (key := b"".join(grid.tobytes() for grid in grids)) not in seen:
                seen.add(key)
                yield Reduction(Puzzle(grids, self._puzzle.outputs), f"{guess.program}; then ", 0.7 * guess.cost)
