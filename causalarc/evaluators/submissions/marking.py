"""Scores a submission, against a source's tasks or against their solutions alone."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import IO, Any

from causalarc.datasets.kaggle import read_solutions
from causalarc.datasets.published import theme_of
from causalarc.datasets.sources import Source
from causalarc.datasets.submissions import read_submission
from causalarc.errors import InputError, brief
from causalarc.evaluators.evaluator import CaseSolver, Evaluation
from causalarc.evaluators.images import ImageWriter
from causalarc.evaluators.loop import RunLoop
from causalarc.evaluators.records import Asked, Manifest, ProblemResult, SolverRecord, sent_and_expected
from causalarc.evaluators.runs import Run
from causalarc.evaluators.scoring import judge
from causalarc.evaluators.submissions.entries import Submitted
from causalarc.evaluators.submissions.writing import index_of_test
from causalarc.files import json_line
from causalarc.grids.checks import Grid
from causalarc.problems.forms import GridForm
from causalarc.problems.solving import Solution
from causalarc.prompts.cases import Case, Composer
from causalarc.prompts.selection import in_splits
from causalarc.sandbox.runner import Runner
from causalarc.tasks.labelled import AnyTask
from causalarc.tasks.record import Task
from causalarc.version import __version__

_FORM = GridForm()


def score_submission(
    source: Path | str,
    files: Sequence[Path | str] | Path | str,
    out: Path | str,
    *,
    attempts: int | None = None,
    name: str | None = None,
    splits: Sequence[str] = (),
    limit: int | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> Run:
    """Score `files` of predictions, in Kaggle's or ARC Prize's format, against the tasks or solutions in `source`.

    It writes a run to `out`. `attempts` overrides the number that the format counts, and `name` is what reports call
    the solver. The run's summary also accounts for the entries that are missing, unknown or invalid.
    """
    source, listed = Path(source), [files] if isinstance(files, Path | str) else files
    solutions, submission = read_solutions(source), read_submission([Path(file) for file in listed])
    loop: RunLoop[Any]
    if solutions is None:
        tasks = Source(source)
        submitted = Submitted(submission, _tests_in(in_splits(tasks, splits, str(source)), source), attempts)

        def respond(case: Case, _attempts: int) -> Solution:
            return submitted.solution(case.task.id, index_of_test(case.id, case.task.id))

        solver, composer = CaseSolver(submitted.record(name), respond), Composer(["ar"], limit=limit, splits=splits)
        loop = Evaluation(tasks, str(source), composer, solver, submitted.attempts)
    elif splits:
        raise InputError(f"{source}: solutions alone name no splits; name the file of one split")
    else:
        submitted = Submitted(submission, {task: len(grids) for task, grids in solutions.items()}, attempts)
        chosen = dict(islice(solutions.items(), limit))
        loop = _AgainstSolutions(chosen, source, submitted, submitted.record(name), submitted.attempts)
    run = loop.run(Path(out), overwrite=overwrite, progress=progress)
    audit = submitted.audit((a.task_id, index_of_test(a.id, a.task_id), a.expected) for a in run.problems())
    run.summary.update({kind: len(audit[kind]) for kind in ("missing", "unknown", "invalid")}, submission=audit)
    return run


def _tests_in(tasks: Iterable[AnyTask], source: Path) -> dict[str, int]:
    tests = {}
    for task in tasks:
        if not isinstance(task, Task):
            raise InputError(f"{source}: its answers are labels, and a submission holds grids; use --replies")
        if not task.answered:
            raise InputError(f"{source}: task {brief(task.id)} has no known test outputs, so it cannot be scored")
        tests[task.id] = len(task.test)
    return tests


@dataclass(frozen=True)
class _AgainstSolutions(RunLoop[Asked]):
    """Its problems have no prompts."""

    solutions: Mapping[str, list[Grid]]
    source: Path
    submitted: Submitted
    solver: SolverRecord
    attempts: int
    runner: Runner = field(default_factory=Runner)

    @property
    def asks_for_programs(self) -> bool:
        return False

    def cases(self) -> Iterator[Asked]:
        for task, grids in self.solutions.items():
            theme = theme_of(task)
            for test, grid in enumerate(grids):
                yield Asked(
                    id=f"{task}:ar{test}:all", task_id=task, setting="ar", rung="L1", demos="all", messages=[],
                    tags={"theme": theme} if theme else {}, answer=_FORM.write(grid), form=_FORM.name, expected=grid,
                )  # fmt: skip

    def manifest(self, cases: Iterable[Asked], problems: IO[bytes], images: ImageWriter | None = None) -> Manifest:
        digest, count = sha256(), 0
        for asked in cases:
            line, count = json_line(asked.model_dump(exclude_unset=True)), count + 1
            digest.update(sent_and_expected(vars(asked)))
            problems.write(line)
        return Manifest(
            version=__version__,
            source=self.source.resolve().name,
            fingerprint=sha256(json_line(sorted(self.solutions.items()))).hexdigest()[:16],
            digest=digest.hexdigest()[:16],
            solver=self.solver,
            attempts=self.attempts,
            prompts={},
            n=count,
        )

    def result(self, case: Asked, usage: Mapping[str, Mapping[str, int]]) -> ProblemResult:
        solution = self.submitted.solution(case.task_id, index_of_test(case.id, case.task_id))
        return judge(case, solution, self.attempts, usage, self.runner)
