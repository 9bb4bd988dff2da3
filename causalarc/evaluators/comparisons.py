"""Paired differences. Pairing takes the tasks' own difficulty out of a comparison."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import combinations
from statistics import fmean
from typing import Any

import numpy as np

from causalarc.evaluators.marks import Mark
from causalarc.evaluators.statistics import difference_interval, numbered
from causalarc.evaluators.tally import Tally
from causalarc.grids.checks import Array
from causalarc.problems.problem import RUNGS


def grouped(marks: Iterable[Mark], key: Callable[[Mark], Any]) -> dict[Any, list[Mark]]:
    """Marks whose key is None are left out."""
    groups = defaultdict(list)
    for mark in marks:
        if (label := key(mark)) is not None:
            groups[label].append(mark)
    return dict(groups)


def by_column(marks: Iterable[Mark]) -> dict[str, list[Mark]]:
    """The rungs in their order, then the settings that have none."""
    groups = grouped(marks, lambda mark: mark.column)
    return {column: groups[column] for column in (*RUNGS, *groups) if column in groups}


def paired(first: Iterable[Mark], second: Iterable[Mark], unit: Callable[[Mark], Hashable]) -> dict[str, Any] | None:
    """The second's accuracy less the first's, over the units that both have."""
    before, after = list(first), list(second)
    units = np.split(numbered([unit(mark) for mark in (*before, *after)]), [len(before)])
    right = [np.array([mark.right for mark in marks]) for marks in (before, after)]
    return _difference(units, right, numbered([mark.cluster for mark in before]))


def _paired_in_tasks(first: Tally, second: Tally, label: str) -> dict[str, Any] | None:
    """A unit is a task's problems that agree in this label."""
    codes: dict[str, int] = {}
    within = [side.each(lambda mark: codes.setdefault(mark.labels[label], len(codes)), int) for side in (first, second)]
    units = [side.task.astype(int) * len(codes) + code for side, code in zip((first, second), within, strict=True)]
    return _difference(units, [first.right, second.right], first.cluster)


def _difference(units: Sequence[Array], right: Sequence[Array], clusters: Array) -> dict[str, Any] | None:
    """`units` and `right` hold an array for each side; `clusters` are those of the first side."""
    shared, places, _ = np.intersect1d(units[0], units[1], return_indices=True)
    if not len(shared):
        return None

    def shares(unit: Array, scores: Array) -> Array:
        names, members = np.unique(unit, return_inverse=True)
        return (np.bincount(members, scores) / np.bincount(members))[names.searchsorted(shared)]

    gains = shares(units[1], right[1]) - shares(units[0], right[0])
    interval = difference_interval(gains, clusters[places])
    return {"n": len(shared), "difference": fmean(gains), "interval": list(interval)}


def between_rungs(marks: Tally | Sequence[Mark]) -> list[dict[str, Any]]:
    """Within a task and a choice of demos."""
    rungs = Tally.of(marks).where(lambda mark: mark.rung).by_column()
    pairs = {(a, b): _paired_in_tasks(rungs[a], rungs[b], "demos") for a, b in combinations(rungs, 2)}
    return [{"from": a, "to": b, **scores} for (a, b), scores in pairs.items() if scores]


def between_demos(marks: Tally | Sequence[Mark]) -> list[dict[str, Any]]:
    """Within a task and a setting."""
    choices, found = Tally.of(marks).grouped(lambda mark: mark.labels["demos"]), []
    for a, b in combinations(choices, 2):
        if total := _paired_in_tasks(choices[a], choices[b], "setting"):
            own, others = choices[a].by_column(), choices[b].by_column()
            split = {name: _paired_in_tasks(own[name], others[name], "setting") for name in own if name in others}
            found.append({"from": a, "to": b, **total, "split": {name: part for name, part in split.items() if part}})
    return found


def between_runs(first: Sequence[Mark], second: Sequence[Mark]) -> dict[str, Any] | None:
    """Of runs on the same tasks: problem by problem; or by task and setting, if they show different demos."""
    first, second = ([mark for mark in marks if not mark.apart] for marks in (first, second))
    return _with_split(first, second, lambda mark: mark.id) or _with_split(first, second, _task_and_setting)


def _task_and_setting(mark: Mark) -> Hashable:
    return mark.task, mark.labels["setting"]


def _with_split(first: list[Mark], second: list[Mark], unit: Callable[[Mark], Hashable]) -> dict[str, Any] | None:
    total, others = paired(first, second, unit), by_column(second)
    split = {column: paired(marks, others.get(column, ()), unit) for column, marks in by_column(first).items()}
    return total and total | {"split": {column: scores for column, scores in split.items() if scores}}
