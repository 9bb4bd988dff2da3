"""Tables about programs, with a row for each run that asked for some."""

from collections.abc import Sequence
from typing import Any

from causalarc.evaluators.program_summary import OUTCOMES
from causalarc.evaluators.runs import Run
from causalarc.reports.captions import labels
from causalarc.reports.tables import Cell, Table, TableRow, cell_of

_SHARES = {
    "fits_demos": "fits the demos",
    "passes_test": "passes the test",
    "first_ranked": "right",
    "carries_over": "if right, carries over",
}


def _named(runs: Sequence[Run]) -> list[tuple[str, dict[str, Any]]]:
    named = [(label, run.summary["programs"]) for label, run in zip(labels(runs), runs, strict=True)]
    return [(label, programs) for label, programs in named if programs]


def shares(runs: Sequence[Run]) -> Table:
    rows = [TableRow(label, [cell_of(programs[key]) for key in _SHARES]) for label, programs in _named(runs)]
    return Table("Fit and carry-over", "first-ranked program", list(_SHARES.values()), rows)


def outcomes(runs: Sequence[Run]) -> Table:
    named = _named(runs)
    seen = [outcome for outcome in OUTCOMES if any(outcome in programs["outcomes"] for _, programs in named)]
    rows = [TableRow(label, [Cell(programs["outcomes"].get(o, 0), "count") for o in seen]) for label, programs in named]
    return Table("What became of the programs", "programs", [outcome.replace("_", " ") for outcome in seen], rows)
