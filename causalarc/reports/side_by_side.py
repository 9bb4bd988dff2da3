"""Tables with a row for each run."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

from causalarc.evaluators.comparisons import between_runs
from causalarc.evaluators.runs import Run
from causalarc.reports import program_tables
from causalarc.reports.captions import VERDICTS, labels
from causalarc.reports.tables import Cell, Table, TableRow, cell_of, reference_rows, split_table

_ALL_PAIRS_UP_TO = 4
_EFFORTS = ("default", "none", "minimal", "low", "medium", "high", "xhigh", "max")


def _named(runs: Sequence[Run]) -> list[tuple[str, dict[str, Any]]]:
    return [(label, run.summary) for label, run in zip(labels(runs), runs, strict=True)]


def overview(runs: Sequence[Run]) -> Table:
    """Under the runs come the ceiling and the best shortcut: once, or for each run if they differ."""
    totals = [(label, summary["total"]) for label, summary in _named(runs) if summary["total"]]
    table = split_table("Accuracy per rung", "solver", totals)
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
    return split_table("Paired differences between runs, in points", "runs", rows)


def efforts(runs: Sequence[Run]) -> Table:
    def effort(summary: dict[str, Any]) -> str:
        return str(summary["settings"].get("reasoning_effort", "default"))

    models = {run.summary["solver"] for run in runs if effort(run.summary) != "default"}
    named = [(label, summary) for label, summary in _named(runs) if summary["solver"] in models and summary["total"]]
    named.sort(key=lambda row: (row[1]["solver"], (*_EFFORTS, effort(row[1])).index(effort(row[1]))))
    rows = [(label + ", default" * (effort(summary) == "default"), summary["total"]) for label, summary in named]
    return split_table("By reasoning effort", "model, effort", rows if len(rows) > 1 else [])


def verdicts(runs: Sequence[Run]) -> Table:
    rows = [
        TableRow(label, [Cell(summary["verdicts"].get(name, 0), "count") for name in VERDICTS])
        for label, summary in _named(runs)
    ]
    return Table("What became of the problems", "solver", list(VERDICTS), rows)


def costs(runs: Sequence[Run]) -> Table:
    keys = ("calls", "input_tokens", "output_tokens", "reasoning_tokens")

    def cells(summary: dict[str, Any]) -> list[Cell | None]:
        counts = [Cell(summary["usage"][key], "count") if key in summary["usage"] else None for key in keys]
        reused = Cell(summary["reused"], "count") if any(counts) else None
        return [*counts, reused, None if summary["cost"] is None else Cell(summary["cost"], "money")]

    rows = [TableRow(label, cells(summary)) for label, summary in _named(runs)]
    columns = [*(key.replace("_", " ") for key in keys), "reused replies", "cost"]
    return Table("Tokens and cost", "solver", columns, [row for row in rows if any(row.cells)])


def shared_tables(runs: Sequence[Run]) -> list[Table]:
    """All but the overview."""
    makers = efforts, differences, program_tables.shares, program_tables.outcomes, asides, verdicts, costs
    return [table for make in makers if (table := make(runs)).rows]
