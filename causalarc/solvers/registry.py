"""Finds a solver by name, and makes one of a model or a plain function."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from causalarc.errors import InputError, unknown
from causalarc.models.chat import Model
from causalarc.problems.problem import Problem
from causalarc.problems.solving import Attempt, Solution, Solver, read_reply
from causalarc.sandbox.runner import Runner
from causalarc.solvers import plugins
from causalarc.solvers.ideal import Ideal, IdealBelow, IdealBlind
from causalarc.solvers.limited import Limited
from causalarc.solvers.majority import Majority
from causalarc.solvers.model import ModelSolver
from causalarc.solvers.oracle import Oracle
from causalarc.solvers.repair import RepairingSolver
from causalarc.solvers.search import SearchSolver
from causalarc.solvers.shortcuts import CarryOver, CopyFactual, CopyInput, NearestDemo

SolverSpec: TypeAlias = str | Solver | Model | Callable[[Problem], Any]

MOST_REPAIRS = 100
SHORTCUTS: tuple[Solver, ...] = (CopyInput(), CopyFactual(), CarryOver(), NearestDemo())
BUILT_IN: dict[str, Solver] = {
    solver.name: solver for solver in (Oracle(), Ideal(), IdealBelow(), IdealBlind(), Majority(), *SHORTCUTS)
}
# The search needs an extra, so it is made only when it is asked for. A limited solver takes any number of steps.
NAMES = (*BUILT_IN, SearchSolver.name, "limited-100", "limited-10000")


class FunctionSolver(Solver):
    """A function that returns the answer, or a reply to find it in, or None."""

    def __init__(self, function: Callable[[Problem], Any], name: str | None = None) -> None:
        self.function, self.name = function, name or str(getattr(function, "__name__", type(function).__name__))

    def solve(self, problem: Problem, attempts: int) -> Solution:
        values = [value for _ in range(attempts) if (value := self.function(problem)) is not None]
        return Solution([read_reply(problem.form, v) if isinstance(v, str) else Attempt(v) for v in values])


def is_search(spec: SolverSpec) -> bool:
    return isinstance(spec, str) and spec.lower() == SearchSolver.name


def repairing(spec: SolverSpec, repairs: int, runner: Runner, settings: Sequence[str]) -> Solver:
    if not isinstance(spec, Model) or "ps" not in settings:
        raise InputError("--repair goes with a --model and --setting ps")
    if not 0 < repairs <= MOST_REPAIRS:
        raise InputError(f"--repair must be from 0 to {MOST_REPAIRS}")
    return RepairingSolver(spec, runner, repairs)


def as_solver(spec: SolverSpec, *, time_limit: float | None = None, workers: int = 1) -> Solver:
    """`time_limit` and `workers` are for the search."""
    if is_search(spec):
        return SearchSolver(workers=workers) if time_limit is None else SearchSolver(time_limit, workers=workers)
    if isinstance(spec, Solver):
        return spec
    if isinstance(spec, Model):
        return ModelSolver(spec)
    if not isinstance(spec, str):
        return FunctionSolver(spec)
    if spec.lower() in BUILT_IN:
        return BUILT_IN[spec.lower()]
    if limited := Limited.named(spec.lower()):
        return limited
    points = plugins.installed()
    if spec.lower() not in points:
        raise InputError(unknown("solver", spec, [*NAMES, *points]))
    found = plugins.load(point := points[spec.lower()])
    return found if isinstance(found, Solver) else FunctionSolver(found, point.name)
