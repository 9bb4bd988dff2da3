"""Finds a solver by name, and makes one of a model or a plain function."""

from collections.abc import Callable
from typing import Any, TypeAlias

from causalarc.errors import InputError, unknown
from causalarc.models.chat import Model
from causalarc.problems.problem import Problem
from causalarc.problems.solving import Attempt, Solution, Solver, read_reply
from causalarc.solvers.ideal import Ideal, IdealBelow, IdealBlind
from causalarc.solvers.model import ModelSolver
from causalarc.solvers.oracle import Oracle
from causalarc.solvers.shortcuts import CarryOver, CopyFactual, CopyInput, NearestDemo

SolverSpec: TypeAlias = str | Solver | Model | Callable[[Problem], Any]

SHORTCUTS: tuple[Solver, ...] = (CopyInput(), CopyFactual(), CarryOver(), NearestDemo())
BUILT_IN: dict[str, Solver] = {
    solver.name: solver for solver in (Oracle(), Ideal(), IdealBelow(), IdealBlind(), *SHORTCUTS)
}


class FunctionSolver(Solver):
    """A function that returns the answer, or a reply to find it in, or None."""

    def __init__(self, function: Callable[[Problem], Any]) -> None:
        self.function, self.name = function, getattr(function, "__name__", type(function).__name__)

    def solve(self, problem: Problem, attempts: int) -> Solution:
        values = [value for _ in range(attempts) if (value := self.function(problem)) is not None]
        return Solution([read_reply(problem.form, v) if isinstance(v, str) else Attempt(v) for v in values])


def as_solver(spec: SolverSpec) -> Solver:
    if isinstance(spec, Solver):
        return spec
    if isinstance(spec, Model):
        return ModelSolver(spec)
    if not isinstance(spec, str):
        return FunctionSolver(spec)
    if spec.lower() not in BUILT_IN:
        raise InputError(unknown("solver", spec, BUILT_IN))
    return BUILT_IN[spec.lower()]
