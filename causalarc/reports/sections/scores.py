"""The sections whose tables have a row for each run."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import Any

from causalarc.evaluators.comparisons import between_runs
from causalarc.evaluators.runs import Run
from causalarc.reports import captions
from causalarc.reports.captions import VERDICTS, labels
from causalarc.reports.ladder_text import TextLadder
from causalarc.reports.sections.section import Figure, Section, Shown
from causalarc.reports.tables import Cell, Table, TableRow, cell_of, reference_rows, split_table

_ALL_PAIRS_UP_TO = 4
_EFFORTS = ("default", "none", "minimal", "low", "medium", "high", "xhigh", "max")
_ACCURACY = "The share of problems answered rightly, with 95% intervals."
_ADAPTIVE = (
    "A run of `causalarc horizon` asks where its solver is right half the time, so its accuracy ranks neither rungs "
    "nor runs. Compare horizons, which need no common tasks."
)
_P_VALUES = "Each p-value is two-sided, and is not corrected for the others in the table."
_ASIDES = (
    "A whole task is right if all its problems are. Changed cells are those where the right answer to an L3 question "
    "differs from the factual output."
)


def accuracy(runs: Sequence[Run]) -> Section:
    """The ladder chart and the main table."""

    def draw(suffix: str, narrow: bool = False) -> bytes:
        from causalarc.reports.ladder_chart import ladder_chart  # matplotlib is slow to import

        return ladder_chart(runs, suffix, narrow)

    chart = Figure("The ladder chart", draw, "ladder", partial(draw, narrow=True), TextLadder(runs))
    adaptive = [run for run in runs if run.manifest.adaptive]
    notes = [_ADAPTIVE] * bool(adaptive) + captions.notes(runs)
    shown: Shown = "folded" if len(adaptive) == len(runs) else "always"
    return Section("Accuracy per rung", [overview(runs)], notes, [chart], shown, name="accuracy")


def sections(runs: Sequence[Run]) -> Iterator[Section]:
    few, apart = len(runs) == 2, any(run.summary["apart"] for run in runs)
    yield Section("By reasoning effort", [efforts(runs)], name="by-effort")
    yield Section("Between runs", [differences(runs)], [_P_VALUES], shown="always" if few else "folded")
    yield Section("Between rungs", [rung_differences(runs)], [_P_VALUES], shown="folded")
    yield Section("Other scores", [asides(runs)], [_ASIDES], shown="always" if apart else "folded")
    yield Section("What became of the problems", [verdicts(runs)], shown="folded", name="verdicts")
    yield Section("Tokens and cost", [costs(runs)], shown="folded", name="cost")


def _named(runs: Sequence[Run]) -> list[tuple[str, dict[str, Any]]]:
    return [(label, run.summary) for label, run in zip(labels(runs), runs, strict=True)]


def overview(runs: Sequence[Run]) -> Table:
    """Under the runs come the ceiling and the best shortcut: once, or for each run if they differ."""
    totals = [(label, summary["total"]) for label, summary in _named(runs) if summary["total"]]
    table = split_table("Accuracy per rung", "solver", totals, name="accuracy", caption=_ACCURACY)
    references = [reference_rows(total["split"], table.columns) for _, total in totals]
    if any(rows != references[0] for rows in references):
        references = [reference_rows(total["split"], table.columns, f" for {label}") for label, total in totals]
        table.rows.extend(row for rows in references for row in rows)
    elif references:
        table.rows.extend(references[0])
    return table


def asides(runs: Sequence[Run]) -> Table:
    """Scores that are not those of a rung."""
    columns = {"changed_cells": "L3, changed cells only", "apart": "L3 with no effect, apart"}
    named = _named(runs)
    keys = [key for key in columns if any(summary[key] for _, summary in named)]
    rows = [
        TableRow(label, [*(cell_of(summary[key]) for key in keys), cell_of(summary["tasks"])])
        for label, summary in named
    ]
    return Table("Other scores", "solver", [*(columns[key] for key in keys), "whole tasks"], rows)


def run_differences(runs: Sequence[Run]) -> list[dict[str, Any]]:
    """Among runs on the same tasks: every pair if they are few, else each against the first."""
    sets: dict[str, list[tuple[str, Run]]] = {}
    for label, run in zip(labels(runs), runs, strict=True):
        sets.setdefault(run.manifest.fingerprint, []).append((label, run))
    found = []
    for named in sets.values():
        pairs = combinations(named, 2) if len(named) <= _ALL_PAIRS_UP_TO else [(named[0], run) for run in named[1:]]
        for (first, before), (second, after) in pairs:
            if scores := between_runs(before.metrics, after.metrics):
                found.append({"from": first, "to": second, **scores})
    return found


def differences(runs: Sequence[Run]) -> Table:
    rows = [(f"{pair['to']} minus {pair['from']}", pair) for pair in run_differences(runs)]
    return split_table("Paired differences between runs, in points", "runs", rows, name="between-runs")


def rung_differences(runs: Sequence[Run]) -> Table:
    named = {
        label: {f"{pair['to']} minus {pair['from']}": pair for pair in summary["differences"]["rungs"]}
        for label, summary in _named(runs)
    }
    columns = list(dict.fromkeys(column for pairs in named.values() for column in pairs))
    rows = [TableRow(label, [cell_of(pairs.get(c)) for c in columns]) for label, pairs in named.items() if pairs]
    return Table("Between rungs", "solver", columns, rows, caption="Differences in points, paired within each task.")


def efforts(runs: Sequence[Run]) -> Table:
    def effort(summary: dict[str, Any]) -> str:
        return str(summary["settings"].get("reasoning_effort", "default"))

    models = {run.summary["solver"] for run in runs if effort(run.summary) != "default"}
    named = [(label, summary) for label, summary in _named(runs) if summary["solver"] in models and summary["total"]]
    named.sort(key=lambda row: (row[1]["solver"], (*_EFFORTS, effort(row[1])).index(effort(row[1]))))
    rows = [(label + ", default" * (effort(summary) == "default"), summary["total"]) for label, summary in named]
    return split_table("By reasoning effort", "model, effort", rows if len(rows) > 1 else [], name="by-effort")


def verdicts(runs: Sequence[Run]) -> Table:
    rows = [
        TableRow(label, [Cell(summary["verdicts"].get(name, 0), "count") for name in VERDICTS])
        for label, summary in _named(runs)
    ]
    return Table("What became of the problems", "solver", list(VERDICTS), rows, name="verdicts")


def costs(runs: Sequence[Run]) -> Table:
    keys = ("calls", "input_tokens", "output_tokens", "reasoning_tokens")

    def cells(summary: dict[str, Any]) -> list[Cell | None]:
        counts = [Cell(summary["usage"][key], "count") if key in summary["usage"] else None for key in keys]
        reused = Cell(summary["reused"], "count") if any(counts) else None
        return [*counts, reused, None if summary["cost"] is None else Cell(summary["cost"], "money")]

    rows = [TableRow(label, cells(summary)) for label, summary in _named(runs)]
    columns = [*(key.replace("_", " ") for key in keys), "reused replies", "cost"]
    return Table("Tokens and cost", "solver", columns, [row for row in rows if any(row.cells)], name="cost")
