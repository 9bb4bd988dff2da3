"""Collects guesses, checks each against the demos, and orders their answers."""

import math
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from causalarc.grids.checks import Array
from causalarc.solvers.search.puzzle import Guess, Puzzle, has_legal_size, same

# All in units of program length. Each is the evidence against an answer that has this flaw.
_ANY_MISS, _ALL_MISSED, _BROKEN_HABIT = 14.0, 24.0, 4.0
_CROWDING = 1.5


def _palette(grid: Array) -> frozenset[int]:
    return frozenset(np.flatnonzero(np.bincount(grid.ravel())).tolist())


def _cells_kept(before: Array, after: Array) -> bool:
    return before.shape == after.shape and bool(((before == after) | (before == 0)).all())


# Where one of these has the same value in every demo, the answer very likely has that value too.
_HABITS: tuple[Callable[[Array, Array], Hashable], ...] = (
    lambda before, after: same(before, after),
    lambda before, after: before.shape == after.shape or None,
    lambda before, after: len(_palette(after)) > 1 or None,
    lambda before, after: _palette(after) <= _palette(before) or None,
    lambda before, after: _palette(after) >= _palette(before) or None,
    lambda before, after: _cells_kept(before, after) or None,
    lambda before, after: np.array_equal(np.sort(before, None), np.sort(after, None)) or None,
    lambda before, after: bool(after.all()) or None,
    lambda before, after: same(after, after[::-1]) or None,
    lambda before, after: same(after, after[:, ::-1]) or None,
)


@dataclass(frozen=True)
class RankedAnswer:
    """An answer to the query, with the best program that one member found for it. Less `doubt` is better."""

    grid: Array
    program: str
    fit: int
    doubt: float
    member: str

    @property
    def evidence(self) -> dict[str, Any]:
        """A long enough table fits any demos, so the fit means little without the doubt."""
        return {"program": f"{self.member}: {self.program}", "fit": self.fit, "doubt": round(self.doubt, 1)}


class Ranking:
    def __init__(self, puzzle: Puzzle) -> None:
        self._puzzle = puzzle
        self._answers: dict[tuple[int, bytes], dict[str, RankedAnswer]] = {}
        self._least_doubt = math.inf
        # Outputs of a few cells are easily fitted by luck.
        self._luck = 40 / sum(output.size for output in puzzle.outputs)
        values = [(habit, {habit(*pair) for pair in puzzle.pairs}) for habit in _HABITS]
        self._habits = [(habit, seen.pop()) for habit, seen in values if len(seen) == 1 and seen != {None}]

    def add(self, guess: Guess, member: str) -> None:
        """The fit is counted here, from the grids: no member is taken at its word."""
        grid, fit = guess.grids[-1], self._puzzle.fit(guess.grids)
        if grid is None or not fit or not has_legal_size(grid):
            return
        missed = 1 - fit / len(self._puzzle.outputs)
        broken = sum(habit(self._puzzle.inputs[-1], grid) != value for habit, value in self._habits)
        doubt = guess.cost + _ANY_MISS * (missed > 0) + _ALL_MISSED * missed + _BROKEN_HABIT * broken
        backers = self._answers.setdefault((len(grid), grid.astype(np.int8).tobytes()), {})
        if member not in backers or doubt < backers[member].doubt:
            backers[member] = RankedAnswer(grid, guess.program, fit, float(doubt), member)
            self._least_doubt = min(self._least_doubt, _joint_doubt(backers))

    def best(self) -> list[RankedAnswer]:
        """Distinct answers, best first. A member with many answers is guessing, so each further one counts for less."""
        earlier, ranked = Counter[str](), []
        for backers in sorted(self._answers.values(), key=_joint_doubt):
            answer = min(backers.values(), key=lambda answer: answer.doubt)
            ranked.append((_joint_doubt(backers) + _CROWDING * earlier[answer.member], answer))
            earlier[answer.member] += 1
        return [answer for _, answer in sorted(ranked, key=lambda entry: entry[0])]

    def settled(self, enough: float) -> bool:
        """Whether some answer has so little doubt that more search is unlikely to beat it."""
        return self._least_doubt + self._luck <= enough


def _joint_doubt(backers: dict[str, RankedAnswer]) -> float:
    """Members that reach one answer by different routes add their weights."""
    least = min(answer.doubt for answer in backers.values())
    return least - 3 * math.log(sum(math.exp((least - answer.doubt) / 6) for answer in backers.values()))
