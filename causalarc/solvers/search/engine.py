"""The order in which the members of the search get their turn, and when it stops."""

from collections.abc import Collection

from causalarc.solvers.search.budget import Budget
from causalarc.solvers.search.puzzle import Member, Puzzle
from causalarc.solvers.search.ranking import Candidate, Ranking
from causalarc.solvers.search.specialists import panel_logic, selection, symmetry, tiling

MEMBERS: dict[str, Member] = {
    "tiling": tiling.propose,
    "panel logic": panel_logic.propose,
    "selection": selection.propose,
    "symmetry": symmetry.propose,
}


def search(puzzle: Puzzle, budget: Budget, without: Collection[str] = ()) -> list[Candidate]:
    """Distinct answers to the puzzle's query, best first. `without` names members to leave out."""
    ranking = Ranking(puzzle)
    for name, member in MEMBERS.items():
        if name not in without and not budget.exhausted:
            for guess in member(puzzle, budget):
                ranking.add(guess, name)
    return ranking.best()
