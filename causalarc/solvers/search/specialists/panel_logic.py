"""Outputs that combine equal parts of the input cell by cell: logic gates, and overlays in some order."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from causalarc.grids.checks import Array
from causalarc.grids.colors import NAMES
from causalarc.solvers.search.budget import Budget
from causalarc.solvers.search.puzzle import Guess, Puzzle
from causalarc.solvers.search.scenes.panels import Panels, equal_parts
from causalarc.solvers.search.scenes.scene import Scene

Splitter = Callable[[Scene], list[Array]]

_MOST_PARTS = 16


def propose(puzzle: Puzzle, budget: Budget) -> Iterator[Guess]:
    for name, split in _splitters(puzzle):
        parts = [split(scene) for scene in puzzle.scenes]
        if any(not 1 < len(some) <= _MOST_PARTS or len({part.shape for part in some}) > 1 for some in parts):
            continue
        if any(some[0].shape != output.shape for some, output in zip(parts, puzzle.outputs, strict=False)):
            continue
        for folded in (False, True):
            if not budget.spend(100):
                return
            stacks = [np.stack(_folded(some) if folded else some) for some in parts]
            for guess in (*_gates(puzzle, stacks), *_overlays(puzzle, stacks)):
                opening = f"{'fold' if folded else 'stack'} {name}"
                yield Guess(f"{opening}; {guess.program}", guess.cost + 2 + folded, guess.grids)


def _splitters(puzzle: Puzzle) -> Iterator[tuple[str, Splitter]]:
    def cut(panels: Panels | None, scene: Scene) -> list[Array]:
        return [scene.grid[box] for box in panels.boxes] if panels else []

    def parts(down: int, across: int, gap: int, scene: Scene) -> list[Array]:
        return cut(equal_parts(scene.grid, down, across, gap), scene)

    def alone(way: str, scene: Scene) -> list[Array]:
        objects = scene.objects(way)
        return [objects.alone(index) for index in range(min(objects.count, _MOST_PARTS + 1))]

    def halves(scene: Scene) -> list[Array]:
        tall = scene.grid.shape[0] > scene.grid.shape[1]
        return parts(1 + tall, 2 - tall, max(scene.grid.shape) % 2, scene)

    def corners(scene: Scene) -> list[Array]:
        rows, columns = (slice(height), slice(-height, None)), (slice(width), slice(-width, None))
        return cut(Panels(list(rows), list(columns)), scene)

    (full_height, full_width), (height, width) = puzzle.inputs[0].shape, puzzle.outputs[0].shape
    for gap in range(3):
        down, across = (full_height + gap) // (height + gap), (full_width + gap) // (width + gap)
        if down * across > 1:
            yield f"the {down} x {across} parts", partial(parts, down, across, gap)
    yield "the panels", lambda scene: cut(scene.panels, scene)
    yield "the halves", halves
    if 2 * height < full_height and 2 * width < full_width:
        yield "the corners", corners
    for way in ("object", "colour layer"):
        yield f"the {way}s", partial(alone, way)


def _folded(parts: list[Array]) -> list[Array]:
    """Mirror each later part onto the first. Two parts fold along their longer side."""
    if len(parts) == 4:
        return [parts[0], parts[1][:, ::-1], parts[2][::-1], parts[3][::-1, ::-1]]
    axis = int(parts[0].shape[0] >= parts[0].shape[1])
    return [np.flip(part, axis) if index % 2 else part for index, part in enumerate(parts)]


def _which_filled(stack: Array) -> Array:
    return np.tensordot(1 << np.arange(len(stack)), stack != 0, 1)


_GATE_INPUTS: dict[str, Callable[[Array], Array]] = {
    "how many are coloured": lambda stack: (stack != 0).sum(0),
    "whether all agree": lambda stack: (stack == stack[0]).all(0).astype(int),
    "which are coloured": _which_filled,
    "their colours": lambda stack: np.tensordot(10 ** np.arange(len(stack)), stack, 1),
}


def _gates(puzzle: Puzzle, stacks: list[Array]) -> Iterator[Guess]:
    """A truth table. Each of its rows gives a fixed colour, or else the colour of one of the parts."""
    wanted = np.concatenate([output.ravel() for output in puzzle.outputs])
    sources = [
        [*(np.full_like(stack[0], color) for color in range(10)), stack.max(0), *stack[: min(map(len, stacks))]]
        for stack in stacks
    ]
    offered = np.concatenate([np.reshape(some, (len(some), -1)) for some in sources], axis=1)
    names = [*NAMES, "the colour there", *(f"part {number}" for number in range(1, _MOST_PARTS + 1))]
    for name, read in _GATE_INPUTS.items():
        keys = np.concatenate([read(stack).ravel() for stack in stacks])
        shown, table = keys[: wanted.size], {}
        for key in np.unique(shown).tolist():
            right = (offered[:, : wanted.size][:, shown == key] == wanted[shown == key]).all(1)
            if not right.any():
                break
            table[key] = int(right.argmax())
        else:
            cells = offered[[table.get(key, 10) for key in keys.tolist()], np.arange(keys.size)]
            pieces = np.split(cells, np.cumsum([stack[0].size for stack in stacks])[:-1])
            grids = [piece.reshape(stack[0].shape) for piece, stack in zip(pieces, stacks, strict=True)]
            rows = ", ".join(f"{key}: {names[source]}" for key, source in table.items())
            unseen = len(set(keys.tolist()) - set(table))
            yield Guess(f"colour by {name} ({rows})", len(table) / 2 + 2 * unseen, grids)


def _overlays(puzzle: Puzzle, stacks: list[Array]) -> Iterator[Guess]:
    """Find which part, or which colour, lies on top; then the next, among the cells that are still open."""
    by_color = [np.stack([color * (stack == color).any(0) for color in range(10)]) for stack in stacks]
    numbers = [str(number) for number in range(1, _MOST_PARTS + 1)]
    for layers, names in ((stacks, numbers), (by_color, list(NAMES))):
        if len({len(stack) for stack in layers}) > 1:
            continue
        for clear in {0, int(np.bincount(stacks[0].ravel()).argmax())} if layers is stacks else {0}:
            order = _top_down(layers[: len(puzzle.outputs)], list(puzzle.outputs), clear)
            grids = [np.take_along_axis(s[order], (s[order] != clear).argmax(0)[None], 0)[0] for s in layers]
            words = ", ".join(names[index] for index in order if any(stack[index].any() for stack in layers))
            yield Guess(f"overlay them, from the top: {words}", 1.5 + (layers is by_color), grids)


def _top_down(stacks: list[Array], outputs: list[Array], clear: int) -> list[int]:
    layers = np.concatenate([stack.reshape(len(stack), -1) for stack in stacks], axis=1)
    wanted = np.concatenate([output.ravel() for output in outputs])
    order: list[int] = []
    still_open = np.ones(wanted.size, bool)
    while len(order) < len(layers):
        showing = (layers != clear) & still_open
        merit = showing.sum(1) - wanted.size * (showing & (layers != wanted)).sum(1)
        merit[order] = -(wanted.size**2) - 1
        order.append(int(merit.argmax()))
        still_open &= ~showing[order[-1]]
    return order
