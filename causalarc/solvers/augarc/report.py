"""The section on what AugARC's turns gained."""

from collections.abc import Mapping, Sequence
from typing import Any

from causalarc.errors import printable
from causalarc.evaluators.runs import Run
from causalarc.reports.captions import labels
from causalarc.reports.sections.section import Section
from causalarc.reports.tables import Cell, Table, TableRow, cell_of
from causalarc.solvers.augarc import SETTING, TURNS, wrapped_settings
from causalarc.solvers.augarc.summary import augarc_summary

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
            notes.append(
                f"{names[plain or run]} has unfinished problems. They count as wrong, which may inflate the gain."
            )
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
    increase = (
        None if scores["increase"] is None or scores.get("answered") == 0 else Cell(scores["increase"], "difference")
    )
    return [cell_of(scores["old"]), cell_of(scores["new"]), increase, cell_of(scores)]


def _against(run: Run, plain: Run | None, names: Mapping[Run, str]) -> str:
    if plain is None:
        return (
            f"{names[run]} is set against its own first attempt, so the gain includes that of trying "
            f"{run.manifest.attempts} times. To take that out, report it with a run of the same solver, settings "
            f"and problems, made with --attempts {run.manifest.attempts}."
        )
    return f"{names[run]} is set against {names[plain]}, with as many attempts."
