"""The sentence that a report opens with for each run, and the tests behind it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from causalarc.evaluators.conclusion import BEATS, LEVEL, MARGIN, NO_BETTER
from causalarc.evaluators.runs import Run
from causalarc.problems.problem import RUNGS
from causalarc.reports import captions
from causalarc.reports.sections.section import Section
from causalarc.reports.tables import Cell, Table, TableRow, cell_of, unanswered_in

_CAPTION = "Certified problems against their ceilings, or at L1 against the best shortcut."
_METHOD = (
    f"Each p-value is one-sided, allows for questions that share a task or a rule, and is corrected across rungs by "
    f'Holm\'s method. "{BEATS.capitalize()}" means p is at most {LEVEL}. "{NO_BETTER.capitalize()}" means that a score '
    f"{100 * MARGIN:.0f} points above the bar is ruled out, even if all that was never answered had been right."
)


def section(runs: Sequence[Run]) -> Section:
    findings = [
        (name, run.summary["conclusion"]["text"]) for name, run in zip(captions.labels(runs), runs, strict=True)
    ]
    return Section("Conclusion", notes=list(filter(None, [captions.solvers_in_words(runs)])), findings=findings)


def evidence(runs: Sequence[Run]) -> Section:
    tested = {name: run.summary["conclusion"]["rungs"] for name, run in zip(captions.labels(runs), runs, strict=True)}
    columns: list[str] = [rung for rung in RUNGS if any(rung in rungs for rungs in tested.values())]
    rows = [TableRow(name, [_cell(rungs.get(rung)) for rung in columns]) for name, rungs in tested.items() if rungs]
    table = Table("Tests behind the conclusion", "solver", columns, rows, name="tests", caption=_CAPTION)
    return Section(table.title, [table], [_METHOD], shown="folded", name=table.name)


def _cell(found: Mapping[str, Any] | None) -> Cell | None:
    if found is None:
        return None
    remark = ", ".join(filter(None, [f"bar {Cell(found['bar']).text}", found["finding"], unanswered_in(found)]))
    cell = cell_of(found)
    return cell and replace(cell, remark=remark, p=found["p"] if found["answered"] else None)
