"""What each member of the search is given, a puzzle and a budget, and the guesses that it hands back."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from causalarc.grids.checks import MAX_SIDE, Array, Grid
from causalarc.grids.colors import NAMES
from causalarc.solvers.search.scenes import GridScene

# Ranking, and the step that is under way when time runs out, must fit in the limit too.
_USABLE_SHARE = 0.9


class Budget:
    """How much searching is left: CPU seconds, or a count of nodes where runs must repeat exactly.

    A node is one operation applied to all the grids of a puzzle, or other work of about that size.
    """

    def __init__(self, seconds: float, nodes: int | None = None, *, within: "Budget | None" = None) -> None:
        self._deadline = time.thread_time() + seconds * _USABLE_SHARE
        self._nodes, self._within = nodes, within

    def spend(self, nodes: int = 1) -> bool:
        """Charge for some work, and say whether the search may go on."""
        if self._nodes is not None:
            self._nodes -= nodes
        if self._within is not None:
            self._within.spend(nodes)
        return not self.exhausted

    @property
    def exhausted(self) -> bool:
        return time.thread_time() >= self._deadline if self._nodes is None else self._nodes <= 0

    def share(self, fraction: float) -> "Budget":
        """A part of what is left. What it spends is spent here too."""
        nodes = None if self._nodes is None else int(self._nodes * fraction)
        return Budget((self._deadline - time.thread_time()) * fraction, nodes, within=self)


@dataclass(frozen=True)
class Guess:
    """A program, and what it makes of each input. `cost` is its length, in units of about one operation."""

    program: str
    cost: float
    grids: Sequence[Array | None]


@dataclass(frozen=True)
class Puzzle:
    """The first inputs are the demos' and have outputs. The rest are asked."""

    inputs: Sequence[Array]
    outputs: Sequence[Array]

    @classmethod
    def of(cls, demos: Sequence[tuple[Grid, Grid]], query: Grid) -> "Puzzle":
        inputs, outputs = zip(*demos, strict=True)
        return cls([as_cells(grid) for grid in (*inputs, query)], [as_cells(grid) for grid in outputs])

    @cached_property
    def scenes(self) -> list[GridScene]:
        return [GridScene(grid) for grid in self.inputs]

    @cached_property
    def pairs(self) -> list[tuple[Array, Array]]:
        return list(zip(self.inputs, self.outputs, strict=False))

    @cached_property
    def demos(self) -> list[tuple[GridScene, Array]]:
        return list(zip(self.scenes, self.outputs, strict=False))

    @cached_property
    def keeps_size(self) -> bool:
        return all(before.shape == after.shape for before, after in self.pairs)

    def changed(self, change: Callable[[int, Array], Array]) -> "Puzzle":
        """The puzzle with the same change, which is told the pair's index, made to both grids of each pair."""
        inputs = [as_cells(change(index, grid)) for index, grid in enumerate(self.inputs)]
        return Puzzle(inputs, [as_cells(change(index, grid)) for index, grid in enumerate(self.outputs)])

    def fit(self, grids: Sequence[Array | None]) -> int:
        """How many of the demos' outputs these grids reproduce."""
        return sum(same(grid, output) for grid, output in zip(grids, self.outputs, strict=False))

    def work_left(self, demo: int, grid: Array | None) -> float:
        """A grid's wrong cells, as a share of the input's; or, if that has another size, of a plain grid's."""
        output = self.outputs[demo]
        if grid is None or grid.shape != output.shape:
            return np.inf
        return np.count_nonzero(grid != output) / self._work[demo]

    @cached_property
    def _work(self) -> list[int]:
        return [
            max(int((before != after).sum() if self.keeps_size else after.size - np.bincount(after.ravel()).max()), 1)
            for before, after in self.pairs
        ]

    def trial(self, program: str, cost: float, rule: Callable[[GridScene], Array | None]) -> Iterator[Guess]:
        """Run a rule, and yield it if it fits after a colour map, fits all but one later demo, or comes close in all.

        Most rules are hopeless, and are dropped after a demo or two.
        """
        grids: list[Array | None] = []
        seen = np.zeros(100, bool)
        misses, mappable, close = 0, True, True
        for demo, (scene, output) in enumerate(self.demos):
            grids.append(grid := rule(scene))
            left = self.work_left(demo, grid)
            misses, close = misses + (left > 0), close and left < 0.9
            if mappable := mappable and grid is not None and grid.shape == output.shape:
                seen[10 * np.asarray(grid) + output] = True
                mappable = seen.reshape(10, 10).sum(1).max() == 1
            if not mappable and not close and misses > (demo > 0 and len(self.outputs) > 2):
                return
        grids += [rule(scene) for scene in self.scenes[len(grids) :]]
        if misses and mappable:
            yield _recolored(Guess(program, cost, grids), seen.reshape(10, 10))
        else:
            yield Guess(program, cost, grids)


Member: TypeAlias = Callable[[Puzzle, Budget], Iterator[Guess]]


def as_cells(grid: Grid | Array) -> Array:
    """The one array type that the kernels take."""
    return np.array(grid, np.int8, order="C")


def same(grid: Array | None, other: Array) -> bool:
    return grid is not None and grid.shape == other.shape and bool((grid == other).all())


def has_legal_size(grid: Array | None) -> bool:
    return grid is not None and 0 < min(grid.shape) <= max(grid.shape) <= MAX_SIDE


def _recolored(guess: Guess, becomes: Array) -> Guess:
    table = np.where(becomes.any(1), becomes.argmax(1), np.arange(10)).astype(np.int8)
    changes = [f"{NAMES[old]} to {NAMES[new]}" for old, new in enumerate(table) if old != new]
    grids = [None if grid is None else table[grid] for grid in guess.grids]
    return Guess(f"{guess.program}; then turn {', '.join(changes)}", guess.cost + 1 + len(changes), grids)
