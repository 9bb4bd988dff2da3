"""The one evaluator: pose every problem, get a solution to each that lacks one, score it, and log it."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO

from causalarc.errors import InputError
from causalarc.evaluators.accounts import Accounts, ProblemLedger
from causalarc.evaluators.folder import held, install, refuse_other
from causalarc.evaluators.journal import Journal, mend_journal
from causalarc.evaluators.posing import pose
from causalarc.evaluators.programs import start_sandbox
from causalarc.evaluators.records import CALLS, MANIFEST, PROBLEMS, RESULTS, Manifest, Result
from causalarc.evaluators.respondents import Respondent
from causalarc.evaluators.runs import Run
from causalarc.evaluators.scoring import judge
from causalarc.evaluators.threads import map_unordered
from causalarc.files import beside
from causalarc.models.chat import HaltError
from causalarc.models.costs import Price
from causalarc.models.ledger import Ledger, accounted_to
from causalarc.prompts.cases import Case, Composer
from causalarc.sandbox.runner import Runner
from causalarc.tasks.record import Task
from causalarc.version import __version__

_MOST_KEPT = 5000  # problems that stay in memory once posed; a larger run composes them a second time


class Watcher:
    """Hears of a run's progress. Notices may come from any thread."""

    def start(self, manifest: Manifest) -> None:
        """Every problem is posed."""

    def finish(self, result: Result, earlier: bool) -> None:
        """A problem has its result: just now, or from before the run was resumed."""

    def notice(self, text: str) -> None:
        Ledger().notice(text)


@dataclass(frozen=True)
class Evaluation:
    tasks: Iterable[Task]  # gone through twice
    source: str
    composer: Composer
    respondent: Respondent
    attempts: int = 1
    prices: Mapping[str, Price] = field(default_factory=dict)
    budget: float | None = None
    runner: Runner = field(default_factory=Runner)

    def __post_init__(self) -> None:
        if not 1 <= self.attempts <= 10_000:
            raise InputError("attempts must be from 1 to 10000")
        if not all(0 <= number < float("inf") for price in self.prices.values() for number in price):
            raise InputError("a price must be a number from 0 up")
        if self.budget is not None and not self.budget > 0:
            raise InputError("the budget must be above 0")

    @property
    def asks_for_programs(self) -> bool:
        return "ps" in self.composer.settings

    def run(self, out: Path, workers: int = 1, overwrite: bool = False, watcher: Watcher | None = None) -> Run:
        """Begin a run in `out`, or resume the same one. If it has to halt, it is returned unfinished."""
        if workers < 1:
            raise InputError("workers must be at least 1")
        watcher = watcher or Watcher()
        with closing(self.respondent), closing(self.runner), held(out):
            if self.asks_for_programs:
                self.runner.start(workers)  # before anything is paid for
            kept: list[Case] = []
            manifest = self._prepare(out, overwrite, _keeping(self.cases(), kept))
            watcher.start(manifest)
            finished = _finished(out, watcher)
            accounts = Accounts(out / CALLS, finished, manifest.prices, self.budget, watcher.notice)
            cases = kept if len(kept) == manifest.n else self.cases()
            left = (case for case in cases if case.id not in finished) if len(finished) < manifest.n else ()
            with closing(Journal(out / RESULTS)) as log, closing(accounts):
                try:
                    for result in map_unordered(partial(self._solve, accounts), left, workers, accounts.stopped):
                        log.append(result.model_dump(exclude_defaults=True))
                        watcher.finish(result, earlier=False)
                except HaltError as halt:
                    watcher.notice(f"Stopped: {halt}")
            if accounts.reused:
                watcher.notice(f"Reused {accounts.reused} earlier replies, and got {accounts.sent} new ones.")
        return Run(out)

    def cases(self) -> Iterator[Case]:
        return self.composer.cases(self.tasks, self.source)

    def manifest(self, cases: Iterable[Case], problems: IO[bytes]) -> Manifest:
        """Pose every problem to this file."""
        posed = pose(cases, self.source, self.respondent.record, problems)
        solver = self.respondent.record
        if self.asks_for_programs and self.attempts > 1 and solver.sampled:
            solver = solver.model_copy(update={"sampled": False, "reordered": True})
        return Manifest(
            version=__version__,
            source=Path(self.source).name,
            solver=solver,
            attempts=self.attempts,
            prompts=self.composer.record(),
            prices=dict(self.prices),
            sandbox=start_sandbox(self.runner) if self.asks_for_programs else None,
            **vars(posed),
        )

    def _prepare(self, out: Path, overwrite: bool, cases: Iterable[Case]) -> Manifest:
        earlier = Run(out) if (out / MANIFEST).exists() and not overwrite else None
        problems = beside(out / PROBLEMS)
        try:
            with problems.open("xb") as file:
                manifest = self.manifest(cases, file)
            if earlier:
                refuse_other(earlier, manifest)
                manifest = earlier.manifest.model_copy(update={"prices": earlier.manifest.prices | manifest.prices})
            install(out, manifest, problems, fresh=earlier is None)
        except OSError as error:
            raise InputError(f"{out}: cannot write it: {error.strerror}") from None
        finally:
            problems.unlink(missing_ok=True)
        return manifest

    def _solve(self, accounts: Accounts, case: Case) -> Result:
        ledger = ProblemLedger(accounts, case.id)
        with accounted_to(ledger):
            solution = self.respondent.respond(case, self.attempts)
        return judge(
            case.id, case.problem.form, case.question.expected, solution, self.attempts, ledger.usage, self.runner
        )


def _keeping(cases: Iterable[Case], kept: list[Case]) -> Iterator[Case]:
    for count, case in enumerate(cases):
        if count < _MOST_KEPT:
            kept.append(case)
        elif kept:
            kept.clear()
        yield case


def _finished(out: Path, watcher: Watcher) -> set[str]:
    """The problems that need no more work. The results of the others are dropped from the log."""
    finished: set[str] = set()

    def keep(result: Result) -> bool:
        if result.error is not None or result.id in finished:
            return False
        finished.add(result.id)
        watcher.finish(result, earlier=True)
        return True

    mend_journal(out / RESULTS, Result.model_validate_json, keep, watcher.notice)
    return finished
