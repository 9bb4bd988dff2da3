"""The order in which the members of the search get their turn, and when it stops."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial

from causalarc.solvers.search.budget import Budget
from causalarc.solvers.search.dsl import composer
from causalarc.solvers.search.puzzle import Member, Puzzle
from causalarc.solvers.search.ranking import Candidate, Ranking
from causalarc.solvers.search.specialists import (
    arrangement,
    local_rules,
    motion,
    panel_logic,
    periods,
    selection,
    stamps,
    summaries,
    symmetry,
    templates,
    tiling,
)
from causalarc.solvers.search.views import View, backgrounds, reframings

SPECIALISTS: dict[str, Member] = {
    "tiling": tiling.propose,
    "panel logic": panel_logic.propose,
    "selection": selection.propose,
    "symmetry": symmetry.propose,
    "periods": periods.propose,
    "summaries": summaries.propose,
    "arrangement": arrangement.propose,
    "local rules": local_rules.propose,
    "templates": templates.propose,
    "stamps": stamps.propose,
    "motion": motion.propose,
}
COMPOSITION = "composition"
MEMBERS = (*SPECIALISTS, COMPOSITION)


@dataclass(frozen=True)
class Turn:
    """`share` is of the budget that is left. The turn is skipped if an answer is settled, given this much slack."""

    name: str
    member: Member
    view: View
    share: float
    slack: float


def search(puzzle: Puzzle, budget: Budget, without: Collection[str] = ()) -> list[Candidate]:
    """Distinct answers to the puzzle's query, best first. `without` names members to leave out."""
    ranking = Ranking(puzzle)
    for turn in _turns(puzzle):
        if budget.exhausted:
            break
        if turn.name in without or ranking.settled(turn.slack):
            continue
        for guess in turn.member(turn.view.puzzle, budget.share(turn.share)):
            ranking.add(turn.view.restored(guess), turn.name)
            if ranking.settled(turn.slack) and turn.slack >= 0:
                break
    return ranking.best()


def _turns(puzzle: Puzzle) -> Iterator[Turn]:
    def composition(view: View, highest_cost: int, by_role: bool, share: float, slack: float) -> Turn:
        member = partial(composer.propose, highest_cost=highest_cost, by_role=by_role)
        return Turn(COMPOSITION, member, view, share, slack)

    main, *others = backgrounds(puzzle)
    others += [main.then(view) for view in reframings(main.puzzle)]
    for name, member in SPECIALISTS.items():
        yield Turn(name, member, main, 0.25, -5)
    yield composition(main, 5, True, 0.3, -3)
    for view in others:
        for name, member in SPECIALISTS.items():
            yield Turn(name, member, view, 0.15, -2)
        yield composition(view, 5, True, 0.2, -1)
    yield Turn("local rules", partial(local_rules.propose, orientations=8), main, 0.6, -1)
    yield composition(main, 6, False, 0.3, 0)
    yield composition(main, 9, True, 1, 1)
