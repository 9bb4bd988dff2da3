"""Scores on ACRE and Bongard-LOGO as their papers give them, beside those of constant answers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from causalarc.errors import printable
from causalarc.evaluators.metrics import Metrics
from causalarc.evaluators.rows import ResultRow
from causalarc.evaluators.runs import Run
from causalarc.problems.forms import LIGHT, SIDE, LabelForm
from causalarc.reports.captions import labels
from causalarc.reports.sections.section import Section
from causalarc.reports.tables import Cell, Table, TableRow, cell_of
from causalarc.tasks.labelled import QUERY_TYPES

_Named: TypeAlias = dict[str, Metrics]  # by the run's label


@dataclass(frozen=True)
class _Selection:
    """The queries of one column: those with this value of a tag, or all."""

    tag: str = ""
    value: str | None = None
    together: bool = False  # those that were asked on the same demonstrations count as one

    def cell(self, metrics: Metrics, shortcut: str | None) -> Cell | None:
        if not (chosen := metrics.where(lambda row: row.labels.get(self.tag) == self.value)):
            return None
        units = chosen.within_tasks(lambda row: row.context) if self.together else chosen.id
        if shortcut is None:
            return cell_of(chosen.share_of_units(lambda row: row.attempts[:1] == ("correct",), units))
        scores = chosen.share_of_units(lambda row: row.shortcuts[shortcut], units)
        return Cell(scores["correct"] / scores["n"], n=scores["n"], correct=scores["correct"])


def section(runs: Sequence[Run]) -> Section | None:
    asked = {
        label: run for label, run in zip(labels(runs), runs, strict=True) if "classify" in run.summary["by_setting"]
    }
    if not asked:
        return None
    acre, logo = _answered_in(LIGHT, asked), _answered_in(SIDE, asked)
    tables = [*_acre_tables(acre), *([_logo_table(logo)] if logo else [])]
    return Section("Labels", tables, list(_notes(list(asked.values()), acre, logo)))


def _constant(form: LabelForm) -> list[str]:
    return [f"always {label}" for label in form.labels]


def _answered_in(form: LabelForm, runs: dict[str, Run]) -> _Named:
    shortcut = _constant(form)[0]
    return {
        label: kept for label, run in runs.items() if (kept := run.metrics.where(lambda row: shortcut in row.shortcuts))
    }


def _values(named: _Named, key: Callable[[ResultRow], str]) -> list[str]:
    return sorted({key(row) for metrics in named.values() for row, _ in metrics.counted()})


def _acre_tables(named: _Named) -> Iterator[Table]:
    def part(row: ResultRow) -> str:
        return " ".join(["ACRE", *(row.labels[tag] for tag in ("regime", "split") if tag in row.labels)])

    columns = {"queries": _Selection(), "problems": _Selection(together=True)}
    columns |= {name: _Selection("query_type", name) for name in QUERY_TYPES}
    parts = {label: metrics.grouped(part) for label, metrics in named.items()}
    for title in _values(named, part):
        within = {label: own[title] for label, own in parts.items() if title in own}
        yield _table(title, within, columns, _constant(LIGHT))


def _logo_table(named: _Named) -> Table:
    splits = _values(named, lambda row: row.labels.get("split", ""))
    columns = {split: _Selection("split", split) for split in splits if split}
    columns |= {"all": _Selection()} if len(splits) > 1 or not columns else {}
    return _table("Bongard-LOGO", named, columns, _constant(SIDE)[:1])


def _table(title: str, named: _Named, columns: dict[str, _Selection], constants: list[str]) -> Table:
    def row(label: str, metrics: Metrics, shortcut: str | None = None) -> TableRow:
        return TableRow(label, [column.cell(metrics, shortcut) for column in columns.values()], bool(shortcut))

    rows = [row(label, metrics) for label, metrics in named.items()]
    by_questions = {metrics.id.tobytes(): label for label, metrics in named.items()}
    for label in by_questions.values():
        suffix = f", on the questions of {label}" * (len(by_questions) > 1)
        rows += [row(name + suffix, named[label], name) for name in constants]
    return Table(printable(title), printable(title), [printable(column) for column in columns], rows)


def _notes(runs: Sequence[Run], acre: _Named, logo: _Named) -> Iterator[str]:
    if acre:
        yield (
            "An ACRE problem is right if all its queries are. Its intervention queries count as L2, "
            "though the same trials settle both rungs, so there is no ceiling."
        )
    if acre and any(run.manifest.solver.name == "ideal" for run in runs):
        yield "On ACRE, ideal is handed no world: it applies the label rule to what the problem shows."
    for index in filter(None, _values(logo, lambda row: row.labels.get("held_out", ""))):
        yield f"In Bongard-LOGO, image {index} of each side is held out, and the two are asked about separately."
    if any(run.manifest.attempts > 1 for run in runs):
        yield (
            "Several attempts can name every label, so the tables of ACRE and Bongard-LOGO count the first alone. "
            "The others count any."
        )
