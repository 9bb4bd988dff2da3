"""The details that kinds of question declare, such as a partial score or a rate of some error."""

from collections.abc import Mapping, Sequence
from typing import Any

from causalarc.errors import printable
from causalarc.evaluators.runs import Run
from causalarc.reports.captions import labels
from causalarc.reports.sections.section import Section
from causalarc.reports.tables import Cell, Table, TableRow

_NOTE = "Each detail is a mean over the n problems that it was measured on, none of which failed or was cut off."


def section(runs: Sequence[Run]) -> Section | None:
    named = {label: run.summary["details"] for label, run in zip(labels(runs), runs, strict=True)}
    columns = dict.fromkeys(column for details in named.values() for column in details)
    tables = [
        _table(column, {label: own[column] for label, own in named.items() if column in own}) for column in columns
    ]
    return Section("Details", tables, [_NOTE]) if tables else None


def _table(column: str, runs: Mapping[str, Mapping[str, Any]]) -> Table:
    titles = {name: printable(detail["title"]) for details in runs.values() for name, detail in details.items()}
    rows = [TableRow(label, [_cell(details.get(name)) for name in titles]) for label, details in runs.items()]
    return Table(f"Details of {printable(column)}", printable(column), list(titles.values()), rows)


def _cell(detail: Mapping[str, Any] | None) -> Cell | None:
    if detail is None:
        return None
    return Cell(detail["mean"], "share" if detail["interval"] else "number", detail["interval"], detail["n"])
