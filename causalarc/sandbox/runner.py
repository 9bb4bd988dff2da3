"""A sandbox that a run's solver and scorer share, and that costs nothing until it is needed."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from threading import Lock
from typing import TYPE_CHECKING, Any

from causalarc.sandbox.limits import Limits
from causalarc.sandbox.pool import Sandbox
from causalarc.sandbox.results import FailureKind, Result

if TYPE_CHECKING:  # that module loads numpy
    from causalarc.grids.checks import Grid

_FINAL = (FailureKind.TIMEOUT, FailureKind.SYNTAX_ERROR, FailureKind.NO_PROGRAM)


@dataclass(frozen=True)
class Check:
    """What a program made of an input whose output is known."""

    input: "Grid"
    expected: "Grid"
    result: Result

    @property
    def right(self) -> bool:
        return self.result.grid == self.expected


class Runner:
    def __init__(self, limits: Limits | None = None, *, unconfined: bool = False) -> None:
        self.limits, self.unconfined = limits or Limits(), unconfined
        self._lock = Lock()
        self._sandbox: Sandbox | None = None

    def start(self, workers: int = 1) -> Sandbox:
        """Raises SandboxError where it cannot work. More programs than cores would only run into the wall clock."""
        with self._lock:
            if self._sandbox is None:
                cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
                self._sandbox = Sandbox(self.limits, workers=min(workers, cores), unconfined=self.unconfined)
            return self._sandbox

    def check(self, source: str, pairs: "Sequence[Sequence[Grid]]") -> list[Check]:
        """One run of the program, which is sent the inputs alone."""
        results = self.start().run(source, [given for given, _ in pairs]).results if pairs else ()
        return [Check(given, expected, result) for (given, expected), result in zip(pairs, results, strict=True)]

    def check_apart(
        self, source: str, function: str, calls: Sequence[Sequence[Any]], outputs: "Sequence[Grid]"
    ) -> list[Check]:
        """Each call, whose first argument is a grid, has a process of its own. A timeout stands for those after it."""
        checks: list[Check] = []
        result = Result()
        for arguments, expected in zip(calls, outputs, strict=True):
            if not (result.failure and result.failure.kind in _FINAL):
                result = self.start().call(source, function, *arguments)
            checks.append(Check(arguments[0], expected, result))
        return checks

    def close(self) -> None:
        """A later `start` makes a new sandbox."""
        with self._lock:
            sandbox, self._sandbox = self._sandbox, None
        if sandbox:
            sandbox.close()
