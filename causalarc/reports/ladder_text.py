"""The ladder chart in characters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

from rich.console import Console, ConsoleOptions, RenderResult
from rich.table import Table
from rich.text import Text

from causalarc.evaluators.runs import Run
from causalarc.reports.captions import labels
from causalarc.reports.style import INTERVENED, RUNG_COLORS

_LEGEND = {"█": "right", "·": "wrong", "?": "never answered", "|": "ceiling"}
_WIDEST, _NARROWEST, _LONGEST_LABEL = 25, 8, 30


@dataclass(frozen=True)
class TextLadder:
    runs: Sequence[Run]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        names, splits = labels(self.runs), [(run.summary["total"] or {}).get("split", {}) for run in self.runs]
        columns = list(dict.fromkeys(column for split in splits for column in split))
        room = options.max_width - min(_LONGEST_LABEL, max(map(len, names)))
        width = min(_WIDEST, room // max(1, len(columns)) - 3)
        if not columns or width < _NARROWEST or options.ascii_only:
            return
        chart, bars = Table.grid(padding=(0, 2)), ""
        chart.add_column(overflow="fold", max_width=_LONGEST_LABEL)
        chart.add_row("", *(Text(column, RUNG_COLORS.get(column[-2:], "")) for column in columns))
        for name, split in zip(names, splits, strict=True):
            row = [_bar(split[c], width, RUNG_COLORS.get(c[-2:], "")) if c in split else Text() for c in columns]
            bars += "".join(bar.plain for bar in row)
            chart.add_row(Text(name), *row)
        yield chart
        yield Text("  ".join(f"{sign} {meaning}" for sign, meaning in _LEGEND.items() if sign in bars) + "\n", "dim")


def _bar(scores: Mapping[str, Any], width: int, color: str) -> Text:
    """Even one problem that was never answered takes a character."""
    lacking = ceil(width * (scores["n"] - scores["answered"]) / scores["n"])
    right = min(round(width * scores["correct"] / scores["n"]), width - lacking)
    bar = Text.assemble(("█" * right, color), ("·" * (width - right - lacking), "dim"), ("?" * lacking, "yellow"))
    if "ceiling" not in scores:
        return bar
    place = round(width * scores["ceiling"])
    return Text.assemble(bar[:place], ("|", f"bold {INTERVENED}"), bar[place:])
