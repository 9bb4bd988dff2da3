"""What came of running a program."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from causalarc.sandbox.inside.wire import FailureKind

if TYPE_CHECKING:  # that module loads numpy
    from causalarc.grids.checks import Grid

__all__ = ["Execution", "Failure", "FailureKind", "Result"]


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
