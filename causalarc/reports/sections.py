"""The parts of a report that only some runs have."""

from collections.abc import Callable, Sequence

from causalarc.evaluators.runs import Run
from causalarc.reports import arc_rules, attribution, augarc, configurations, ensembles, label_tables, overlaps
from causalarc.reports.section import Section

_MAKERS: tuple[Callable[[Sequence[Run]], Section | None], ...] = (
    arc_rules.section,
    augarc.section,
    label_tables.section,
    ensembles.section,
    overlaps.section,
    configurations.section,
    attribution.section,
)


def sections_of(runs: Sequence[Run]) -> list[Section]:
    return [section for make in _MAKERS if (section := make(runs))]
