"""What came of running a program, and the faults of the sandbox itself, which say nothing about a program."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from causalarc.errors import InputError, printable
from causalarc.sandbox.inside.wire import FailureKind

if TYPE_CHECKING:  # that module loads numpy
    from causalarc.grids.checks import Grid

__all__ = ["Execution", "Failure", "FailureKind", "ProcessLostError", "Result", "SandboxError", "unavailable"]


@dataclass(frozen=True)
class Failure:
    """Why there is no grid. The message is one short printable line; `line` counts in the source, from 1."""

    kind: FailureKind
    message: str
    line: int | None = None

    def __str__(self) -> str:
        place = f" at line {self.line}" if self.line else ""
        return f"{self.kind.replace('_', ' ')}{place}: {self.message}"


@dataclass(frozen=True)
class Result:
    """A grid or a failure, never both. It was final before the program was sent any later input."""

    grid: "Grid | None" = None
    failure: Failure | None = None
    printed: str = ""


@dataclass(frozen=True)
class Execution:
    """One result for each input. A failure that ends the program is also the result of the inputs after it."""

    results: tuple[Result, ...]
    printed: str = ""
    """All that was printed, so it may show any input. For one input's share, see `Result.printed`."""

    @property
    def grids(self) -> "list[Grid | None]":
        return [result.grid for result in self.results]


class SandboxError(InputError):
    """The sandbox cannot run programs here. It must never be scored as a wrong answer."""


class ProcessLostError(Exception):
    """A process of the sandbox failed to start, or was ended from outside. A new one may do better."""


def unavailable(cause: str, *, unconfined: bool) -> SandboxError:
    if unconfined:
        return SandboxError(f"cannot run programs, even without the sandbox: {printable(cause)}")
    return SandboxError(
        f"cannot sandbox programs: {printable(cause)}; use a Linux container or WSL2, "
        "or pass --no-sandbox to run them with limits only and full access to your files"
    )
