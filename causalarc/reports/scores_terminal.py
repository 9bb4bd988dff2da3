"""Scores in the terminal."""

from collections.abc import Sequence

from rich.box import SIMPLE_HEAD
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from causalarc.evaluators.runs import Run
from causalarc.reports import tables
from causalarc.reports.style import RUNG_COLORS


def terminal_scores(runs: Sequence[Run]) -> RenderableType:
    """One run in detail, or several side by side."""
    notes = [Text(note, "dim") for note in tables.notes(runs)]
    if len(runs) > 1:
        return Group(_table(tables.overview(runs)), *notes)
    [run], [label] = runs, tables.labels(runs)
    heading = Text.assemble((label, "bold"), " on ", tables.about(run))
    return Group(heading, *map(_table, tables.run_tables(run)), Text(tables.outcomes(run)), *notes)


def _table(scores: tables.ScoreTable) -> Table:
    table = Table(box=SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column(scores.corner, overflow="fold")
    for column in scores.columns:
        table.add_column(Text(column, RUNG_COLORS.get(column, "")), justify="right")
    for label, cells in scores.rows:
        texts = [Text.assemble(cell.percent, " ", (cell.count, "dim")) if cell else Text("-") for cell in cells]
        table.add_row(Text(label), *texts)
    return table
