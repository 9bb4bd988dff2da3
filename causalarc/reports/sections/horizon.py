"""The sections on the level at which each solver is right half the time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from rich.console import Console, ConsoleOptions, RenderResult
from rich.table import Table as Grid
from rich.text import Text

from causalarc.evaluators.runs import Run
from causalarc.reports.horizon_series import LIMITED, LevelCell, Series, columns_of, series_of
from causalarc.reports.sections.section import Figure, Section
from causalarc.reports.style import RUNG_COLORS
from causalarc.reports.tables import Cell, Table, TableRow, unanswered_in

_CAPTION = "The level at which a solver is right half the time, above guessing, with 95% intervals."
_MEANING = (
    "A level says how hard a task is. The horizon is where the curve fitted to accuracy falls halfway from 100% to "
    "what guessing can score: the questions' ceiling, or 0 at L1."
)
_OUTSIDE = "Above, below, < and > mark what lies outside the levels that were answered. Nothing is extrapolated."
_LEFT_OUT = "A problem that was never answered is left out of a horizon, and is counted beside it."
_CUT_OFF = "Replies are cut off where a model struggles, so raise --max-tokens until both rows agree."
_BARS, _MOST_BARS, _WIDEST_LABEL = "▁▂▃▄▅▆▇█", 20, 34


def section(runs: Sequence[Run]) -> Section | None:
    if not (series := series_of(runs)):
        return None

    def draw(suffix: str, narrow: bool = False) -> bytes:
        from causalarc.reports.horizon_chart import horizon_chart  # matplotlib is slow to import

        return horizon_chart(series, suffix, narrow)

    columns = columns_of(series)
    rows = [row for one in series for row in _rows(one, columns)]
    table = Table("Horizon", "solver", columns, rows, caption=_CAPTION)
    chart = Figure(
        "Accuracy against level, and the horizon", draw, "horizon", partial(draw, narrow=True), _Bars(series)
    )
    return Section("Horizon", [table], list(_notes(series)), [chart])


def curves(runs: Sequence[Run]) -> Section | None:
    """The figures behind the chart."""
    tables = [_curve_table(one) for one in series_of(runs)]
    return Section("The horizon's curves", tables, shown="folded", name="horizon-curves") if tables else None


def _rows(series: Series, columns: Sequence[str]) -> Iterator[TableRow]:
    entries = [series.entries.get(column) for column in columns]
    yield TableRow(series.label, [LevelCell.of(entry, _remark(entry)) if entry else None for entry in entries])
    if any(limited := [entry and entry["within_token_limit"] for entry in entries]):
        cells: list[Cell | None] = [LevelCell.of(entry) if entry else None for entry in limited]
        yield TableRow(f"{series.label}, if cut off is wrong", cells, reference=True)


def _remark(entry: Mapping[str, Any]) -> str:
    """With several attempts, a reply may be cut off in a problem that still has an answer."""
    causes = entry["unanswered"] | ({"truncated": entry["cut_off"]} if entry["cut_off"] else {})
    return unanswered_in({"unanswered": causes})


def _notes(series: Sequence[Series]) -> Iterator[str]:
    entries = [entry for one in series for entry in one.entries.values()]
    yield _MEANING
    if any(entry["open"] for entry in entries):
        yield _OUTSIDE
    if any(entry["unanswered"] for entry in entries):
        yield _LEFT_OUT
    if any(entry["cut_off"] for entry in entries):
        yield _CUT_OFF
    if any(one.is_limited for one in series):
        yield LIMITED
    for run, label in {one.run: one.label for one in reversed(series)}.items():
        if (search := run.manifest.adaptive) and run.manifest.n < search.problems:
            yield f"{label} stopped at {run.manifest.n} of the {search.problems} problems that it was to ask."


def _curve_table(series: Series) -> Table:
    def cell(one: Mapping[str, Any] | None) -> Cell | None:
        if one is None:
            return None
        return Cell(one["accuracy"], "share", one["interval"], one["n"], one["correct"], unanswered_in(one))

    def cells(one: Mapping[str, Any] | None) -> list[Cell | None]:
        return [cell(one), Cell(one["fit"]) if one and one["fit"] is not None else None]

    found = {column: {one["level"]: one for one in entry["levels"]} for column, entry in series.entries.items()}
    levels = sorted(set[int]().union(*found.values()))
    rows = [TableRow(str(level), [c for own in found.values() for c in cells(own.get(level))]) for level in levels]
    columns = [name for column in found for name in (column, f"{column} fit")]
    caption = "Accuracy on the problems that were answered, and the fitted curve."
    return Table("The horizon's curves", "level", columns, rows, series.label, "horizon-curves", caption)


@dataclass(frozen=True)
class _Bars:
    """The chart in characters: a bar for each level, and a gap where none was answered."""

    series: Sequence[Series]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        entries = [entry for one in self.series for entry in one.entries.values()]
        levels = sorted({one["level"] for entry in entries for one in entry["levels"]})
        levels = list(range(levels[0], levels[-1] + 1)) if levels[-1] - levels[0] < _MOST_BARS else levels
        width, columns = max(2, *(len(str(level)) + 1 for level in levels)), columns_of(self.series)
        room = options.max_width - min(_WIDEST_LABEL, max(len(one.label) for one in self.series))
        across = len(columns) if room >= len(columns) * (width * len(levels) + 3) else 1
        if options.ascii_only or room < width * len(levels) + 3:
            return
        for start in range(0, len(columns), across):
            shown, chart = columns[start : start + across], Grid.grid(padding=(0, 3, 0, 0))
            chart.add_column(overflow="fold", max_width=_WIDEST_LABEL)
            chart.add_row("", *(Text(f"{column} accuracy", RUNG_COLORS.get(column[-2:], "")) for column in shown))
            for one in self.series:
                bars = (Text(_bars(one.entries.get(c), levels, width), RUNG_COLORS.get(c[-2:], "")) for c in shown)
                chart.add_row(Text(one.label), *bars)
            chart.add_row("level", *["".join(str(level).ljust(width) for level in levels)] * len(shown), style="dim")
            yield chart
            yield Text()


def _bars(entry: Mapping[str, Any] | None, levels: Sequence[int], width: int) -> str:
    answered = [one for one in entry["levels"] if one["n"]] if entry else []
    bars = {one["level"]: _BARS[round(one["accuracy"] * (len(_BARS) - 1))] for one in answered}
    return "".join(bars.get(level, " ") * (width - 1) + " " for level in levels)
