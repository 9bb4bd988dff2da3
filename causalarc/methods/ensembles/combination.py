"""An ensemble of finished runs. Their logs stand in for the members, so nothing but a reflector is asked."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import IO

from causalarc.errors import InputError, brief
from causalarc.evaluators.images import ImageWriter
from causalarc.evaluators.loop import SolvingLoop
from causalarc.evaluators.programs import start_sandbox
from causalarc.evaluators.records import Asked, Manifest, Result, SolverRecord
from causalarc.evaluators.runs import Run
from causalarc.evaluators.scorers import form_of
from causalarc.evaluators.scoring import judge, logged_solution
from causalarc.files import json_line
from causalarc.methods.ensembles.arbiter import Arbiter
from causalarc.models.costs import Price
from causalarc.problems.problem import Example, Problem, Query
from causalarc.problems.solving import Solution
from causalarc.sandbox.runner import Runner
from causalarc.version import __version__


@dataclass(frozen=True)
class Answered:
    asked: Asked
    solutions: list[Solution]

    @property
    def id(self) -> str:
        return self.asked.id


@dataclass(frozen=True)
class Combination(SolvingLoop[Answered]):
    """The problems, and so the prompts that a reflector sees, are those of the first run."""

    runs: Sequence[Run]
    arbiter: Arbiter
    name: str
    attempts: int
    prices: Mapping[str, Price] = field(default_factory=dict)
    budget: float | None = None
    runner: Runner = field(default_factory=Runner)

    @property
    def asks_for_programs(self) -> bool:
        return self.runs[0].manifest.sandbox is not None

    def cases(self) -> Iterator[Answered]:
        first = self.runs[0]
        for records in zip(*(run.records() for run in self.runs), strict=True):
            asked = records[0][0]
            for run, (other, _) in zip(self.runs, records, strict=True):
                if (other.id, other.form, other.expected) != (asked.id, asked.form, asked.expected):
                    raise InputError(f"{run.path}: its problem {brief(other.id, 100)} is not that of {first.path}")
            if self.arbiter.reflector and not asked.messages:
                raise InputError(
                    f"{first.path}: it was scored against solutions alone, and a reflector must see the tasks; "
                    "score the submissions against the tasks"
                )
            yield Answered(
                asked, [replace(logged_solution(result), evidence={}, candidates=()) for _, result in records]
            )

    def manifest(self, cases: Iterable[Answered], problems: IO[bytes], images: ImageWriter | None = None) -> Manifest:
        for case in cases:
            if images:
                images.stored(self.runs[0].messages(case.asked))
            problems.write(json_line(case.asked.model_dump(exclude_unset=True)))
        changes = {
            "version": __version__,
            "rescored_by": None,
            "solver": SolverRecord(name=self.name, access=self.arbiter.access, settings=self.arbiter.settings()),
            "attempts": self.attempts,
            "prices": dict(self.prices),
            "sandbox": start_sandbox(self.runner) if self.asks_for_programs else None,
        }
        return self.runs[0].manifest.model_copy(update=changes)

    def respond(self, case: Answered) -> Solution:
        """This is the wall: of a logged problem, the arbiter is handed only what its prompt shows."""
        asked = case.asked
        demos = asked.expected.get("demos", ()) if asked.form == "program" else ()
        problem = Problem(
            asked.setting,
            asked.rung,
            (),
            Query(asked.input) if asked.input else None,
            tuple(self.runs[0].messages(asked)) if self.arbiter.reflector else (),
            form_of(asked),
            checks=tuple(Example("L1", given, output) for given, output in demos),
        )
        solution = self.arbiter.combine(problem, case.solutions, self.attempts)
        failed = [run.path for run, own in zip(self.runs, case.solutions, strict=True) if own.error is not None]
        if failed and not solution.candidates:
            fault = f"no member has an answer, and {failed[0]} is unfinished: finish it, then pass --overwrite"
            return replace(solution, error=fault)
        return solution

    def result(self, case: Answered, usage: Mapping[str, Mapping[str, int]]) -> Result:
        asked, solution = case.asked, self.respond(case)
        return judge(asked.id, form_of(asked), asked.expected, solution, self.attempts, usage, self.runner, asked.truth)

    def close(self) -> None:
        self.arbiter.close()
