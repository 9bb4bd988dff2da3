"""Keeps the guesses that are wrong but close. Each becomes the input of an easier puzzle, so programs can chain."""

from collections.abc import Iterator

from causalarc.grids.checks import MAX_SIDE
from causalarc.solvers.search.puzzle import Guess, Puzzle, as_cells
from causalarc.solvers.search.views.view import View

# A draft is worth one more unit of length if it leaves this much less of the work.
_WORK_PER_COST = 0.04


class Drafts:
    def __init__(self, puzzle: Puzzle) -> None:
        self._puzzle = puzzle
        self._best: dict[str, tuple[float, Guess]] = {}

    def add(self, guess: Guess, member: str) -> None:
        """Only the best of each member is kept, for the sake of variety."""
        if all(grid is not None and 0 < min(grid.shape) <= max(grid.shape) <= MAX_SIDE for grid in guess.grids):
            left = [self._puzzle.work_left(demo, guess.grids[demo]) for demo in range(len(self._puzzle.outputs))]
            mean = sum(left) / len(left)
            burden = mean + _WORK_PER_COST * guess.cost
            if 0 < mean < 0.9 and max(left) <= 1.2 and burden < self._best.get(member, (2, guess))[0]:
                self._best[member] = burden, guess

    def views(self) -> Iterator[View]:
        """Distinct drafts, the most promising first."""
        seen = set()
        for _, guess in sorted(self._best.values(), key=lambda entry: entry[0]):
            grids = [as_cells(grid) for grid in guess.grids if grid is not None]
            if (key := b"".join(grid.tobytes() for grid in grids)) not in seen:
                seen.add(key)
                yield View(Puzzle(grids, self._puzzle.outputs), f"{guess.program}; then ", 0.7 * guess.cost)
