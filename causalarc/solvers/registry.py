"""Finds a solver by name, and makes one of a model or a plain function."""

from collections.abc import Callable
from importlib.metadata import EntryPoint, entry_points
from typing import Any, TypeAlias

from causalarc.errors import InputError, brief, unknown
from causalarc.hooks import Hook
from causalarc.models.chat import Model
from causalarc.problems.problem import Problem
from causalarc.problems.solving import Attempt, Solution, Solver, read_reply
from causalarc.sandbox.runner import Runner
from causalarc.solvers.baselines import SHORTCUTS, Baseline, Guessing
from causalarc.solvers.ideal import Ideal, IdealBelow, IdealBlind, Oracle, RandomExperiments
from causalarc.solvers.limited import Limited
from causalarc.solvers.model import ModelSolver
from causalarc.solvers.repair import RepairingSolver

SolverSpec: TypeAlias = str | Solver | Model | Callable[[Problem], Any]

ENTRY_POINTS = "causalarc.solvers"
MOST_REPAIRS = 100
BUILT_IN: dict[str, Solver] = {
    solver.name: solver
    for solver in (
        Oracle(), Ideal(), IdealBelow(), IdealBlind(), RandomExperiments(),
        Baseline("majority"), *SHORTCUTS, Guessing(),
    )
}  # fmt: skip
# These take options and may need an extra, so each is made only when it is asked for.
_OF_METHODS: Hook[type[Solver]] = Hook("solver")


def solver_names() -> list[str]:
    """Those that need no plug-in. A limited solver takes any number of steps."""
    return [*BUILT_IN, *(kind.name for kind in _OF_METHODS), "limited-100", "limited-10000"]


class FunctionSolver(Solver):
    """A function that returns the answer, or a reply to find it in, or None."""

    def __init__(self, function: Callable[[Problem], Any], name: str | None = None) -> None:
        self.function, self.name = function, name or str(getattr(function, "__name__", type(function).__name__))

    def solve(self, problem: Problem, attempts: int) -> Solution:
        values = [value for _ in range(attempts) if (value := self.function(problem)) is not None]
        return Solution([read_reply(problem.form, v) if isinstance(v, str) else Attempt(v) for v in values])


def repairing(spec: SolverSpec, repairs: int, runner: Runner, of_programs: bool = True) -> Solver:
    if not isinstance(spec, Model) or not of_programs:
        raise InputError("--repair goes with a --model and --setting ps, wm or lab-wm")
    if not 0 < repairs <= MOST_REPAIRS:
        raise InputError(f"--repair must be from 0 to {MOST_REPAIRS}")
    return RepairingSolver(spec, runner, repairs)


def as_solver(spec: SolverSpec, **options: Any) -> Solver:
    """`options` are for a method's solver that is given by name. One that is None keeps its default."""
    if isinstance(spec, Solver):
        return spec
    if isinstance(spec, Model):
        return ModelSolver(spec)
    if not isinstance(spec, str):
        if not callable(spec):
            raise InputError(f"a solver is a name, a Solver, a Model or a function, not {brief(spec)}")
        return FunctionSolver(spec)
    if spec.lower() in BUILT_IN:
        return BUILT_IN[spec.lower()]
    for kind in _OF_METHODS:
        if spec.lower() == kind.name:
            return kind(**{name: value for name, value in options.items() if value is not None})
    if limited := Limited.named(spec.lower()):
        return limited
    points = {point.name.lower(): point for point in entry_points(group=ENTRY_POINTS)}
    if spec.lower() not in points:
        raise InputError(unknown("solver", spec, [*solver_names(), *points]))
    found = _load(point := points[spec.lower()])
    return found if isinstance(found, Solver) else FunctionSolver(found, point.name)


def _load(point: EntryPoint) -> Any:
    """A Solver, made here if the entry point names its class; or a function from a problem to its answer."""
    try:
        found = point.load()
        made = found() if isinstance(found, type) and issubclass(found, Solver) else found
        if isinstance(made, type) or not (isinstance(made, Solver) or callable(made)):
            raise TypeError("it is neither a Solver nor a function")
    except (Exception, SystemExit) as error:
        raise InputError(f"the solver {point.name} ({point.value}) failed: {type(error).__name__}: {error}") from error
    if isinstance(made, Solver) and not hasattr(made, "name"):
        made.name = point.name
    return made
