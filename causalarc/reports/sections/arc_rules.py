"""The section that names ARC's three scoring rules."""

from collections.abc import Mapping, Sequence
from typing import Any

from causalarc.evaluators.runs import Run
from causalarc.reports.captions import labels
from causalarc.reports.sections.section import Section
from causalarc.reports.tables import Cell, Table, TableRow, cell_of

_NOTE = (
    "Whole task (the ARC repositories): tasks with every test grid right. Task fraction (ARC Prize's published "
    "scores): each task counts the share of its grids that are right. Per grid (ConceptARC, Kaggle 2020): right "
    "grids over all grids."
)


def section(runs: Sequence[Run]) -> Section | None:
    named = zip(labels(runs), runs, strict=True)
    rows = [TableRow(label, _cells(run.summary)) for label, run in named if run.summary["arc_rules"]]
    table = Table("Under each rule", "ARC rules", ["attempts", "whole task", "task fraction", "per grid"], rows)
    return Section("ARC scores", [table], [_NOTE]) if rows else None


def _cells(summary: Mapping[str, Any]) -> list[Cell | None]:
    whole, fraction, grids = (summary["arc_rules"][rule] for rule in ("whole_task", "task_fraction", "per_grid"))
    points = f"{fraction['correct']:.2f}".rstrip("0").rstrip(".")
    answers = {key: summary[key] for key in ("answered", "unanswered")}
    return [
        Cell(summary["attempts"], "count"),
        cell_of(whole | answers),
        Cell(fraction["accuracy"], remark=f"{points}/{fraction['n']}" * bool(summary["answered"])),
        cell_of(grids | answers),
    ]
