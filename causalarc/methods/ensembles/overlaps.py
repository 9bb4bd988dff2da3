"""The overlap and gain matrices, of an ensemble's members or of several runs on the same problems."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from causalarc.errors import printable
from causalarc.evaluators.runs import Run
from causalarc.methods.ensembles.summary import overlap_and_gain, whole_tasks
from causalarc.reports.captions import labels
from causalarc.reports.sections.section import Figure, Section
from causalarc.reports.tables import Cell, Table, TableRow, unanswered_in

NOTE = (
    "Overlap is what two solvers both solve, as a share of the smaller of their scores. "
    "Gain is what the column's solver would add to the row's."
)
_MOST_IN_A_TERMINAL = 4


def run_overlaps(runs: Sequence[Run]) -> list[dict[str, Any]]:
    """The matrices of each set of two or more runs on the same problems."""
    sets: dict[tuple[str, int], list[tuple[str, Run]]] = {}
    for label, run in zip(labels(runs), runs, strict=True) if len(runs) > 1 else ():
        problems = hash(run.metrics.id.tobytes())
        sets.setdefault((run.manifest.fingerprint, problems), []).append((label, run))
    return [_matrices(named) for named in sets.values() if len(named) > 1]


def _matrices(named: Sequence[tuple[str, Run]]) -> dict[str, Any]:
    by_task = bool(named[0][1].summary["arc_rules"])
    solved = [whole_tasks(run.metrics.right, run.metrics.task) if by_task else run.metrics.right for _, run in named]
    matrices = overlap_and_gain([label for label, _ in named], solved, "tasks" if by_task else "problems")
    return matrices | {"unanswered": {label: run.summary["unanswered"] for label, run in named}}


def section(runs: Sequence[Run]) -> Section | None:
    sets = run_overlaps(runs)
    if not sets:
        return None
    unions = [
        f"Between them, {len(one['names'])} runs solve {one['union']} of {one['n']} {one['unit']}." for one in sets
    ]
    # Where questions have a ceiling, lucky guesses alone make a gain.
    guessable = any("ceiling" in scores for run in runs for scores in run.summary["by_rung"].values())
    tells = not guessable and any(one["union"] > max(one["solved"]) for one in sets)
    return Section(
        "Overlap and gain",
        [table for one in sets for table in tables(one)],
        [" ".join([NOTE, *unions])],
        [figure for one in sets for figure in figures(one)],
        "on request" if not tells else "always" if len(runs) <= _MOST_IN_A_TERMINAL else "folded",
    )


def tables(matrices: Mapping[str, Any], run: str = "") -> list[Table]:
    """The columns are the rows' numbers, since names may be long."""
    numbers = [f"({number})" for number in range(1, len(matrices["names"]) + 1)]
    names = [f"{number} {printable(name)}" for number, name in zip(numbers, matrices["names"], strict=True)]
    overlaps, gains = [], []
    for row, name in enumerate(names):
        shares, added = enumerate(matrices["overlap"][row]), enumerate(matrices["gain"][row])
        overlaps.append(TableRow(name, [None if k == row or share is None else Cell(share) for k, share in shares]))
        counts = [None if k == row else Cell(count, "count") for k, count in added]
        remark = unanswered_in({"unanswered": matrices.get("unanswered", {}).get(matrices["names"][row], {})})
        gains.append(TableRow(name, [Cell(matrices["solved"][row], "count", remark=remark), *counts]))
    unit = matrices["unit"]
    return [
        Table(f"Overlap, in {unit}", "overlap with", numbers, overlaps, run, "overlap"),
        Table(f"Gain, in {unit}", f"{unit} gained", ["solved", *(f"from {n}" for n in numbers)], gains, run, "gain"),
    ]


def figures(matrices: Mapping[str, Any], about: str = "") -> list[Figure]:
    captions = {"overlap": "The share that both solve", "gain": f"The {matrices['unit']} that a column adds to a row"}
    return [
        Figure(f"{text}{about}", partial(_heat_map, matrices, kind), f"{kind}-map") for kind, text in captions.items()
    ]


def _heat_map(matrices: Mapping[str, Any], kind: str, suffix: str) -> bytes:
    from causalarc.methods.ensembles.heat_maps import heat_map  # matplotlib is slow to import

    return heat_map(matrices, kind, suffix)
