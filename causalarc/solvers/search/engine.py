"""The order in which the members of the search get their turn, and when it stops."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from causalarc.errors import InputError, unknown
from causalarc.grids.checks import Array
from causalarc.solvers.search.cells.learners import composed_rules, local_rules
from causalarc.solvers.search.dsl.composer import compose
from causalarc.solvers.search.puzzle import Budget, Guess, Member, Puzzle, has_legal_size, same
from causalarc.solvers.search.reductions import Drafts, Reduction, backgrounds, by_role, reframings, uprights
from causalarc.solvers.search.specialists.blocks import panel_logic, tiling
from causalarc.solvers.search.specialists.copies import sockets, stamps, templates
from causalarc.solvers.search.specialists.extracts import arrangement, selection, summaries
from causalarc.solvers.search.specialists.motion import motion
from causalarc.solvers.search.specialists.patterns import periods, stripes, symmetry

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


# The quick ones come first.
SPECIALISTS: dict[str, Member] = {
    "tiling": tiling,
    "panel logic": panel_logic,
    "selection": selection,
    "symmetry": symmetry,
    "periods": periods,
    "stripes": stripes,
    "summaries": summaries,
    "arrangement": arrangement,
    "sockets": sockets,
    "local rules": local_rules,
    "templates": templates,
    "stamps": stamps,
    "motion": motion,
}
MEMBERS = (*SPECIALISTS, "composition", "composed rules")
# Those for which it matters what the colours are called, or which way is up.
_PARTICULAR = ("local rules", "stamps", "motion", "stripes")


@dataclass(frozen=True)
class MemberTurn:
    """`share` is of the budget that is left. The search ends here if an answer has no more doubt than `enough`."""

    name: str
    member: Member
    reduction: Reduction
    share: float
    enough: float


def search(puzzle: Puzzle, budget: Budget, without: Collection[str] = ()) -> list[RankedAnswer]:
    """Distinct answers to the puzzle's query, best first. `without` names members to leave out."""
    for name in without:
        if name not in MEMBERS:
            raise InputError(unknown("member of the search", name, MEMBERS))
    ranking, drafts = Ranking(puzzle), Drafts(puzzle)
    for turn in _turns(puzzle, drafts):
        if budget.exhausted or ranking.settled(turn.enough):
            break
        if turn.name not in without:
            for guess in map(turn.reduction.restored, turn.member(turn.reduction.puzzle, budget.share(turn.share))):
                ranking.add(guess, turn.name)
                drafts.add(guess, turn.name)
                if ranking.settled(turn.enough - 1):
                    break
    return ranking.best()


def _turns(puzzle: Puzzle, drafts: Drafts) -> Iterator[MemberTurn]:
    """Broad and shallow first. The dearer the turn, the less an answer needs in order to spare it."""
    main, *others = backgrounds(puzzle)
    in_every_orientation = partial(local_rules, orientations=8)
    yield from _specialists(main, SPECIALISTS, 0.2, 0)
    yield _composition(main, 5, 0.25, 1)
    others = [*(main.then(reduction) for reduction in reframings(main.puzzle)), *others]
    for reduction in others:
        yield from _specialists(reduction, SPECIALISTS, 0.12, 3)
    yield MemberTurn("composed rules", composed_rules, main, 0.3, 3.5)
    turned, renamed = ([main.then(reduction) for reduction in find(main.puzzle)] for find in (uprights, by_role))
    for reduction in (*turned, *renamed):
        yield from _specialists(reduction, _PARTICULAR, 0.12, 3.5)
    yield MemberTurn("local rules", in_every_orientation, main, 0.4, 4)
    for reduction in (*others, *turned):
        yield _composition(reduction, 5, 0.15, 4)
    yield _composition(main, 6, 0.5, 4.5, by_role=False)
    for reduction in _second_steps(drafts, 3):
        yield from _specialists(reduction, SPECIALISTS, 0.15, 5)
        yield _composition(reduction, 5, 0.2, 5)
    # Under a limit of a few seconds, what follows is mostly cut short.
    yield MemberTurn("composed rules", partial(composed_rules, highest_cost=7), main, 0.2, 5.5)
    for reduction in (*others[:1], *renamed):
        yield MemberTurn("local rules", in_every_orientation, reduction, 0.1, 5.5)
    for reduction in (*others[:1], *turned[:1]):
        yield _composition(reduction, 7, 0.1, 6)
    yield _composition(main, 8, 0.8, 6)
    for reduction in _second_steps(drafts, 2):
        yield MemberTurn("composed rules", composed_rules, reduction, 0.3, 6)
        yield MemberTurn("local rules", in_every_orientation, reduction, 0.5, 6)


def _specialists(reduction: Reduction, names: Iterable[str], share: float, enough: float) -> Iterator[MemberTurn]:
    return (MemberTurn(name, SPECIALISTS[name], reduction, share, enough) for name in names)


def _composition(
    reduction: Reduction, highest_cost: int, share: float, enough: float, by_role: bool = True
) -> MemberTurn:
    member = partial(compose, highest_cost=highest_cost, by_role=by_role)
    return MemberTurn("composition", member, reduction, share, enough)


def _second_steps(drafts: Drafts, most: int) -> Iterator[Reduction]:
    """The likeliest drafts so far, each with its background black."""
    return (reduction.then(backgrounds(reduction.puzzle)[0]) for reduction in islice(drafts.reductions(), most))
