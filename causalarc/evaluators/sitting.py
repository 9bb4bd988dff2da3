"""The one loop of every run: pose all problems, get a solution to each that lacks one, score it, and log it."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import IO, Any, Generic, Protocol, TypeVar

from causalarc import interrupts
from causalarc.errors import InputError
from causalarc.evaluators.accounts import Accounts, ProblemLedger
from causalarc.evaluators.folder import held, install, refuse_other
from causalarc.evaluators.images import ImageWriter
from causalarc.evaluators.journal import Journal, mend_journal
from causalarc.evaluators.records import CALLS, MANIFEST, PROBLEMS, RESULTS, Manifest, Result
from causalarc.evaluators.rescoring import rescore_in_place
from causalarc.evaluators.runs import Run
from causalarc.evaluators.scoring import judge
from causalarc.evaluators.shares import Share, gather, own_logs
from causalarc.evaluators.tally import NameSet
from causalarc.evaluators.threads import map_unordered
from causalarc.files import beside
from causalarc.models.chat import HaltError
from causalarc.models.costs import Price
from causalarc.models.ledger import Ledger, accounted_to
from causalarc.problems.forms import Form
from causalarc.problems.solving import Solution
from causalarc.sandbox.runner import Runner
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


class Identified(Protocol):
    @property
    def id(self) -> str: ...


C = TypeVar("C", bound=Identified)


class Sitting(ABC, Generic[C]):
    """A subclass says where the cases and their solutions come from."""

    attempts: int
    prices: Mapping[str, Price]
    budget: float | None
    runner: Runner

    def __post_init__(self) -> None:
        if not 1 <= self.attempts <= 10_000:
            raise InputError("attempts must be from 1 to 10000")
        if not all(0 <= number < float("inf") for price in self.prices.values() for number in price):
            raise InputError("a price must be a number from 0 up")
        if self.budget is not None and not self.budget > 0:
            raise InputError("the budget must be above 0")

    @property
    @abstractmethod
    def asks_for_programs(self) -> bool: ...

    @abstractmethod
    def cases(self) -> Iterator[C]:
        """The same cases in the same order, each time that it is called."""

    @abstractmethod
    def manifest(self, cases: Iterable[C], problems: IO[bytes], images: ImageWriter | None = None) -> Manifest:
        """Pose every problem to this file."""

    @abstractmethod
    def respond(self, case: C) -> Solution: ...

    @abstractmethod
    def key(self, case: C) -> tuple[Form, Any]:
        """The form of the answer, and what is expected."""

    def truth(self, case: C) -> Mapping[str, Any] | None:
        """What the steps of a reply are checked against, if it is asked for any."""
        return None

    @abstractmethod
    def close(self) -> None: ...

    def weight(self, case: C) -> int:
        """The memory that a case takes, in prompts."""
        return 1

    @interrupts.listening()
    def run(self, out: Path, workers: int = 1, overwrite: bool = False, watcher: Watcher | None = None) -> Run:
        """Begin a run in `out`, or resume the same one. If it has to halt, it is returned unfinished."""
        watcher = watcher or Watcher()
        with closing(self), closing(self.runner), held(out):
            self._start(workers)
            gather(out, alone=True)
            kept: list[C] = []
            manifest = self._prepare(out, overwrite, _keeping(self.cases(), kept, self.weight))
            watcher.start(manifest)
            finished = _finished(out, watcher)
            accounts = Accounts(out / CALLS, finished, manifest.prices, self.budget, watcher.notice)
            cases = kept if len(kept) == manifest.n else self.cases()
            left = (case for case in cases if case.id not in finished) if len(finished) < manifest.n else ()
            self._work(left, out, accounts, workers, watcher)
        return Run(out)

    def run_share(self, out: Path, share: Share, workers: int = 1, watcher: Watcher | None = None) -> Run:
        """One job of an array. It logs apart from the others, and adds its logs to the run's when it ends."""
        if self.budget is not None:
            raise InputError("--budget does not go with --shard, since no job sees what the others spend")
        watcher = watcher or Watcher()
        with closing(self), closing(self.runner), ExitStack() as stack:
            self._start(workers)
            with Path(os.devnull).open("wb") as nowhere:
                manifest = self.manifest(self.cases(), nowhere)
            with held(out, wait=True):
                if (out / MANIFEST).exists() and (out / PROBLEMS).exists():
                    refuse_other(Run(out), manifest)
                else:
                    self._prepare(out, False, self.cases())
                gather(out)
                logs = stack.enter_context(own_logs(out, share))
                watcher.start(manifest.model_copy(update={"n": len(range(manifest.n)[share.index :: share.jobs])}))
                finished = _finished(out, Watcher())
                accounts = Accounts(out / CALLS, finished, manifest.prices, None, watcher.notice, logs / CALLS)
            own = (case for number, case in enumerate(self.cases()) if share.takes(number))
            self._work((case for case in own if case.id not in finished), logs, accounts, workers, watcher)
        with held(out, wait=True):
            gather(out)
        return Run(out)

    def _start(self, workers: int) -> None:
        if workers < 1:
            raise InputError("workers must be at least 1")
        if self.asks_for_programs:
            self.runner.start(workers)  # before anything is paid for

    def _prepare(self, out: Path, overwrite: bool, cases: Iterable[C]) -> Manifest:
        earlier = Run(out) if (out / MANIFEST).exists() and not overwrite else None
        problems, images = beside(out / PROBLEMS), ImageWriter(out)
        try:
            with problems.open("xb") as file:
                manifest = self.manifest(cases, file, images)
            if earlier:
                refuse_other(earlier, manifest)
                manifest = earlier.manifest.model_copy(update={"prices": earlier.manifest.prices | manifest.prices})
                if (manifest.rescored_by or manifest.version) != __version__:
                    rescore_in_place(earlier, self.runner, 1)
                    manifest.rescored_by = __version__
            install(out, manifest, problems, fresh=earlier is None)
            images.install()
        except OSError as error:
            raise InputError(f"{out}: cannot write it: {error.strerror}") from None
        finally:
            problems.unlink(missing_ok=True)
            images.close()
        return manifest

    def _work(self, cases: Iterable[C], logs: Path, accounts: Accounts, workers: int, watcher: Watcher) -> None:
        with closing(Journal(logs / RESULTS)) as log, closing(accounts):
            try:
                for result in map_unordered(partial(self._solve, accounts), cases, workers, accounts.stopped):
                    log.append(result.model_dump(exclude_defaults=True))
                    watcher.finish(result, earlier=False)
                    interrupts.check()
            except HaltError as halt:
                watcher.notice(f"Stopped: {halt}")
        if accounts.reused:
            watcher.notice(f"Reused {accounts.reused} earlier replies, and got {accounts.sent} new ones.")

    def _solve(self, accounts: Accounts, case: C) -> Result:
        ledger = ProblemLedger(accounts, case.id)
        with accounted_to(ledger):
            solution = self.respond(case)
        return judge(case.id, *self.key(case), solution, self.attempts, ledger.usage, self.runner, self.truth(case))


def _keeping(cases: Iterable[C], kept: list[C], weight: Callable[[C], int]) -> Iterator[C]:
    total = 0
    for case in cases:
        total += weight(case)
        if total <= _MOST_KEPT:
            kept.append(case)
        elif kept:
            kept.clear()
        yield case


def _finished(out: Path, watcher: Watcher) -> NameSet:
    """The problems that need no more work. The results of the others are dropped from the log."""
    finished = NameSet()

    def keep(result: Result) -> bool:
        if result.error is not None or result.id in finished:
            return False
        finished.add(result.id)
        watcher.finish(result, earlier=True)
        return True

    mend_journal(out / RESULTS, Result.model_validate_json, keep, watcher.notice)
    return finished
