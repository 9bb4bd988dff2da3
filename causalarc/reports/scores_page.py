"""Scores as one HTML page."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from causalarc.evaluators.runs import Run
from causalarc.reports import tables
from causalarc.reports.canvas import render_figure
from causalarc.reports.pages import render_page
from causalarc.reports.sheet import sheet_of
from causalarc.reports.style import INK, RULE, RUNG_COLORS, RUNG_NAMES
from causalarc.tasks.record import Task


def scores_page(runs: Sequence[Run], samples: Sequence[Task] = ()) -> bytes:
    overview = tables.overview(runs)
    details = [
        {"label": label, "about": tables.about(run), "tables": tables.run_tables(run), "outcomes": tables.outcomes(run)}
        for label, run in zip(tables.labels(runs), runs, strict=True)
    ]
    return render_page(
        "report.html",
        overview=overview,
        chart=_ladder_chart(overview),
        notes=tables.notes(runs),
        runs=details,
        sheets=[sheet_of(task) for task in samples],
    )


def _ladder_chart(overview: tables.ScoreTable) -> bytes | None:
    """One panel for each rung, and one bar in it for each run."""
    rungs = [column for column in overview.columns if column in RUNG_NAMES]
    if not rungs:
        return None
    figure = Figure((2 + 2.7 * len(rungs), 0.9 + 0.32 * len(overview.rows)), layout="constrained")
    places = np.arange(len(overview.rows))
    panels = figure.subplots(1, len(rungs), sharey=True, squeeze=False)[0]
    for axes, rung in zip(panels, rungs, strict=True):
        cells = [row[overview.columns.index(rung)] for _, row in overview.rows]
        bars = axes.barh(places, [100 * c.correct / c.n if c else 0 for c in cells], 0.62, color=RUNG_COLORS[rung])
        axes.bar_label(
            bars, [cell.percent if cell else "not asked" for cell in cells], padding=3, fontsize=9, color=INK
        )
        axes.set_title(f"{rung} {RUNG_NAMES[rung]}", loc="left", color=RUNG_COLORS[rung], weight="bold", fontsize=11)
        axes.set(xlim=(0, 128), axisbelow=True)
        axes.set_xticks([0, 50, 100], ["0", "50", "100%"])
        axes.grid(axis="x", color=RULE)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    panels[0].set_yticks(places, [label[:40] for label, _ in overview.rows], parse_math=False)
    panels[0].invert_yaxis()
    return render_figure(figure, ".svg")
