"""The evaluator of a source's tasks."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO

from causalarc.evaluators.images import ImageWriter
from causalarc.evaluators.posing import pose
from causalarc.evaluators.programs import start_sandbox
from causalarc.evaluators.records import Manifest, Result
from causalarc.evaluators.respondents import Respondent
from causalarc.evaluators.scoring import judge
from causalarc.evaluators.sitting import Asking
from causalarc.models.costs import Price
from causalarc.problems.solving import Solution
from causalarc.prompts.cases import Case, Composer
from causalarc.sandbox.runner import Runner
from causalarc.tasks.labelled import AnyTask
from causalarc.tasks.record import Task
from causalarc.version import __version__


@dataclass(frozen=True)
class Evaluation(Asking[Case]):
    tasks: Iterable[AnyTask]  # gone through twice
    source: str
    composer: Composer
    respondent: Respondent
    attempts: int = 1
    prices: Mapping[str, Price] = field(default_factory=dict)
    budget: float | None = None
    runner: Runner = field(default_factory=Runner)

    @property
    def asks_for_programs(self) -> bool:
        return "ps" in self.composer.settings or self._checks_programs

    @cached_property
    def _checks_programs(self) -> bool:
        return self.composer.checked and any(isinstance(task, Task) for task in self.tasks)

    def cases(self) -> Iterator[Case]:
        return self.composer.cases(self.tasks, self.source)

    def manifest(self, cases: Iterable[Case], problems: IO[bytes], images: ImageWriter | None = None) -> Manifest:
        posed = pose(cases, self.source, self.respondent, problems, images)
        solver = self.respondent.record
        if posed.programs and self.attempts > 1 and solver.sampled:
            solver = solver.model_copy(update={"sampled": False, "reordered": True})
        return Manifest(
            version=__version__,
            source=Path(self.source).name,
            solver=solver,
            attempts=self.attempts,
            prompts=self.composer.record(),
            prices=dict(self.prices),
            sandbox=start_sandbox(self.runner) if self.asks_for_programs or posed.programs else None,
            **{name: value for name, value in vars(posed).items() if name != "programs"},
        )

    def respond(self, case: Case) -> Solution:
        return self.respondent.respond(case, self.attempts)

    def result(self, case: Case, usage: Mapping[str, Mapping[str, int]]) -> Result:
        form, question = case.problem.form, case.question
        return judge(
            case.id, form, question.expected, self.respond(case), self.attempts, usage, self.runner, question.truth
        )

    def weight(self, case: Case) -> int:
        return 1 + len(case.problem.pictures)

    def close(self) -> None:
        self.respondent.close()
