"""Every section, in the order of a report."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from causalarc.evaluators.runs import Run
from causalarc.hooks import Hook
from causalarc.reports.sections import (
    arc_rules,
    breakdowns,
    conclusion,
    details,
    horizon,
    lab,
    labels,
    mistakes,
    programs,
    scores,
)
from causalarc.reports.sections.section import Section

_Maker: TypeAlias = Callable[[Sequence[Run]], Section | None]

_FIRST: tuple[_Maker, ...] = (
    conclusion.section,
    horizon.section,
    scores.accuracy,
    lab.section,
    lab.by_rung,
    horizon.curves,
    mistakes.section,
    details.section,
    programs.section,
    arc_rules.section,
    labels.section,
)
_OF_METHODS: Hook[_Maker] = Hook("report section")


def sections_of(runs: Sequence[Run]) -> Iterator[Section]:
    yield from filter(None, (make(runs) for make in (*_FIRST, *_OF_METHODS)))
    yield conclusion.evidence(runs)
    yield from scores.sections(runs)
    yield from breakdowns.sections(runs)
