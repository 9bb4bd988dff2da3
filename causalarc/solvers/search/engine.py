"""The order in which the members of the search get their turn, and when it stops."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

from causalarc.errors import InputError, unknown
from causalarc.solvers.search.budget import Budget
from causalarc.solvers.search.dsl import composer
from causalarc.solvers.search.puzzle import Member, Puzzle
from causalarc.solvers.search.ranking import Candidate, Ranking
from causalarc.solvers.search.specialists import (
    arrangement,
    composed_rules,
    local_rules,
    motion,
    panel_logic,
    periods,
    selection,
    sockets,
    stamps,
    stripes,
    summaries,
    symmetry,
    templates,
    tiling,
)
from causalarc.solvers.search.views.colors import backgrounds, by_role
from causalarc.solvers.search.views.drafts import Drafts
from causalarc.solvers.search.views.frames import reframings
from causalarc.solvers.search.views.turns import uprights
from causalarc.solvers.search.views.view import View

# The quick ones come first.
SPECIALISTS: dict[str, Member] = {
    "tiling": tiling.propose,
    "panel logic": panel_logic.propose,
    "selection": selection.propose,
    "symmetry": symmetry.propose,
    "periods": periods.propose,
    "stripes": stripes.propose,
    "summaries": summaries.propose,
    "arrangement": arrangement.propose,
    "sockets": sockets.propose,
    "local rules": local_rules.propose,
    "templates": templates.propose,
    "stamps": stamps.propose,
    "motion": motion.propose,
}
MEMBERS = (*SPECIALISTS, "composition", "composed rules")
# Those for which it matters what the colours are called, or which way is up.
_PARTICULAR = ("local rules", "stamps", "motion", "stripes")


@dataclass(frozen=True)
class Turn:
    """`share` is of the budget that is left. The search ends here if an answer has no more doubt than `enough`."""

    name: str
    member: Member
    view: View
    share: float
    enough: float


def search(puzzle: Puzzle, budget: Budget, without: Collection[str] = ()) -> list[Candidate]:
    """Distinct answers to the puzzle's query, best first. `without` names members to leave out."""
    for name in without:
        if name not in MEMBERS:
            raise InputError(unknown("member of the search", name, MEMBERS))
    ranking, drafts = Ranking(puzzle), Drafts(puzzle)
    for turn in _turns(puzzle, drafts):
        if budget.exhausted or ranking.settled(turn.enough):
            break
        if turn.name not in without:
            for guess in map(turn.view.restored, turn.member(turn.view.puzzle, budget.share(turn.share))):
                ranking.add(guess, turn.name)
                drafts.add(guess, turn.name)
                if ranking.settled(turn.enough - 1):
                    break
    return ranking.best()


def _turns(puzzle: Puzzle, drafts: Drafts) -> Iterator[Turn]:
    """Broad and shallow first. The dearer the turn, the less an answer needs in order to spare it."""
    main, *others = backgrounds(puzzle)
    in_every_orientation = partial(local_rules.propose, orientations=8)
    yield from _specialists(main, SPECIALISTS, 0.2, 0)
    yield _composition(main, 5, 0.25, 1)
    others = [*(main.then(view) for view in reframings(main.puzzle)), *others]
    for view in others:
        yield from _specialists(view, SPECIALISTS, 0.12, 3)
    yield Turn("composed rules", composed_rules.propose, main, 0.3, 3.5)
    turned, renamed = ([main.then(view) for view in find(main.puzzle)] for find in (uprights, by_role))
    for view in (*turned, *renamed):
        yield from _specialists(view, _PARTICULAR, 0.12, 3.5)
    yield Turn("local rules", in_every_orientation, main, 0.4, 4)
    for view in (*others, *turned):
        yield _composition(view, 5, 0.15, 4)
    yield _composition(main, 6, 0.5, 4.5, by_role=False)
    for view in _second_steps(drafts, 3):
        yield from _specialists(view, SPECIALISTS, 0.15, 5)
        yield _composition(view, 5, 0.2, 5)
    # Under a limit of a few seconds, what follows is mostly cut short.
    yield Turn("composed rules", partial(composed_rules.propose, highest_cost=7), main, 0.2, 5.5)
    for view in (*others[:1], *renamed):
        yield Turn("local rules", in_every_orientation, view, 0.1, 5.5)
    for view in (*others[:1], *turned[:1]):
        yield _composition(view, 7, 0.1, 6)
    yield _composition(main, 8, 0.8, 6)
    for view in _second_steps(drafts, 2):
        yield Turn("composed rules", composed_rules.propose, view, 0.3, 6)
        yield Turn("local rules", in_every_orientation, view, 0.5, 6)


def _specialists(view: View, names: Iterable[str], share: float, enough: float) -> Iterator[Turn]:
    return (Turn(name, SPECIALISTS[name], view, share, enough) for name in names)


def _composition(view: View, highest_cost: int, share: float, enough: float, by_role: bool = True) -> Turn:
    member = partial(composer.propose, highest_cost=highest_cost, by_role=by_role)
    return Turn("composition", member, view, share, enough)


def _second_steps(drafts: Drafts, most: int) -> Iterator[View]:
    """The likeliest drafts so far, each with its background black."""
    return (view.then(backgrounds(view.puzzle)[0]) for view in islice(drafts.views(), most))
