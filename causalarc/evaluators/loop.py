"""The one loop of every run: write down all problems, get a solution to each that lacks one, score it, and log it."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path
from types import MappingProxyType
from typing import IO, Generic, Protocol, TypeVar

from causalarc import interrupts
from causalarc.errors import InputError, notices
from causalarc.evaluators.accounts import Accounts, ProblemLog
from causalarc.evaluators.folder import held, install, refuse_other
from causalarc.evaluators.images import ImageWriter
from causalarc.evaluators.logs import LogWriter, NameSet, log_line, mend_log
from causalarc.evaluators.progress import RunProgress
from causalarc.evaluators.records import CALLS, MANIFEST, PROBLEMS, RESULTS, Manifest, ProblemResult
from causalarc.evaluators.runs import Run
from causalarc.evaluators.scoring import rescored
from causalarc.evaluators.shards import JobShard, gather, own_logs
from causalarc.evaluators.threads import map_unordered
from causalarc.files import atomic_write, beside
from causalarc.models.call_log import logged_to
from causalarc.models.chat import HaltError
from causalarc.models.costs import Price
from causalarc.problems.solving import Solution
from causalarc.sandbox.runner import Runner
from causalarc.version import __version__

_MOST_KEPT = 5000  # problems that stay in memory once rendered; a larger run renders them a second time
_OF_ITS_START = ("version", "rescored_by", "prices")  # what a manifest keeps as its run grows


class Identified(Protocol):
    @property
    def id(self) -> str: ...


C = TypeVar("C", bound=Identified)
R = TypeVar("R")


def work_through(
    cases: Iterable[C], do: Callable[[C, Mapping[str, Mapping[str, int]]], R], accounts: Accounts, workers: int
) -> Generator[R, None, None]:
    """What `do` makes of each case, as it arrives, until all are done or the run must halt.

    Whatever models `do` calls are logged in `accounts`. It is given their tokens for this case, which grow as it works.
    """

    def accounted(case: C) -> R:
        log = ProblemLog(accounts, case.id)
        with logged_to(log):
            return do(case, log.usage)

    with closing(accounts):
        try:
            for done in map_unordered(accounted, cases, workers, accounts.stopped):
                yield done
                interrupts.check()
        except HaltError as halt:
            notices.warning(f"Stopped: {halt}")


def check_costs(prices: Mapping[str, Price], budget: float | None) -> None:
    if not all(0 <= number < float("inf") for price in prices.values() for number in price):
        raise InputError("a price must be a number from 0 up")
    if budget is not None and not budget > 0:
        raise InputError("the budget must be above 0")


class RunLoop(ABC, Generic[C]):
    """A subclass says where the cases and their solutions come from."""

    attempts: int
    runner: Runner
    prices: Mapping[str, Price] = MappingProxyType({})
    budget: float | None = None

    def __post_init__(self) -> None:
        if not 1 <= self.attempts <= 10_000:
            raise InputError("attempts must be from 1 to 10000")
        check_costs(self.prices, self.budget)

    @property
    @abstractmethod
    def asks_for_programs(self) -> bool: ...

    @abstractmethod
    def cases(self) -> Iterator[C]:
        """The same cases in the same order, each time that it is called."""

    @abstractmethod
    def manifest(self, cases: Iterable[C], problems: IO[bytes], images: ImageWriter | None = None) -> Manifest:
        """Write every problem to this file."""

    @abstractmethod
    def result(self, case: C, usage: Mapping[str, Mapping[str, int]]) -> ProblemResult:
        """Solve a case and score it. `usage` grows with the tokens that each model uses on it."""

    def results(self, case: C, usage: Mapping[str, Mapping[str, int]]) -> list[ProblemResult]:
        """One for each of `ids`."""
        return [self.result(case, usage)]

    def ids(self, case: C) -> list[str]:
        """Of its problems. One call of a solver may answer several."""
        return [case.id]

    def close(self) -> None:
        """Let go of what the solver holds."""

    def weight(self, case: C) -> int:
        """The memory that a case takes, in prompts."""
        return 1

    def further(self, run: Run) -> Sequence[C]:
        """Cases that the results so far call for. From now on, `cases` gives them too."""
        return ()

    @interrupts.listening()
    def run(self, out: Path, workers: int = 1, overwrite: bool = False, progress: bool = True) -> Run:
        """Begin a run in `out`, or resume the same one. If it has to halt, it is returned unfinished."""
        with closing(self), closing(self.runner), held(out), RunProgress(progress) as shown:
            self._start(workers)
            gather(out, alone=True)
            kept: list[C] = []
            manifest = self._prepare(out, overwrite, _keeping(self.cases(), kept, self.weight), workers)
            shown.start(manifest)
            finished = _finished(out, shown)
            accounts = Accounts(out / CALLS, finished, manifest.prices, self.budget, notices.warning)
            cases = kept if sum(len(self.ids(case)) for case in kept) == manifest.n else self.cases()
            self._work(cases if len(finished) < manifest.n else (), finished, out, accounts, workers, shown)
            while more := self.further(Run(out)):
                manifest = self._prepare(out, False, self.cases(), workers, grown=True)
                accounts = Accounts(out / CALLS, _AllBut(more), manifest.prices, self.budget, notices.warning)
                self._work(more, (), out, accounts, workers, shown)
        return Run(out)

    @interrupts.listening()
    def run_shard(self, out: Path, shard: JobShard, workers: int = 1, progress: bool = True) -> Run:
        """One job of an array. It logs apart from the others, and adds its logs to the run's when it ends."""
        if self.budget is not None:
            raise InputError("--budget does not go with --shard, since no job sees what the others spend")
        with closing(self), closing(self.runner), RunProgress(progress) as shown, ExitStack() as stack:
            self._start(workers)
            with Path(os.devnull).open("wb") as nowhere:
                manifest = self.manifest(self.cases(), nowhere)
            with held(out, wait=True):
                begun = Run(out) if (out / MANIFEST).exists() and (out / PROBLEMS).exists() else None
                if begun:
                    refuse_other(begun, manifest, "remove that run")
                gather(out)
                if not begun or _of_another_release(begun.manifest):
                    self._prepare(out, False, self.cases(), workers)
                logs = stack.enter_context(own_logs(out, shard))
                shown.start(manifest.model_copy(update={"n": len(range(manifest.n)[shard.index :: shard.jobs])}))
                finished = _finished(out, RunProgress(shown=False))
                accounts = Accounts(out / CALLS, finished, manifest.prices, None, notices.warning, logs / CALLS)
            own = (case for number, case in enumerate(self.cases()) if shard.takes(number))
            self._work(own, finished, logs, accounts, workers, shown)
        with held(out, wait=True):
            gather(out)
        return Run(out)

    def _start(self, workers: int) -> None:
        if workers < 1:
            raise InputError("workers must be at least 1")
        if self.asks_for_programs:
            self.runner.start(workers)  # before anything is paid for

    def _prepare(self, out: Path, overwrite: bool, cases: Iterable[C], workers: int, grown: bool = False) -> Manifest:
        earlier = Run(out) if (out / MANIFEST).exists() and not overwrite else None
        problems, images = beside(out / PROBLEMS), ImageWriter(out)
        try:
            with problems.open("xb") as file:
                manifest = self.manifest(cases, file, images)
            if earlier and grown:
                manifest = manifest.model_copy(update={name: getattr(earlier.manifest, name) for name in _OF_ITS_START})
            elif earlier:
                refuse_other(earlier, manifest)
                manifest = earlier.manifest.model_copy(update={"prices": earlier.manifest.prices | manifest.prices})
                if _of_another_release(manifest):
                    self._rescore_in_place(earlier, workers)
                    manifest.rescored_by = __version__
            install(out, manifest, problems, fresh=earlier is None)
            images.install()
        except OSError as error:
            raise InputError(f"{out}: cannot write it: {error.strerror}") from None
        finally:
            problems.unlink(missing_ok=True)
            images.close()
        return manifest

    def _rescore_in_place(self, run: Run, workers: int) -> None:
        """Before another release resumes a run, so that all its replies are read by one reader."""
        with atomic_write(run.path / RESULTS, overwrite=True) as file:
            for result in map_unordered(lambda old: rescored(*old, run.manifest, self.runner), run.records(), workers):
                file.write(log_line(result.model_dump(exclude_defaults=True)))

    def _work(
        self,
        cases: Iterable[C],
        finished: Container[str],
        logs: Path,
        accounts: Accounts,
        workers: int,
        shown: RunProgress,
    ) -> None:
        left = (case for case in cases if not all(name in finished for name in self.ids(case)))
        results = work_through(left, self.results, accounts, workers)
        with closing(LogWriter(logs / RESULTS)) as log, closing(results):
            for result in chain.from_iterable(results):
                if result.id not in finished:  # a run may have been killed between the parts of one case
                    log.append(result.model_dump(exclude_defaults=True))
                    shown.finish(result, earlier=False)
        if accounts.reused:
            notices.warning(f"Reused {accounts.reused} earlier replies, and got {accounts.sent} new ones.")


class SolvingLoop(RunLoop[C]):
    """A run that may send requests, and so has a dry run."""

    @abstractmethod
    def respond(self, case: C) -> Solution:
        """Solve a case, without scoring it."""


class _AllBut:
    def __init__(self, cases: Iterable[Identified]) -> None:
        self._ids = {case.id for case in cases}

    def __contains__(self, name: object) -> bool:
        return name not in self._ids


def _of_another_release(manifest: Manifest) -> bool:
    return (manifest.rescored_by or manifest.version) != __version__


def _keeping(cases: Iterable[C], kept: list[C], weight: Callable[[C], int]) -> Iterator[C]:
    total = 0
    for case in cases:
        total += weight(case)
        if total <= _MOST_KEPT:
            kept.append(case)
        elif kept:
            kept.clear()
        yield case


def _finished(out: Path, shown: RunProgress) -> NameSet:
    """The problems that need no more work. The results of the others are dropped from the log."""
    finished = NameSet()

    def keep(result: ProblemResult) -> bool:
        if result.error is not None or result.id in finished:
            return False
        finished.add(result.id)
        shown.finish(result, earlier=True)
        return True

    mend_log(out / RESULTS, ProblemResult.model_validate_json, keep, notices.warning)
    return finished
