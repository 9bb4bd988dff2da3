"""The ensemble behind the Solver interface."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from causalarc.errors import InputError
from causalarc.methods.ensembles.arbiter import Arbiter
from causalarc.methods.ensembles.members import Member, Panel
from causalarc.models.chat import Model
from causalarc.problems.problem import Problem
from causalarc.problems.solving import Solution, Solver
from causalarc.sandbox.runner import Runner
from causalarc.solvers.registry import SolverSpec


class Ensemble(Solver):
    """Its members answer independently. Their answers are put to a vote, or to a `reflector` if there is one.

    With `evidence`, the vote and the reflector use what a member says for an answer, and programs are run on the
    demos, by `runner`. `order_seed` sets the order in which the reflector sees the candidates.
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
