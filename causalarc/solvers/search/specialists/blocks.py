"""Specialists for grids that are made of equal blocks: an output built of the input, or an input's parts combined."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np

from causalarc.grids.checks import MAX_SIDE, Array
from causalarc.grids.colors import NAMES
from causalarc.solvers.search.puzzle import Budget, Guess, Puzzle, same
from causalarc.solvers.search.scenes import ORIENTATIONS, GridScene, Panels, equal_parts, oriented

# Tiling

Source = Callable[[GridScene], Array]

_SOURCES: dict[str, Source] = {"the input": lambda scene: scene.grid, "the content": lambda scene: scene.content}
COUNTS: dict[str, Callable[[GridScene], int]] = {
    "colour": lambda scene: len(scene.inks),
    "colour, black too": lambda scene: int(np.count_nonzero(scene.histogram)),
    "coloured cell": lambda scene: int(scene.histogram[1:].sum()),
    "black cell": lambda scene: int(scene.histogram[0]),
    "cell of the commonest colour": lambda scene: int(scene.histogram[1:].max()),
    "object": lambda scene: scene.objects("object").count,
    "patch": lambda scene: scene.objects("patch").count,
    "row": lambda scene: scene.grid.shape[0],
    "column": lambda scene: scene.grid.shape[1],
}


def tiling(puzzle: Puzzle, budget: Budget) -> Iterator[Guess]:
    """Outputs that are made of copies of the input: side by side, scaled up, or placed as its own cells are."""
    for name, source in _SOURCES.items():
        layouts = [np.divide(output.shape, source(scene).shape).tolist() for scene, output in puzzle.demos]
        if any(side % 1 for layout in layouts for side in layout) or not budget.spend(50):
            continue
        down, across = map(int, layouts[0])
        if all(layout == layouts[0] for layout in layouts):
            yield from _block_by_block(puzzle, name, source, down, across)
        for program, cost, rule in _products(name, source, down, across):
            if budget.spend():
                yield from puzzle.trial(program, cost, rule)


def _inverted(grid: Array) -> Array:
    """Swap the two colours of a grid; with more than two, swap black and the highest."""
    return np.asarray(np.where(grid == grid.min(), grid.max(), grid.min()))


def _block(orientation: int, invert: bool, scene: GridScene) -> Array:
    return oriented(_inverted(scene.grid) if invert else scene.grid, orientation)


def _block_by_block(puzzle: Puzzle, name: str, source: Source, down: int, across: int) -> Iterator[Guess]:
    """Explain each block of the output on its own."""
    plans = []
    for row, column in product(range(down), range(across)):
        blocks = [np.hsplit(np.vsplit(output, down)[row], across)[column] for output in puzzle.outputs]
        block_puzzle = Puzzle([source(scene) for scene in puzzle.scenes], blocks)
        fitting = (guess for guess in _block_guesses(block_puzzle) if block_puzzle.fit(guess.grids) == len(blocks))
        if not (options := sorted(fitting, key=lambda guess: guess.cost)):
            return
        plans.append([option for option in options if option.cost < options[0].cost + 1])
    # Symmetric demos can leave a block's orientation open, so the other end of each list gets a turn too.
    for end in (0, -1):
        chosen = [options[end] for options in plans]
        grids = [_assembled([guess.grids[index] for guess in chosen], across) for index in range(len(puzzle.inputs))]
        program = f"lay out {name} {down} x {across} times: {' | '.join(guess.program for guess in chosen)}"
        yield Guess(program, 2 + max(guess.cost for guess in chosen), grids)


def _block_guesses(puzzle: Puzzle) -> Iterator[Guess]:
    for orientation, words in enumerate(ORIENTATIONS):
        yield from puzzle.trial(words, orientation / 10, partial(_block, orientation, False))
        yield from puzzle.trial(f"{words}, inverted", 1.5, partial(_block, orientation, True))
    color = puzzle.outputs[0][0, 0]
    yield from puzzle.trial(f"all {NAMES[color]}", 1, lambda scene: np.full_like(scene.grid, color))
    if len(puzzle.outputs) > 1 and all(same(output, puzzle.outputs[0]) for output in puzzle.outputs):
        yield Guess("a fixed picture", 3, [puzzle.outputs[0]] * len(puzzle.inputs))


def _assembled(blocks: list[Array | None], across: int) -> Array | None:
    present = [
        block for block in blocks if block is not None and blocks[0] is not None and block.shape == blocks[0].shape
    ]
    if len(present) < len(blocks):
        return None
    return np.block([present[start : start + across] for start in range(0, len(present), across)])


def _by_count(grid: Array, pick: Callable[[Array], np.intp]) -> Array:
    colors, counts = np.unique(grid, return_counts=True)
    return np.asarray(grid == colors[pick(counts)])


_MASKS: dict[str, Callable[[Array], Array]] = {
    "coloured": lambda grid: grid != 0,
    "commonest": lambda grid: _by_count(grid, np.argmax),
    "rarest": lambda grid: _by_count(grid, np.argmin),
    **{name: partial(np.equal, color) for color, name in enumerate(NAMES)},
}
_TILES: dict[str, Callable[[Array], Array]] = {"": lambda grid: grid, ", inverted,": _inverted}


def _products(
    name: str, source: Source, down: int, across: int
) -> Iterator[tuple[str, float, Callable[[GridScene], Array | None]]]:
    def placed(mask: Callable[[Array], Array], tile: Callable[[Array], Array], scene: GridScene) -> Array | None:
        return _kronecker(mask(source(scene)), tile(source(scene)))

    def repeated(layout: Callable[[GridScene], tuple[int, int]], scaled: bool, scene: GridScene) -> Array | None:
        ones = np.ones(np.minimum(layout(scene), MAX_SIDE + 1), np.int8)
        return _kronecker(source(scene), ones) if scaled else _kronecker(ones, source(scene))

    def counted(count: Callable[[GridScene], int], axes: tuple[int, int], scene: GridScene) -> tuple[int, int]:
        return count(scene) ** axes[0], count(scene) ** axes[1]

    for (where, mask), (how, tile) in product(_MASKS.items(), _TILES.items()):
        yield f"put {name}{how} in place of each of its {where} cells", 3 + bool(how), partial(placed, mask, tile)
    for scaled, verb in enumerate(("repeat", "scale up")):
        yield f"{verb} {name} {down} x {across}", 2, partial(repeated, lambda scene: (down, across), bool(scaled))
        for (unit, count), axes in product(COUNTS.items(), ((1, 1), (0, 1), (1, 0))):
            layout = partial(counted, count, axes)
            yield f"{verb} {name} once for each {unit}", 3.5, partial(repeated, layout, bool(scaled))


def _kronecker(outer: Array, inner: Array) -> Array | None:
    shape = np.multiply(outer.shape, inner.shape)
    if not 0 < shape.min() <= shape.max() <= MAX_SIDE:
        return None
    return np.asarray((outer[:, None, :, None] * inner[None, :, None, :]).reshape(shape), np.int8)


# Panel logic

Splitter = Callable[[GridScene], list[Array]]

_MOST_PARTS = 16


def panel_logic(puzzle: Puzzle, budget: Budget) -> Iterator[Guess]:
    """Outputs that combine equal parts of the input cell by cell: logic gates, and overlays in some order."""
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
    def cut(panels: Panels | None, scene: GridScene) -> list[Array]:
        return [scene.grid[box] for box in panels.boxes] if panels else []

    def parts(down: int, across: int, gap: int, scene: GridScene) -> list[Array]:
        return cut(equal_parts(scene.grid, down, across, gap), scene)

    def alone(way: str, scene: GridScene) -> list[Array]:
        objects = scene.objects(way)
        return [objects.alone(index) for index in range(min(objects.count, _MOST_PARTS + 1))]

    def halves(scene: GridScene) -> list[Array]:
        tall = scene.grid.shape[0] > scene.grid.shape[1]
        return parts(1 + tall, 2 - tall, max(scene.grid.shape) % 2, scene)

    def corners(scene: GridScene) -> list[Array]:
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
