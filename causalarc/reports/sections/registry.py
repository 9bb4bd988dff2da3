"""Every section, in the order of a report."""

from collections.abc import Callable, Sequence

from causalarc.evaluators.runs import Run
from causalarc.hooks import Hook
from causalarc.reports.sections import arc_rules, labels
from causalarc.reports.sections.section import Section

_MAKERS: tuple[Callable[[Sequence[Run]], Section | None], ...] = (
    arc_rules.section,
    labels.section,
)
_OF_METHODS: Hook[Callable[[Sequence[Run]], Section | None]] = Hook("report section")


def sections_of(runs: Sequence[Run]) -> list[Section]:
    return [section for make in (*_MAKERS, *_OF_METHODS) if (section := make(runs))]
