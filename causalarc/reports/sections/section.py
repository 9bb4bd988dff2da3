"""A titled part of a report, whichever medium shows it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from causalarc.reports.tables import Table


@dataclass(frozen=True)
class Figure:
    caption: str
    svg: Callable[[], bytes]  # called only for a page


@dataclass(frozen=True)
class Section:
    title: str
    tables: Sequence[Table] = ()
    notes: Sequence[str] = ()
    figures: Sequence[Figure] = ()
    in_terminal: bool = True
