"""Job arrays: each job's share of the work, and its logs."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from causalarc.errors import InputError, brief
from causalarc.evaluators.records import CALLS, RESULTS
from causalarc.files import locked


@dataclass(frozen=True)
class JobShard:
    """Job `index` of `jobs` takes every item whose number leaves that remainder."""

    index: int = 0
    jobs: int = 1

    @classmethod
    def parse(cls, text: str) -> "JobShard":
        """N/N is 0/N, so an array may count from 0 or from 1."""
        match = re.fullmatch(r"\s*([0-9]{1,6})\s*/\s*([0-9]{1,6})\s*", text)
        if not match or not int(match[2]) or int(match[1]) > int(match[2]):
            raise InputError(f"--shard {brief(text)}: write it as I/N, with I from 0 to N-1 or from 1 to N")
        return cls(int(match[1]) % int(match[2]), int(match[2]))

    def takes(self, number: int) -> bool:
        return number % self.jobs == self.index


@contextmanager
def own_logs(run: Path, shard: JobShard) -> Iterator[Path]:
    """A folder for this job's logs, since appends from several machines can tear each other. Hold the run first."""
    folder = run / f"shard-{shard.index}-of-{shard.jobs}"
    folder.mkdir(exist_ok=True)
    with locked(folder, f"{run}: another process is doing the shard {shard.index}/{shard.jobs}"):
        yield folder


def gather(run: Path, alone: bool = False) -> None:
    """Add the logs of the jobs that have ended, or were killed, to the run's own. Hold the run first."""
    for folder in sorted(run.glob("shard-*-of-*/")):
        try:
            with locked(folder, f"{run}: a job of an array is writing this run"):
                for name in (CALLS, RESULTS):
                    _append(folder / name, run / name)
        except InputError:
            if alone:
                raise
        else:
            shutil.rmtree(folder)


def _append(log: Path, onto: Path) -> None:
    if log.exists():
        with log.open("rb") as rows, onto.open("a+b") as file:
            file.seek(max(0, file.tell() - 1))
            if file.read() not in (b"", b"\n"):  # a torn line must not take the next one with it
                file.write(b"\n")
            shutil.copyfileobj(rows, file)
            file.flush()
            os.fsync(file.fileno())
        log.unlink()
