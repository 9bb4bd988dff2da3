"""Outputs whose every cell follows from what that cell can see: recolouring, filling, outlines, lines and rays."""

from collections.abc import Iterator

from causalarc.solvers.search.budget import Budget
from causalarc.solvers.search.cells import lookup, rules
from causalarc.solvers.search.cells.table import CellTable
from causalarc.solvers.search.puzzle import Guess, Puzzle

# Memory, and the longest step that cannot be interrupted, grow with the cells of all the grids in all orientations.
_MOST_CELLS = 48_000


def propose(puzzle: Puzzle, budget: Budget, orientations: int = 1) -> Iterator[Guess]:
    """With 8 orientations, a rule that is learnt in one direction holds in all."""
    if not puzzle.keeps_size or orientations * sum(grid.size for grid in puzzle.inputs) > _MOST_CELLS:
        return
    table = CellTable.of(puzzle, orientations, budget.share(0.6))
    if table is not None:
        yield from rules.guesses(table, budget)
        if orientations == 1:
            yield from lookup.guesses(table, budget)
