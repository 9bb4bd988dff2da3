"""The AugARC benchmark: any solver is asked three times, on a problem as given and turned each way."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from causalarc.errors import InputError
from causalarc.grids.views import View
from causalarc.problems.problem import Problem
from causalarc.problems.solving import Attempt, Solution, Solver
from causalarc.problems.viewing import attempt_in, problem_in

TURNS = {0: View(), 90: View("turn-right"), 270: View("turn-left")}  # degrees clockwise
SETTING = "augarc"  # among a run's settings, the name of the solver that was wrapped


def wrapped_settings(name: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Around an ensemble, a run is not that ensemble's: its members' answers are to other problems."""
    return {"turned_ensemble" if key == "ensemble" else key: value for key, value in settings.items()} | {SETTING: name}


class AugArc(Solver):
    """Wraps a solver, so that it tries each problem as given, and turned by 90 and by 270 degrees.

    Each attempt is the solver's best answer to one turn of the problem, turned back.

    The solver is told nothing of the turn, nor of its other answers. With fewer than three attempts, the first turns
    are used.
    """

    def __init__(self, solver: Solver) -> None:
        self.solver, self.name, self.access = solver, f"augarc({solver.name})", solver.access

    def settings(self) -> dict[str, Any]:
        return wrapped_settings(self.solver.name, self.solver.settings())

    def check(self, problem: Problem) -> None:
        self.solver.check(problem)

    def close(self) -> None:
        self.solver.close()

    def solve(self, problem: Problem, attempts: int) -> Solution:
        turns = list(TURNS.items())[:attempts]
        try:  # every turn before any call, so that nothing is spent on a problem that is refused
            problems = [problem_in(view, problem) for _, view in turns]
        except InputError as error:
            raise InputError(f"AugARC cannot turn a problem: {error}") from None
        made: list[Attempt] = []
        usage: Counter[str] = Counter()
        solutions: list[Solution] = []
        for (degrees, view), turned in zip(turns, problems, strict=True):
            solutions.append(solution := self.solver.solve(turned.copy(), 1))
            usage.update(solution.usage)
            for attempt in solution.attempts[:1]:
                back = attempt_in(view.inverse, turned.form, attempt)
                made.append(replace(back, evidence=_evidence_at(degrees, attempt.evidence)))
        failure = next((solution.error for solution in solutions if solution.error is not None), None)
        said = {str(degrees): dict(s.evidence) for (degrees, _), s in zip(turns, solutions, strict=True) if s.evidence}
        return Solution(made, failure, usage, {"turns": said} if said else {})


def _evidence_at(degrees: int, evidence: Mapping[str, Any]) -> dict[str, Any]:
    """The words of a program speak of the turned grids, and a reflector reads them beside upright ones."""
    said = {**evidence, "degrees": degrees}
    if degrees and isinstance(program := evidence.get("program"), str):
        said["program"] = f"on grids turned {degrees} degrees clockwise, {program}"
    return said
