"""Every section, in the order of a report."""

from collections.abc import Callable, Sequence

from causalarc.evaluators.runs import Run
from causalarc.methods.attribution import report as attribution
from causalarc.methods.ensembles import overlaps
from causalarc.methods.ensembles import report as ensembles
from causalarc.methods.perception import report as configurations
from causalarc.reports.sections import arc_rules, labels
from causalarc.reports.sections.section import Section
from causalarc.solvers.augarc import report as augarc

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
