"""Outputs that are a repeating or mirrored pattern, found in the input by vote: cleaned of noise, or carried on."""

from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np

from causalarc.grids.checks import MAX_SIDE, Array
from causalarc.solvers.search.budget import Budget
from causalarc.solvers.search.puzzle import Guess, Puzzle, as_cells
from causalarc.solvers.search.scenes.objects import Objects
from causalarc.solvers.search.scenes.scene import Scene, oriented

_GROUPS = {"both mirrors": (0, 1, 2, 3), "all mirrors and turns": tuple(range(8))}


def propose(puzzle: Puzzle, budget: Budget) -> Iterator[Guess]:
    unit = cache(_unit)

    def carried_on(blanks: bool, size: Callable[[Scene], Array], shift: tuple[int, int], scene: Scene) -> Array | None:
        (height, width), tile = size(scene), unit(blanks, scene)
        rows, columns = np.arange(height) + shift[0], np.arange(width) + shift[1]
        return tile[np.ix_(rows % len(tile), columns % tile.shape[1])] if max(height, width) <= MAX_SIDE else None

    for blanks in (False, True):
        opening = f"find the repeating tile{', ignoring black' * blanks}"
        if not budget.spend(300):
            return
        yield from puzzle.trial(f"{opening}; show it", 3.5, partial(unit, blanks))
        for size in _sizes(puzzle):
            for shift in ((0, 0), (0, 1), (1, 0)):
                words = f"{opening}; fill the output with it" + f", shifted by {shift}" * any(shift)
                yield from puzzle.trial(words, 3.5 + sum(shift), partial(carried_on, blanks, size, shift))
    if not puzzle.keeps_size:
        return
    cleaners: dict[str, Callable[[Array], Array]] = {
        f"vote under {name}": partial(_by_symmetry, group) for name, group in _GROUPS.items()
    }
    cleaners |= {"vote on a repeating tile": _by_period, "vote in each row": _by_rows}
    cleaners["vote in each column"] = lambda grid: _by_rows(grid.T).T
    for words, clean in cleaners.items():
        for cut in ("", "object", "panel"):
            if not budget.spend(100):
                return
            yield from puzzle.trial(
                words + f", in each {cut}" * bool(cut), 4 + bool(cut), partial(_cleaned, clean, cut)
            )


def _sizes(puzzle: Puzzle) -> Iterator[Callable[[Scene], Array]]:
    before, after = np.array(puzzle.inputs[0].shape), np.array(puzzle.outputs[0].shape)
    rules: list[Callable[[Scene], Array]] = [
        lambda scene: scene.grid.shape * after // before,
        lambda scene: np.where(before == after, scene.grid.shape, after),
        lambda scene: np.maximum(scene.grid.shape + after - before, 1),
    ]
    fitting = (rule for rule in rules if all(tuple(rule(scene)) == output.shape for scene, output in puzzle.demos))
    return iter({tuple(rule(puzzle.scenes[-1])): rule for rule in fitting}.values())


def _period(grid: Array, blanks: bool) -> int:
    """The number of rows after which the grid repeats, by the shortest description of the rows and their errors."""
    known = grid != 0 if blanks else np.ones(grid.shape, bool)
    both = known[:, None] & known
    clashes, compared = ((grid[:, None] != grid) & both).sum(-1), both.sum(-1)
    lags = np.abs(np.subtract.outer(*[np.arange(len(grid))] * 2)).ravel()
    clashes, compared = (np.bincount(lags, counts.ravel())[1:] for counts in (clashes, compared))
    if not compared.any():
        return len(grid)
    # A lag that compares few cells is credited with some of the clashes of an average lag.
    typical = clashes.sum() / compared.sum()
    rates = (clashes + 3 * typical) / (compared + 3)
    return int(rates.argmin()) + 1 if rates.min() <= 0.62 * typical else len(grid)


def _unit(blanks: bool, scene: Scene) -> Array:
    return _voted_tile(scene.grid, blanks)


def _voted_tile(grid: Array, blanks: bool) -> Array:
    tall, wide = _period(grid, blanks), _period(grid.T, blanks)
    rows, columns = np.indices(grid.shape)
    slots = (rows % tall * wide + columns % wide) * 10 + grid
    votes = np.bincount(slots.ravel(), minlength=tall * wide * 10).reshape(tall, wide, 10)
    votes[..., 0] *= not blanks
    return as_cells(votes.argmax(-1))


def _by_period(grid: Array) -> Array:
    tile = _voted_tile(grid, False)
    return np.pad(tile, [(0, rest) for rest in np.subtract(grid.shape, tile.shape)], "wrap")


def _by_rows(grid: Array) -> Array:
    return np.vstack([_by_period(row[None]) if row.min() < row.max() else row for row in grid])


def _by_symmetry(group: tuple[int, ...], grid: Array) -> Array:
    """Ties go to the colour that is commoner in the whole grid."""
    images = np.stack([image for each in group if (image := oriented(grid, each)).shape == grid.shape])
    votes = (images[..., None] == np.arange(10)).sum(0) + np.bincount(grid.ravel(), minlength=10) / (grid.size + 1)
    return as_cells(votes.argmax(-1))


def _cleaned(clean: Callable[[Array], Array], cut: str, scene: Scene) -> Array | None:
    if not cut:
        return clean(scene.grid)
    objects: Objects = scene.objects(cut)
    if not 0 < objects.count <= 10:
        return None
    grid = scene.grid.copy()
    for box in objects.boxes:
        grid[box] = clean(scene.grid[box])
    return grid
