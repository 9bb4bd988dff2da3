"""A run of one solver on a source's tasks."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import IO, Any, cast

from causalarc.errors import InputError
from causalarc.evaluators.images import ImageWriter
from causalarc.evaluators.loop import SolvingLoop
from causalarc.evaluators.records import Asked, Manifest, Mistake, ProblemResult, SolverRecord
from causalarc.evaluators.rendering import render
from causalarc.evaluators.scoring import judge, start_sandbox
from causalarc.models.costs import Price
from causalarc.problems.problem import Problem
from causalarc.problems.solving import Solution, Solver
from causalarc.prompts.cases import Case, Composer
from causalarc.questions.interface import Question
from causalarc.sandbox.runner import Runner
from causalarc.tasks.labelled import AnyTask
from causalarc.tasks.record import Task
from causalarc.version import __version__


@dataclass(frozen=True)
class CaseSolver:
    """A solver as a run sees it. It is given a whole case, so that replies made elsewhere can be found by its id."""

    record: SolverRecord
    respond: Callable[[Case, int], Solution]
    close: Callable[[], None] = lambda: None
    check: Callable[[Case], None] = lambda case: None


def behind_the_wall(solver: Solver) -> CaseSolver:
    """This is the wall: of a case, the solver is handed only a copy of the problem."""

    def respond(case: Case, attempts: int) -> Solution:
        def ask(problem: Problem, question: Question) -> Solution:
            own = problem is case.problem and question is case.question
            try:
                problem = (case if own else replace(case, problem=problem, question=question)).problem_with(
                    solver.access
                )
                return solver.solve(problem if solver.read_only else problem.copy(), attempts)
            except InputError:
                raise
            except Exception as error:
                return Solution(error=f"{type(error).__name__}: {error}")

        return case.question_type.administer(cast(Task, case.task), case.question, case.problem, ask)

    record = SolverRecord(name=solver.name, access=solver.access, sampled=solver.sampled, settings=solver.settings())
    return CaseSolver(record, respond, solver.close, lambda case: solver.check(case.problem_with(solver.access)))


@dataclass(frozen=True)
class Evaluation(SolvingLoop[Case]):
    tasks: Iterable[AnyTask]  # gone through twice
    source: str
    composer: Composer
    solver: CaseSolver
    attempts: int = 1
    prices: Mapping[str, Price] = field(default_factory=dict)
    budget: float | None = None
    runner: Runner = field(default_factory=Runner)

    @property
    def asks_for_programs(self) -> bool:
        return self.composer.runs_programs or self._checks_programs

    @cached_property
    def _checks_programs(self) -> bool:
        return self.composer.checked and any(isinstance(task, Task) for task in self.tasks)

    def cases(self) -> Iterator[Case]:
        return self.composer.cases(self.tasks, self.source)

    def manifest(self, cases: Iterable[Case], problems: IO[bytes], images: ImageWriter | None = None) -> Manifest:
        rendered = render(cases, self.source, self.solver.record.name, self.solver.check, self.runner, problems, images)
        solver = self.solver.record
        if rendered.programs and self.attempts > 1 and solver.sampled:
            solver = solver.model_copy(update={"sampled": False, "reordered": True})
        return Manifest(
            version=__version__,
            source=Path(self.source).name,
            solver=solver,
            attempts=self.attempts,
            prompts=self.composer.record(),
            prices=dict(self.prices),
            sandbox=start_sandbox(self.runner) if self.asks_for_programs or rendered.programs else None,
            **{name: value for name, value in vars(rendered).items() if name != "programs"},
        )

    def respond(self, case: Case) -> Solution:
        return self.solver.respond(case, self.attempts)

    def ids(self, case: Case) -> list[str]:
        return [part.id for part in case.parts().values()]

    def results(self, case: Case, usage: Mapping[str, Mapping[str, int]]) -> list[ProblemResult]:
        """The tokens are counted once, on the last part. An error leaves every part unfinished."""
        whole, parts = self.respond(case), case.parts()
        results = []
        for place, (name, part) in enumerate(parts.items(), 1):
            last, solution = place == len(parts), whole
            if case.question.parts:
                own = whole.parts.get(name, whole)
                solution = replace(
                    own,
                    error=own.error or whole.error,
                    usage=whole.usage if last else {},
                    evidence={**whole.evidence, **own.evidence},
                    conversation=own.conversation or whole.conversation,
                )
            result = judge(_to_judge(part), solution, self.attempts, usage if last else {}, self.runner)
            results.append(_diagnosed(part, result))
        error = next((result.error for result in results if result.error is not None), None)
        return [
            result.model_copy(update={"error": error}) if error and not result.error else result for result in results
        ]

    def result(self, case: Case, usage: Mapping[str, Mapping[str, int]]) -> ProblemResult:
        [result] = self.results(case, usage)
        return result

    def weight(self, case: Case) -> int:
        return 1 + len(case.problem.pictures)

    def close(self) -> None:
        self.solver.close()


def _diagnosed(case: Case, result: ProblemResult) -> ProblemResult:
    """With the mistake behind its wrong answer. The solver has answered by now, so none of this can reach it."""
    if result.verdict != "wrong":
        return result
    try:
        found = case.question_type.diagnose(cast(Task, case.task), case.question, result.wrong_answer)
    except Exception:  # a world that is missing or faulty must not cost a paid answer; the summary counts these
        return result
    return result.model_copy(update={"mistake": Mistake.of(found)}) if found else result


def _to_judge(case: Case) -> Asked:
    """As much of its line in the log as scoring reads, so that a run is scored just as it would be scored again."""
    problem, question = case.problem, case.question
    fields: dict[str, Any] = case.fields() | {
        "form": problem.form.name,
        "expected": question.expected,
        "truth": question.truth,
    }
    return Asked.model_construct(**fields)
