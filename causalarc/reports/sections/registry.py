"""Every section, in the order of a report."""

from collections.abc import Callable, Sequence

from causalarc.evaluators.runs import Run
from causalarc.reports.sections import arc_rules, attribution, augarc, configurations, ensembles, labels, overlaps
from causalarc.reports.sections.section import Section

_MAKERS: tuple[Callable[[Sequence[Run]], Section | None], ...] = (
    arc_rules.section,
    augarc.section,
    labels.section,
    ensembles.section,
    overlaps.section,
    configurations.section,
    attribution.section,
)


def sections_of(runs: Sequence[Run]) -> list[Section]:
    return [section for make in _MAKERS if (section := make(runs))]
