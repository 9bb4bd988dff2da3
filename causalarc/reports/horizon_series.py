"""The horizons of some runs, as the rows of a table or the lines of a chart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from causalarc.errors import printable
from causalarc.evaluators.horizon.summary import series_in
from causalarc.evaluators.runs import Run
from causalarc.reports.captions import labels
from causalarc.reports.tables import Cell, split_columns
from causalarc.solvers.limited import Limited

LIMITED = "limited-N is a reference solver, not a model: it reasons exactly, but gives up its search after N steps."


@dataclass(frozen=True)
class Series:
    """One run under one choice of options."""

    label: str
    run: Run
    entries: dict[str, dict[str, Any]] = field(default_factory=dict)  # from the summary, by rung

    @property
    def is_limited(self) -> bool:
        solver = self.run.manifest.solver
        return solver.access == Limited.access and Limited.named(solver.name) is not None


def series_of(runs: Sequence[Run]) -> list[Series]:
    found: dict[str, Series] = {}
    for label, run in zip(labels(runs), runs, strict=True):
        for column, horizon in (run.summary["horizon"] or {}).items():
            for entry in series_in(horizon):
                name = printable(", ".join([label, *(f"{key}={value}" for key, value in entry["where"].items())]))
                found.setdefault(name, Series(name, run)).entries[printable(column)] = entry
    return list(found.values())


def columns_of(series: Sequence[Series]) -> list[str]:
    return split_columns(one.entries for one in series)


@dataclass(frozen=True)
class LevelCell(Cell):
    """A horizon. An end that lies past the levels asked is shown as such."""

    bound: str | None = None
    open: Sequence[str] = ()

    @classmethod
    def of(cls, entry: Mapping[str, Any], remark: str = "") -> "LevelCell":
        level, interval, n = entry["level"], entry["interval"], entry.get("n")
        return cls(level, "number", interval, n, remark=remark, bound=entry["bound"], open=entry["open"])

    @property
    def text(self) -> str:
        if self.value is None:
            return "no horizon"
        return f"{self.bound} {self.value:g}" if self.bound else f"{self.value:.1f}"

    @property
    def span(self) -> str:
        if self.interval is None or (self.bound and self.interval[0] == self.interval[1] and len(self.open) == 1):
            return ""
        low, high = self.interval
        first = f"<{low:g}" if "below" in self.open else f"{low:.1f}"
        return f"[{first}, {f'>{high:g}' if 'above' in self.open else f'{high:.1f}'}]"
