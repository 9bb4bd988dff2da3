"""The page that goes with a sample's CSV: each wrong answer with its images, and all that a cell had no room for."""

from collections.abc import Iterable

from causalarc.evaluators.records import Asked, Result
from causalarc.evaluators.runs import Run
from causalarc.grids.checks import grid_fault
from causalarc.methods.attribution.dossier import dossier_of, written
from causalarc.methods.attribution.steps import MEANINGS
from causalarc.methods.attribution.traces import settled_label
from causalarc.reports.pages import render_page


def labelling_page(run: Run, records: Iterable[tuple[Asked, Result]], sheet: str) -> bytes:
    """It does not name the solver, which could sway a labeller."""
    items = [
        (item, asked.id, dossier_of(run, asked, result))
        for item, (asked, result) in enumerate(records, 1)
        if not settled_label(run, asked, result)
    ]
    return render_page("labelling.html", items=items, sheet=sheet, meanings=MEANINGS, written=written, fault=grid_fault)
