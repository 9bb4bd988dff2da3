"""The two things that a way of running programs must offer."""

from contextlib import AbstractContextManager
from typing import Protocol

from causalarc.sandbox.inside.wire import NO_MEMORY_LEFT
from causalarc.sandbox.results import Failure, FailureKind

OUT_OF_CPU = Failure(FailureKind.TIMEOUT, "the program used up its CPU time")
OUT_OF_TIME = Failure(FailureKind.TIMEOUT, "the program ran past its wall-clock limit")


class Process(Protocol):
    """Runs one program. Reading and writing raise TimeoutError once the time allowed has passed."""

    def allow(self, seconds: float) -> None: ...

    def write(self, data: bytes) -> None: ...

    def read(self) -> bytes:
        """Some bytes, or none if the process has ended."""

    def cause_of_death(self) -> Failure:
        """Raises ProcessLostError if the program is not to blame."""


class Backend(Protocol):
    """Gives one thread at a time a new process. Any thread may close it, also while a program runs."""

    def process(self) -> AbstractContextManager[Process]: ...

    def close(self) -> None: ...


def crash(code: int) -> Failure:
    """A program ended its own process, as by os._exit or a stack overflow."""
    if code == NO_MEMORY_LEFT:
        return Failure(FailureKind.MEMORY, "the program used up its memory")
    how = f"crashed with signal {-code}" if code < 0 else f"ended its process with status {code}"
    return Failure(FailureKind.EXCEPTION, f"the program {how}")
