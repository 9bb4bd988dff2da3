"""The one evaluator: pose every problem, get a solution to each, score it, and log it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import orjson

from causalarc.errors import InputError
from causalarc.evaluators.records import Manifest, Result, SolverRecord
from causalarc.evaluators.runs import MANIFEST, PROBLEMS, RESULTS, Run, new_run_folder
from causalarc.evaluators.scorers import SCORERS
from causalarc.evaluators.scoring import judge
from causalarc.evaluators.threads import map_unordered
from causalarc.files import json_line
from causalarc.problems.solving import Solution, Solver
from causalarc.prompts.cases import Case, Composer
from causalarc.tasks.record import Task
from causalarc.version import __version__


@dataclass(frozen=True)
class Respondent:
    """Where solutions come from: a solver, or a file of replies that were made elsewhere."""

    record: SolverRecord
    respond: Callable[[Case, int], Solution]


def respondent_of(solver: Solver) -> Respondent:
    """This is the wall: of a case, the solver is handed the problem alone."""

    def respond(case: Case, attempts: int) -> Solution:
        try:
            return solver.solve(case.problem_with(solver.access), attempts)
        except InputError:
            raise
        except Exception as error:
            return Solution(error=f"{type(error).__name__}: {error}")

    return Respondent(SolverRecord(name=solver.name, access=solver.access, settings=solver.settings()), respond)


class Watcher:
    """Hears of a run's progress."""

    def start(self, problems: int) -> None: ...

    def finish(self, result: Result) -> None: ...


@dataclass(frozen=True)
class Evaluation:
    tasks: Iterable[Task]  # gone through twice
    source: str
    composer: Composer
    respondent: Respondent
    attempts: int = 1

    def run(self, out: Path, workers: int = 1, overwrite: bool = False, watcher: Watcher | None = None) -> Run:
        if self.attempts < 1 or workers < 1:
            raise InputError("attempts and workers must be at least 1")
        with new_run_folder(out, overwrite) as folder:
            self._pose(folder)
        run, watcher = Run(out), watcher or Watcher()
        watcher.start(run.manifest.n)
        with run.logging() as log:
            for result in map_unordered(self._solve, self.composer.cases(self.tasks, self.source), workers):
                log(result)
                watcher.finish(result)
        return run

    def _pose(self, folder: Path) -> None:
        """Write every problem first, so that a fault in the source is found before anything is paid for."""
        solver, fingerprint, count, task = self.respondent.record, sha256(), 0, None
        with (folder / PROBLEMS).open("wb") as file:
            for case in self.composer.cases(self.tasks, self.source):
                if case.task is not task:
                    task = case.task
                    fingerprint.update(
                        orjson.dumps(task.model_dump(exclude_defaults=True), option=orjson.OPT_SORT_KEYS)
                    )
                    try:
                        case.problem_with(solver.access)
                    except InputError as error:
                        raise InputError(f"{self.source}: task {task.id}: {solver.name} cannot run: {error}") from None
                file.write(json_line(case.row() | {"form": case.problem.form.name, "expected": case.question.expected}))
                count += 1
        manifest = Manifest(
            version=__version__,
            source=Path(self.source).name,
            fingerprint=fingerprint.hexdigest()[:16],
            solver=solver,
            attempts=self.attempts,
            prompts=self.composer.record(),
            n=count,
        )
        (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")
        (folder / RESULTS).touch()

    def _solve(self, case: Case) -> Result:
        solution, form = self.respondent.respond(case, self.attempts), case.problem.form
        return judge(case.id, form, case.question.expected, solution, self.attempts, SCORERS[form.name])
