"""The ensemble behind the Solver interface: its members, and how each is asked."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from causalarc.errors import InputError
from causalarc.methods.ensembles.arbiter import Arbiter, Seat
from causalarc.models.call_log import current_log
from causalarc.models.chat import HaltError, Model
from causalarc.problems.problem import Privileged, Problem
from causalarc.problems.solving import Access, Solution, Solver
from causalarc.sandbox.runner import Runner
from causalarc.solvers.augarc import TURNS, AugArc
from causalarc.solvers.registry import SolverSpec, as_solver

MOST_ATTEMPTS = 10_000


class Member:
    """A solver in an `Ensemble`. Each of its attempts casts `weight` votes.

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
    privileged = problem.privileged
    if privileged is None or access == "unit":
        return problem
    public = Privileged(
        privileged.world_class, privileged.options, ground_rules=privileged.ground_rules, queries=privileged.queries
    )
    return replace(problem, privileged=public if access == "class" else None)


class Ensemble(Solver):
    """A solver made of several, each given as in `evaluate` or as a `Member`.

    Its members answer independently. Their answers are put to a vote, or to a `reflector` if there is one.

    With `evidence`, the vote and the reflector use what a member says for an answer, and programs are run on the demos,
    by `runner`. `order_seed` sets the order in which the reflector sees the candidates.
    """

    def __init__(
        self,
        members: Sequence[Member | SolverSpec],
        reflector: Model | None = None,
        *,
        evidence: bool = False,
        order_seed: int = 0,
        name: str | None = None,
        runner: Runner | None = None,
    ) -> None:
        if isinstance(members, str) or not members:
            raise InputError("an ensemble needs a list of one or more members")
        self.members = [member if isinstance(member, Member) else Member(member) for member in members]
        seats = [member.seat for member in self.members]
        self._arbiter = Arbiter(seats, reflector, evidence, order_seed, runner or Runner())
        self.name, self.access = name or self._arbiter.name, self._arbiter.access
        self._panel = Panel(self.members)

    def settings(self) -> dict[str, Any]:
        return self._arbiter.settings()

    def check(self, problem: Problem) -> None:
        if problem.question_type.interactive:
            raise InputError(
                f"its members cannot share one episode of {problem.setting}; evaluate each, then combine the runs"
            )
        for member in self.members:
            member.check(problem)

    def solve(self, problem: Problem, attempts: int) -> Solution:
        """A member's failure leaves the others' answers standing, and the problem to be tried again on resuming."""
        solutions = self._panel.answers(problem, attempts)
        combined = self._arbiter.combine(problem, solutions, attempts)
        answered = zip(self.members, solutions, strict=True)
        errors = [f"member {member.seat.name}: {own.error}" for member, own in answered if own.error is not None]
        return replace(combined, error="; ".join(filter(None, [*errors, combined.error])) or None)

    def close(self) -> None:
        self._panel = Panel(self.members)
        with ExitStack() as closing:
            closing.callback(self._arbiter.close)
            for member in self.members:
                closing.callback(member.solver.close)
