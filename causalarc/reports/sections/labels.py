"""Scores on ACRE and Bongard-LOGO as their papers give them, beside those of constant answers."""

from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import TypeAlias

from causalarc.errors import printable
from causalarc.evaluators.comparisons import grouped
from causalarc.evaluators.marks import Mark
from causalarc.evaluators.runs import Run
from causalarc.evaluators.statistics import share_interval
from causalarc.problems.forms import LIGHT, SIDE, LabelForm
from causalarc.reports.captions import labels
from causalarc.reports.sections.section import Section
from causalarc.reports.tables import Cell, Row, Table
from causalarc.tasks.labelled import QUERY_TYPES

_Right: TypeAlias = Callable[[Mark], bool]
_Named: TypeAlias = dict[str, list[Mark]]  # each run's marks, by its label
_Columns: TypeAlias = dict[str, Callable[[list[Mark]], list[list[Mark]]]]  # a unit is right if all its marks are


def section(runs: Sequence[Run]) -> Section | None:
    asked = {
        label: run for label, run in zip(labels(runs), runs, strict=True) if "classify" in run.summary["by_setting"]
    }
    if not asked:
        return None
    marks = {label: list(run.marks) for label, run in asked.items()}
    acre, logo = _answered_in(LIGHT, marks), _answered_in(SIDE, marks)
    tables = [*_acre_tables(acre), *([_logo_table(logo)] if logo else [])]
    return Section("Labels", tables, list(_notes(list(asked.values()), acre, logo)))


def _constant(form: LabelForm) -> list[str]:
    return [f"always {label}" for label in form.labels]


def _answered_in(form: LabelForm, named: _Named) -> _Named:
    shortcut = _constant(form)[0]
    return {label: kept for label, marks in named.items() if (kept := [m for m in marks if shortcut in m.shortcuts])}


def _values(named: _Named, key: Callable[[Mark], str]) -> list[str]:
    return sorted({key(mark) for marks in named.values() for mark in marks})


def _each(tag: str | None = None, value: str | None = None) -> Callable[[list[Mark]], list[list[Mark]]]:
    return lambda marks: [[mark] for mark in marks if tag is None or mark.labels.get(tag) == value]


def _problems(marks: list[Mark]) -> list[list[Mark]]:
    """The queries that were asked on the same demonstrations."""
    return list(grouped(marks, lambda mark: (mark.task, mark.id[len(mark.task) + 1 :].partition(":")[2])).values())


def _acre_tables(named: _Named) -> Iterator[Table]:
    def part(mark: Mark) -> str:
        return " ".join(["ACRE", *(mark.labels[tag] for tag in ("regime", "split") if tag in mark.labels)])

    columns: _Columns = {"queries": _each(), "problems": _problems} | {t: _each("query_type", t) for t in QUERY_TYPES}
    parts = {label: grouped(marks, part) for label, marks in named.items()}
    for title in _values(named, part):
        within = {label: own[title] for label, own in parts.items() if title in own}
        yield _table(title, within, columns, _constant(LIGHT))


def _logo_table(named: _Named) -> Table:
    splits = _values(named, lambda mark: mark.labels.get("split", ""))
    columns = {split: _each("split", split) for split in splits if split}
    columns |= {"all": _each()} if len(splits) > 1 or not columns else {}
    return _table("Bongard-LOGO", named, columns, _constant(SIDE)[:1])


def _table(title: str, named: _Named, columns: _Columns, constants: list[str]) -> Table:
    def row(label: str, marks: list[Mark], shortcut: str | None = None) -> Row:
        def right(mark: Mark) -> bool:
            return mark.shortcuts[shortcut] if shortcut else mark.attempts[:1] == ("correct",)

        return Row(label, [_cell(units(marks), right, not shortcut) for units in columns.values()], bool(shortcut))

    rows = [row(label, marks) for label, marks in named.items()]
    by_questions = {frozenset(mark.id for mark in marks): label for label, marks in named.items()}
    for label in by_questions.values():
        suffix = f", on the questions of {label}" * (len(by_questions) > 1)
        rows += [row(name + suffix, named[label], name) for name in constants]
    return Table(printable(title), printable(title), [printable(column) for column in columns], rows)


def _cell(units: list[list[Mark]], right: _Right, with_interval: bool) -> Cell | None:
    if not units:
        return None
    hits = [all(map(right, unit)) for unit in units]
    interval = share_interval(hits, [unit[0].cluster for unit in units]) if with_interval else None
    return Cell(fmean(hits), "share", interval, len(hits), sum(hits))


def _notes(runs: Sequence[Run], acre: _Named, logo: _Named) -> Iterator[str]:
    if acre:
        yield (
            "An ACRE problem is right if all its queries are. Its intervention queries count as L2, "
            "though the same trials settle both rungs, so there is no ceiling."
        )
    if acre and any(run.manifest.solver.name == "ideal" for run in runs):
        yield "On ACRE, ideal is handed no world: it applies the label rule to what the problem shows."
    for index in filter(None, _values(logo, lambda mark: mark.labels.get("held_out", ""))):
        yield f"In Bongard-LOGO, image {index} of each side is held out, and the two are asked about separately."
    if any(run.manifest.attempts > 1 for run in runs):
        yield (
            "Several attempts can name every label, so the tables of ACRE and Bongard-LOGO count the first alone. "
            "The others count any."
        )
