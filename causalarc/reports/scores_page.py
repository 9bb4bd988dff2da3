"""A report as HTML: a page that needs no network, or a piece of a notebook."""

from collections.abc import Sequence
from typing import Any

from causalarc.evaluators.runs import Run
from causalarc.reports import captions
from causalarc.reports.browser import browser_packs
from causalarc.reports.pages import render_page
from causalarc.reports.sections.section import Section
from causalarc.reports.task_figure import figure_of
from causalarc.tasks.record import Task


def _common(runs: Sequence[Run], sections: Sequence[Section]) -> dict[str, Any]:
    return {"sources": captions.sources(runs), "warnings": captions.warnings(runs), "sections": sections}


def scores_page(
    runs: Sequence[Run], sections: Sequence[Section], left_out: Sequence[str], is_whole: bool, samples: Sequence[Task]
) -> bytes:
    return render_page(
        "report.html",
        **_common(runs, sections),
        left_out=left_out,
        settings=captions.settings_in_words(runs),
        conditions=dict(zip(captions.labels(runs), map(captions.conditions, runs), strict=True)),
        samples=[figure_of(task) for task in samples],
        packs=browser_packs(runs) if is_whole else {},
    )


def notebook_scores(runs: Sequence[Run], sections: Sequence[Section]) -> str:
    return render_page("notebook_run.html", **_common(runs, sections)).decode()
