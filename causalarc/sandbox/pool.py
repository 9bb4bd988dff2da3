"""The sandbox as its users see it."""

import os
import queue
import sys
import weakref
from collections.abc import Iterable
from typing import TYPE_CHECKING, Self

import orjson

from causalarc.errors import InputError, brief
from causalarc.sandbox import selftest
from causalarc.sandbox.limits import Limits
from causalarc.sandbox.results import (
    Execution,
    Failure,
    FailureKind,
    ProcessLostError,
    Result,
    SandboxError,
    unavailable,
)
from causalarc.sandbox.worker import Worker

if TYPE_CHECKING:  # that module loads numpy
    from causalarc.grids.checks import Array, Grid

_DEFAULT_LIMITS = Limits()
_NO_PROGRAM = Result(failure=Failure(FailureKind.NO_PROGRAM, "there is no program"))
_UNCONFINED = "programs ran without a sandbox: they could reach files, the network and other processes"


class Sandbox:
    """Runs untrusted programs, up to `workers` at once when several threads call `run`.

    Making one starts it and tests it, and raises SandboxError if it does not work here. With `unconfined`,
    programs are held to the limits, and can otherwise do whatever the user can.
    """

    guards: tuple[str, ...]
    """What is in force, of: seccomp, landlock, cpu, memory, wall-clock, output."""
    notices: tuple[str, ...]
    """A sentence for each thing that is not."""

    def __init__(self, limits: Limits = _DEFAULT_LIMITS, *, workers: int = 1, unconfined: bool = False) -> None:
        if type(workers) is not int or workers < 1:
            raise InputError(f"workers must be an integer of at least 1, not {brief(workers)}")
        if not unconfined and sys.platform != "linux":
            raise unavailable(f"the sandbox needs Linux, and this is {sys.platform}", unconfined=False)
        self.limits = limits
        self.unconfined = unconfined
        self._owner = os.getpid()
        everyone = [Worker(limits, unconfined=unconfined) for _ in range(workers)]
        self._close = weakref.finalize(self, _close_all, everyone, self._owner)
        # The worker last used is used next, so the others start their servers only if programs do overlap.
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()
        for worker in everyone:
            self._idle.put(worker)
        try:
            self._prove(everyone[-1])
        except BaseException:
            self.close()
            raise

    def run(self, source: str | None, grids: "Iterable[Grid | Array]") -> Execution:
        """Load a program in a new process, and call its `transform` on each grid in turn.

        Whatever the program does is in the results. A fault of the sandbox raises SandboxError.
        """
        if os.getpid() != self._owner:
            raise SandboxError("a sandbox cannot be used after a fork; make one in each process")
        if not self._close.alive:
            raise SandboxError("the sandbox is closed")
        inputs = [_encode(grid, index) for index, grid in enumerate(grids)]
        if not source or source.isspace():
            return Execution((_NO_PROGRAM,) * len(inputs))
        worker = self._idle.get()
        try:
            return worker.run(source.removeprefix("\ufeff").encode(errors="replace"), inputs)
        finally:
            self._idle.put(worker)

    def close(self) -> None:
        """End every process. A run that is under way raises SandboxError."""
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _prove(self, worker: Worker) -> None:
        try:
            for scipy in (False, True):  # so that they load side by side
                worker.start(scipy=scipy)
            selftest.check_honest_programs(worker, unconfined=self.unconfined)
            if not self.unconfined:
                selftest.check_guards(worker)
        except (OSError, ProcessLostError) as error:
            raise unavailable(str(error), unconfined=self.unconfined) from None
        self.guards = worker.guards
        self.notices = (_UNCONFINED, *worker.notices) if self.unconfined else worker.notices


def _encode(grid: "Grid | Array", index: int) -> bytes:
    try:
        encoded = orjson.dumps(grid, default=lambda array: array.tolist())
    except orjson.JSONEncodeError:
        encoded = b""
    # A caller's mistake must not come back as the program's exception.
    if not encoded.startswith(b"[[") or encoded.translate(None, b"[],-0123456789"):
        raise InputError(f"input {index} is not a grid of integers: {brief(grid)}")
    return encoded


def _close_all(workers: list[Worker], owner: int) -> None:
    if os.getpid() == owner:  # a fork of the harness must leave its parent's servers alone
        for worker in workers:
            worker.close()
