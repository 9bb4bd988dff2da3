"""A titled part of a report, whichever medium shows it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from rich.console import RenderableType

from causalarc.reports.tables import Table

# A folded section is folded on the page, and only named in the terminal.
Shown: TypeAlias = Literal["always", "folded", "on request"]


@dataclass(frozen=True)
class Figure:
    title: str
    draw: Callable[[str], bytes]  # from a suffix: .svg, .pdf or .png
    name: str = ""  # what a user picks it by; the title gives one
    narrow: Callable[[str], bytes] | None = None  # the same, for a small screen
    in_text: RenderableType | None = None  # the same, for a terminal


@dataclass(frozen=True)
class Section:
    title: str
    tables: Sequence[Table] = ()
    notes: Sequence[str] = ()
    figures: Sequence[Figure] = ()
    shown: Shown = "always"
    findings: Sequence[tuple[str, str]] = ()  # a sentence about each run, after its label
    name: str = ""

    @property
    def parts(self) -> list[Figure | Table]:
        return [*self.figures, *self.tables]
