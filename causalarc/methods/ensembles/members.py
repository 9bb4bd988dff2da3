"""An ensemble's members, and how each is asked."""

from collections.abc import Sequence
from dataclasses import replace

from causalarc.errors import InputError
from causalarc.methods.ensembles.arbiter import Seat
from causalarc.models.call_log import current_log
from causalarc.models.chat import HaltError
from causalarc.problems.problem import Backstage, Problem
from causalarc.problems.solving import Access, Solution
from causalarc.solvers.augarc import TURNS, AugArc
from causalarc.solvers.registry import SolverSpec, as_solver

MOST_ATTEMPTS = 10_000


class Member:
    """Each of its attempts casts `weight` votes.

    Without `attempts`, it is asked for as many as the ensemble is; under AugARC, for one at each turn.
    """

    def __init__(
        self, solver: SolverSpec, weight: float = 1, *, attempts: int | None = None, name: str | None = None
    ) -> None:
        if attempts is not None and not 1 <= attempts <= MOST_ATTEMPTS:
            raise InputError(f"attempts must be from 1 to {MOST_ATTEMPTS}")
        self.solver = own = as_solver(solver)
        if isinstance(own, AugArc):
            attempts = attempts or len(TURNS)
            if attempts != len(TURNS):
                raise InputError(f"augarc makes {len(TURNS)} attempts; leave out attempts")
        self.seat = Seat(name or own.name, float(weight), attempts, own.access, {"solver": own.name, **own.settings()})

    def check(self, problem: Problem) -> None:
        try:
            self.solver.check(_as_seen_with(self.solver.access, problem))
        except InputError as error:
            raise InputError(f"member {self.seat.name}: {error}") from None

    def answer(self, problem: Problem, attempts: int) -> Solution:
        """A fault in the set-up stops the run, as it would without an ensemble. Any other is this member's alone."""
        allowed = self.seat.attempts or attempts
        try:
            solution = self.solver.solve(_as_seen_with(self.solver.access, problem).copy(), allowed)
        except HaltError:
            raise
        except InputError as error:
            raise InputError(f"member {self.seat.name}: {error}") from None
        except Exception as error:
            return Solution(error=f"{type(error).__name__}: {error}")
        return replace(solution, attempts=solution.attempts[:allowed])


class Panel:
    """The members for one run. One that cannot go on, such as a server that is down, sits out the rest."""

    def __init__(self, members: Sequence[Member]) -> None:
        self._members = members
        self._halts: dict[int, str] = {}

    def answers(self, problem: Problem, attempts: int) -> list[Solution]:
        return [self._answer(place, problem, attempts) for place in range(len(self._members))]

    def _answer(self, place: int, problem: Problem, attempts: int) -> Solution:
        member = self._members[place]
        if place not in self._halts:
            try:
                return member.answer(problem, attempts)
            except HaltError as halt:
                if place not in self._halts:
                    self._halts[place] = str(halt)
                    if len(self._halts) < len(self._members):
                        current_log().notice(f"The other members go on without {member.seat.name}: {halt}")
        if len(self._halts) == len(self._members):
            raise HaltError(self._halts[place])
        return Solution(error=self._halts[place])


def _as_seen_with(access: Access, problem: Problem) -> Problem:
    """An ensemble is handed what its most privileged member needs, and no other member may profit from that."""
    backstage = problem.backstage
    if backstage is None or access == "unit":
        return problem
    public = Backstage(backstage.world_class, backstage.options, ground_rules=backstage.ground_rules)
    return replace(problem, backstage=public if access == "class" else None)
