"""Paired differences. Pairing takes the tasks' own difficulty out of a comparison."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import combinations
from statistics import fmean
from typing import Any

from causalarc.evaluators.marks import Mark
from causalarc.evaluators.statistics import difference_interval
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
    before, after = grouped(first, unit), grouped(second, unit)
    shared = [key for key in before if key in after]
    if not shared:
        return None
    gains = [fmean(m.right for m in after[key]) - fmean(m.right for m in before[key]) for key in shared]
    interval = difference_interval(gains, [before[key][0].cluster for key in shared])
    return {"n": len(shared), "difference": fmean(gains), "interval": list(interval)}


def between_rungs(marks: Sequence[Mark]) -> list[dict[str, Any]]:
    """Within a task and a choice of demos."""
    rungs = by_column(mark for mark in marks if mark.rung)
    pairs = {
        (a, b): paired(rungs[a], rungs[b], lambda m: (m.task, m.labels["demos"])) for a, b in combinations(rungs, 2)
    }
    return [{"from": a, "to": b, **scores} for (a, b), scores in pairs.items() if scores]


def between_demos(marks: Sequence[Mark]) -> list[dict[str, Any]]:
    """Within a task and a setting."""
    choices = grouped(marks, lambda mark: mark.labels["demos"])
    pairs = {(a, b): _with_split(choices[a], choices[b], _task_and_setting) for a, b in combinations(choices, 2)}
    return [{"from": a, "to": b, **scores} for (a, b), scores in pairs.items() if scores]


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
