"""Local rules that may also test, and copy from, the language's pieces. This reaches outputs of any size."""

from collections.abc import Iterator
from itertools import islice

from causalarc.solvers.search.budget import Budget
from causalarc.solvers.search.cells import lookup, rules
from causalarc.solvers.search.cells.table import CellTable
from causalarc.solvers.search.dsl.composer import compositions
from causalarc.solvers.search.puzzle import Guess, Puzzle, as_cells
from causalarc.solvers.search.views.view import View


def propose(puzzle: Puzzle, budget: Budget, *, highest_cost: int = 5) -> Iterator[Guess]:
    for composition in islice(compositions(puzzle, budget, highest_cost, by_role=True), 1):
        start, pieces = composition.materials(budget.share(0.5))
        canvas = Puzzle([as_cells(grid) for grid in start.grids if grid is not None], puzzle.outputs)
        # The pieces were chosen with every demo in view, so holding one out tests these rules less than it seems.
        view = View(canvas, f"on {start.program}, ", start.cost - 1)
        if table := CellTable.of(canvas, 1, budget, pieces):
            yield from map(view.restored, rules.guesses(table, budget))
            yield from map(view.restored, lookup.guesses(table, budget))
