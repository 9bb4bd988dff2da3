"""What turning the problems gained over plain attempts: in a run's summary, and as a section of a report."""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from causalarc.errors import printable
from causalarc.evaluators.estimates import difference_of, interrupted, share_of
from causalarc.evaluators.metrics import Metrics
from causalarc.evaluators.records import Asked, ProblemResult
from causalarc.evaluators.runs import Run
from causalarc.grids.checks import Array
from causalarc.reports.captions import labels
from causalarc.reports.sections.section import Section
from causalarc.reports.tables import Cell, Table, TableRow, cell_of
from causalarc.solvers.augarc import SETTING, TURNS, wrapped_settings

_Side = tuple[Array, Array]  # what is right, and why any went unanswered


@dataclass(frozen=True)
class Turns:
    """For each problem of an AugARC run, whether its attempt at each turn was right."""

    metrics: Metrics
    right: dict[int, Array]

    @classmethod
    def of(cls, metrics: Metrics, records: Iterable[tuple[Asked, ProblemResult]]) -> "Turns":
        right = {degrees: array("b") for degrees in TURNS}
        for _, result in records:
            # By evidence and not by place: a turn may give no attempt, and programs are ranked by their fit.
            solved = [attempt.evidence.get("degrees") for attempt in result.attempts if attempt.verdict == "correct"]
            for degrees, column in right.items():
                column.append(degrees in solved)
        return cls(metrics, {degrees: np.array(column, bool) for degrees, column in right.items()})

    def summary(self, plain: Metrics | None = None) -> dict[str, Any]:
        """Against a plain run on the same problems, or else against the attempt that was not turned."""
        metrics, old = self.metrics, self.right[0] if plain is None else plain.right
        scored, columns = ~metrics.each(lambda row: row.apart, bool), metrics.each(lambda row: row.column, object)
        parts = {column: scored & (columns == column) for column in metrics.by_column()}
        _, first, tasks = np.unique(metrics.task[scored], return_index=True, return_inverse=True)
        sides = (old, (plain or metrics).causes), (metrics.right, metrics.causes)

        def gain(chosen: Array) -> dict[str, Any]:
            before, after = ((right[chosen], causes[chosen]) for right, causes in sides)
            return _gain(before, after, metrics.cluster[chosen])

        def by_task(right: Array, causes: Array) -> _Side:
            """A task that is not solved takes the cause of its last unanswered problem."""
            own, lacking = np.full(len(first), "", object), causes[scored] != ""
            own[tasks[lacking]] = causes[scored][lacking]
            return np.bincount(tasks, ~right[scored]) == 0, own

        return {
            "against": "first attempt" if plain is None else "plain run",
            "by_degrees": {
                str(d): share_of(right[scored], metrics.cluster[scored], metrics.causes[scored])
                for d, right in self.right.items()
            },
            "problems": gain(scored),
            "split": {name: gain(k) for name, k in parts.items() if k.any()},
            "tasks": _gain(by_task(*sides[0]), by_task(*sides[1]), metrics.cluster[scored][first]),
        }


def _gain(old: _Side, new: _Side, clusters: Array) -> dict[str, Any]:
    """`increase` is (new - old) / old, which has no value where nothing was right before."""
    (was, old_causes), (now, new_causes) = old, new
    known = ~(interrupted(old_causes) | interrupted(new_causes))
    before, after = int(was[known].sum()), int(now[known].sum())
    answered = (old_causes == "") & (new_causes == "")
    return {
        "old": share_of(was, clusters, old_causes),
        "new": share_of(now, clusters, new_causes),
        "increase": (after - before) / before if before and answered.any() else None,
        **difference_of(np.where(known, now.astype(int) - was, np.nan), clusters, answered),
    }


def augarc_summary(
    metrics: Metrics, records: Iterable[tuple[Asked, ProblemResult]], plain: Metrics | None = None
) -> dict[str, Any] | None:
    """None where every problem is reported apart."""
    if metrics.each(lambda row: row.apart, bool).all():
        return None
    return Turns.of(metrics, records).summary(plain)


def summary_keys(run: Run, _summary: dict[str, Any]) -> dict[str, Any]:
    return {"augarc": augarc_summary(run.metrics, run.records())} if SETTING in run.manifest.solver.settings else {}


_INCREASE = "Increase is (AugARC - plain) / plain, and is blank where plain is 0. The difference is paired, in points."


def section(runs: Sequence[Run]) -> Section | None:
    if not any(SETTING in run.manifest.solver.settings for run in runs):
        return None
    names, tables, turns, notes = dict(zip(runs, labels(runs), strict=True)), [], [], []
    for run in (run for run in runs if SETTING in run.manifest.solver.settings):
        plain = _plain_run(run, runs)
        if not (found := augarc_summary(run.metrics, run.records(), plain.metrics if plain else None)):
            continue
        split = found["split"] if len(found["split"]) > 1 else {}
        parts = {**split, "all problems": found["problems"], "whole tasks": found["tasks"]}
        old = f"plain, {run.manifest.attempts} attempts" if plain else "first attempt"
        rows = [TableRow(printable(name), _cells(scores)) for name, scores in parts.items()]
        tables.append(Table("Gain", "AugARC", [old, "AugARC", "increase, %", "difference"], rows, names[run]))
        turns.append(TableRow(names[run], [cell_of(scores) for scores in found["by_degrees"].values()]))
        notes.append(_against(run, plain, names))
        if (plain or run).summary["unfinished"]:
            notes.append(f"{names[plain or run]} has unfinished problems. Attempts that failed may inflate the gain.")
    by_turn = Table("Each attempt alone", "turned clockwise", [f"{degrees}°" for degrees in TURNS], turns)
    return Section("AugARC", [*tables, by_turn], [*notes, _INCREASE]) if tables else None


def _plain_run(run: Run, runs: Sequence[Run]) -> Run | None:
    """The same solver with the same settings and as many attempts, on the same problems."""
    ours = run.manifest
    for other in runs:
        theirs = other.manifest
        same = (other.digest, theirs.attempts) == (run.digest, ours.attempts)
        if (
            same
            and other is not run
            and wrapped_settings(theirs.solver.name, theirs.solver.settings) == ours.solver.settings
        ):
            return other
    return None


def _cells(scores: Mapping[str, Any]) -> list[Cell | None]:
    increase = None if scores["increase"] is None else Cell(scores["increase"], "difference")
    return [cell_of(scores["old"]), cell_of(scores["new"]), increase, cell_of(scores)]


def _against(run: Run, plain: Run | None, names: Mapping[Run, str]) -> str:
    if plain is None:
        return (
            f"{names[run]} is set against its own first attempt, so the gain includes that of trying "
            f"{run.manifest.attempts} times. To take that out, report it with a run of the same solver, settings "
            f"and problems, made with --attempts {run.manifest.attempts}."
        )
    return f"{names[run]} is set against {names[plain]}, with as many attempts."
