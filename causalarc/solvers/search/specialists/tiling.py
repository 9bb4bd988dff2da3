"""Outputs that are made of copies of the input: side by side, scaled up, or placed as its own cells are."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np

from causalarc.grids.checks import MAX_SIDE, Array
from causalarc.grids.colors import NAMES
from causalarc.solvers.search.budget import Budget
from causalarc.solvers.search.puzzle import Guess, Puzzle, same
from causalarc.solvers.search.scenes.scene import ORIENTATIONS, Scene, oriented

View = Callable[[Scene], Array]

_SOURCES: dict[str, View] = {"the input": lambda scene: scene.grid, "the content": lambda scene: scene.content}
COUNTS: dict[str, Callable[[Scene], int]] = {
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


def propose(puzzle: Puzzle, budget: Budget) -> Iterator[Guess]:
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


def _block(orientation: int, invert: bool, scene: Scene) -> Array:
    return oriented(_inverted(scene.grid) if invert else scene.grid, orientation)


def _block_by_block(puzzle: Puzzle, name: str, source: View, down: int, across: int) -> Iterator[Guess]:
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
    name: str, source: View, down: int, across: int
) -> Iterator[tuple[str, float, Callable[[Scene], Array | None]]]:
    def placed(mask: Callable[[Array], Array], tile: Callable[[Array], Array], scene: Scene) -> Array | None:
        return _kronecker(mask(source(scene)), tile(source(scene)))

    def repeated(layout: Callable[[Scene], tuple[int, int]], scaled: bool, scene: Scene) -> Array | None:
        ones = np.ones(np.minimum(layout(scene), MAX_SIDE + 1), np.int8)
        return _kronecker(source(scene), ones) if scaled else _kronecker(ones, source(scene))

    def counted(count: Callable[[Scene], int], axes: tuple[int, int], scene: Scene) -> tuple[int, int]:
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
