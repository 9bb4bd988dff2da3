"""The section on programs, with a row for each run that asked for some."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from causalarc.evaluators.runs import Run
from causalarc.questions.programs import OUTCOMES
from causalarc.reports.captions import labels
from causalarc.reports.sections.section import Section
from causalarc.reports.tables import Cell, Table, TableRow, cell_of

_SHARES = {
    "fits_demos": "fits the demos",
    "passes_test": "passes the test",
    "first_ranked": "right",
    "carries_over": "if right, carries over",
}


def section(runs: Sequence[Run]) -> Section | None:
    named = {label: run.summary for label, run in zip(labels(runs), runs, strict=True) if run.summary["programs"]}
    programs = {label: summary["programs"] for label, summary in named.items()}
    seen = [outcome for outcome in OUTCOMES if any(outcome in own["outcomes"] for own in programs.values())]
    shares = [TableRow(label, [cell_of(own[key]) for key in _SHARES]) for label, own in programs.items()]
    counts = [TableRow(a, [Cell(own["outcomes"].get(o, 0), "count") for o in seen]) for a, own in programs.items()]
    tables = [
        Table("Fit and carry-over", "first-ranked program", list(_SHARES.values()), shares),
        Table("What became of the programs", "programs", [o.replace("_", " ") for o in seen], counts, name="outcomes"),
    ]
    return Section("Programs", tables, list(_notes(list(named.values())))) if named else None


def _notes(summaries: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    programs = [summary["programs"] for summary in summaries]
    if any(own["with_fresh_units"] for own in programs):
        yield (
            "A program is right if it gives the test's output and those of 20 fresh units. It carries over if it "
            "also gives those of counterfactuals that keep the mechanism."
        )
    if any(summary["attempts"] > 1 for summary in summaries):
        yield "A problem counts as right if any of its programs is. They are ranked by their fit to the demos alone."
    if any(own["with_fresh_units"] < own["n"] for own in programs):
        yield "On a task that none of our worlds made, a program is graded on the task's tests alone."
