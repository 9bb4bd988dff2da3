"""Scores a run again from its own log, with this release's readers and scorers, and with no calls."""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from causalarc.errors import InputError
from causalarc.evaluators.images import ImageWriter, copy_images
from causalarc.evaluators.loop import RunLoop
from causalarc.evaluators.records import (
    CALLS,
    MANIFEST,
    PROBLEMS,
    Logged,
    Manifest,
    ProblemResult,
)
from causalarc.evaluators.runs import Run
from causalarc.evaluators.scoring import form_of, rescored, start_sandbox
from causalarc.files import atomic_write, refuse_existing
from causalarc.sandbox.limits import Limits
from causalarc.sandbox.runner import Runner
from causalarc.version import __version__


def limits_of(run: Run) -> Limits | None:
    """What the run's programs were held to, if it has any."""
    try:
        return Limits(**run.manifest.sandbox.limits) if run.manifest.sandbox else None
    except (InputError, TypeError) as error:
        raise InputError(f"{run.path / MANIFEST}: sandbox.limits: {error}") from None


def rescore(run: Run, out: Path, overwrite: bool, runner: Runner, workers: int = 1, progress: bool = True) -> Run:
    """The old run is left as it is. Programs are run again, by `runner`."""
    if out.exists() and out.samefile(run.path):
        raise InputError(f"{out}: it is the run that is being read; write to another folder")
    if (out / MANIFEST).exists() and not overwrite:
        refuse_existing(out)
    new = _Rescoring(run, runner, run.manifest.attempts).run(out, workers, overwrite, progress)
    copy_images(run.path, out)
    if (run.path / CALLS).exists():
        with (run.path / CALLS).open("rb") as calls, atomic_write(out / CALLS, overwrite=True) as file:
            shutil.copyfileobj(calls, file)
    return new


@dataclass(frozen=True)
class _Rescoring(RunLoop[Logged]):
    old: Run
    runner: Runner
    attempts: int

    @property
    def asks_for_programs(self) -> bool:
        return self.old.manifest.sandbox is not None

    def cases(self) -> Iterator[Logged]:
        return self.old.records()

    def manifest(self, cases: Iterable[Logged], problems: IO[bytes], images: ImageWriter | None = None) -> Manifest:
        for case in cases:
            try:
                form_of(case.asked)
            except InputError as error:
                raise InputError(f"{self.old.path / PROBLEMS}: {error}") from None
        with (self.old.path / PROBLEMS).open("rb") as rows:
            shutil.copyfileobj(rows, problems)
        sandbox = start_sandbox(self.runner) if self.asks_for_programs else None
        return self.old.manifest.model_copy(update={"rescored_by": __version__, "sandbox": sandbox})

    def result(self, case: Logged, usage: Mapping[str, Mapping[str, int]]) -> ProblemResult:
        return rescored(case.asked, case.result, self.old.manifest, self.runner)
