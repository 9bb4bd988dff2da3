"""Scores as one HTML page that needs no network."""

from collections.abc import Sequence

from causalarc.evaluators.runs import Run
from causalarc.reports import captions, side_by_side
from causalarc.reports.breakdowns import run_tables
from causalarc.reports.browser import browser_packs
from causalarc.reports.ladder_chart import ladder_chart
from causalarc.reports.pages import render_page
from causalarc.reports.sections.registry import sections_of
from causalarc.reports.sheet import sheet_of
from causalarc.tasks.record import Task

_ASKS = {"ps": "The setting ps asks for a program.", "lr": "The setting lr asks for the logical functions."}


def scores_page(runs: Sequence[Run], samples: Sequence[Task] = ()) -> bytes:
    details = [
        {"label": label, "about": f"{captions.data(run)}; {captions.conditions(run)}", "tables": run_tables(run, label)}
        for label, run in zip(captions.labels(runs), runs, strict=True)
    ]
    return render_page(
        "report.html",
        sources=captions.sources(runs),
        has_rungs=any(row.rung for run in runs for row in run.metrics.kinds),
        asks=" ".join(text for name, text in _ASKS.items() if any(name in run.summary["by_setting"] for run in runs)),
        chart=ladder_chart(runs),
        narrow_chart=ladder_chart(runs, narrow=True),
        overview=side_by_side.overview(runs),
        warnings=captions.warnings(runs),
        notes=captions.notes(runs),
        runs=details,
        shared=side_by_side.shared_tables(runs),
        sections=sections_of(runs),
        sheets=[sheet_of(task) for task in samples],
        packs=browser_packs(runs),
    )
