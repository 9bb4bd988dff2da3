"""The order in which the members of the search get their turn, and when it stops."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

from causalarc.errors import InputError, unknown
from causalarc.solvers.search.cells.learners import composed_rules, local_rules
from causalarc.solvers.search.dsl.composer import compose
from causalarc.solvers.search.puzzle import Budget, Member, Puzzle
from causalarc.solvers.search.ranking import RankedAnswer, Ranking
from causalarc.solvers.search.reductions import Drafts, Reduction, backgrounds, by_role, reframings, uprights
from causalarc.solvers.search.specialists.blocks import panel_logic, tiling
from causalarc.solvers.search.specialists.copies import sockets, stamps, templates
from causalarc.solvers.search.specialists.extracts import arrangement, selection, summaries
from causalarc.solvers.search.specialists.motion import motion
from causalarc.solvers.search.specialists.patterns import periods, stripes, symmetry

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
