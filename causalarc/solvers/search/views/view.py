"""A puzzle in another form, and the way back."""

from collections.abc import Callable
from dataclasses import dataclass

from causalarc.grids.checks import Array
from causalarc.solvers.search.puzzle import Guess, Puzzle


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
