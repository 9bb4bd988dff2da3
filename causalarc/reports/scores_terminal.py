"""Scores in the terminal."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich import table as rich_table
from rich.box import SIMPLE_HEAD
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.text import Text

from causalarc.errors import printable
from causalarc.evaluators.runs import Run
from causalarc.reports import breakdowns, captions, program_tables, side_by_side
from causalarc.reports.sections.registry import sections_of
from causalarc.reports.style import RUNG_COLORS
from causalarc.reports.tables import Cell, Table

_MOST_ROWS = 20
_FOR_THE_PAGE = ("world", "kind", "size", "ambiguous", "certified")


def terminal_scores(runs: Sequence[Run]) -> RenderableType:
    """One run in detail, or several side by side."""
    heading = [Text(line) for line in captions.sources(runs)]
    tables = [side_by_side.overview(runs)]
    if len(runs) == 1:
        tables += _details(runs[0])
    elif len(runs) == 2:
        tables.append(side_by_side.differences(runs))
    tables += [program_tables.shares(runs), program_tables.outcomes(runs)]
    if len(runs) == 1 or any(run.summary["apart"] for run in runs):
        tables.append(side_by_side.asides(runs))
    sections = [section for section in sections_of(runs) if section.in_terminal]
    tables += [table for section in sections for table in section.tables]
    return Group(
        *heading,
        Text(),
        *(Fitted(table) for table in tables if table.rows),
        *(Text(line) for line in captions.outcomes(runs[0]) if len(runs) == 1),
        *(Text(line, "yellow") for line in captions.warnings(runs)),
        *(Text(line, "dim") for line in captions.notes(runs)),
        *(Text(printable(line), "dim") for section in sections for line in section.notes),
    )


def _details(run: Run) -> list[Table]:
    tags = [tag for tag in breakdowns.varied_tags(run) if tag not in _FOR_THE_PAGE]
    if len(run.summary.get("by_size", ())) > len(run.summary.get("by_world", ())):  # sizes were varied on purpose
        tags.append("size")
    tables = [breakdowns.by_tag(run, tag, "") for tag in tags]
    if len(run.summary["by_demos"]) > 1:
        tables += [breakdowns.setting_by_demos(run, ""), breakdowns.demo_differences(run, "")]
    tables += [breakdowns.pass_at_k(run, ""), breakdowns.rung_differences(run, "")]
    return [table for table in tables if len(table.rows) <= _MOST_ROWS]


@dataclass(frozen=True)
class Fitted:
    """A cell takes one line if the terminal has room for that, and else several."""

    table: Table

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        wide = self._drawn(stacked=False)
        fits = console.measure(wide, options=options.update_width(10_000)).maximum <= options.max_width
        yield wide if fits else self._drawn(stacked=True)
        yield Text()

    def _drawn(self, stacked: bool) -> rich_table.Table:
        drawn = rich_table.Table(box=SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 0, 0, 1))
        drawn.add_column(Text(self.table.corner), overflow="fold")
        for column in self.table.columns:
            drawn.add_column(Text(column, RUNG_COLORS.get(column, "")), justify="right", overflow="fold")
        for row in self.table.rows:
            cells = (_cell(cell, stacked) for cell in row.cells)
            drawn.add_row(Text(row.label), *cells, style="italic" if row.reference else None)
        return drawn


def _cell(cell: Cell | None, stacked: bool) -> Text:
    if cell is None:
        return Text("-", "dim")
    first = [Text(cell.text), Text(cell.count, "dim")]
    lines = [Text(" ").join(filter(None, first)), Text(cell.span, "dim"), Text(cell.remark, "dim")]
    return Text("\n" if stacked else " ").join(filter(None, lines))
