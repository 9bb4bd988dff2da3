"""Paired differences. Pairing takes the tasks' own difficulty out of a comparison."""

from itertools import combinations
from typing import Any

import numpy as np

from causalarc.evaluators.estimates import difference_of, interrupted
from causalarc.evaluators.metrics import Metrics
from causalarc.grids.checks import Array


def _paired(first: Metrics, second: Metrics, label: str | None) -> dict[str, Any] | None:
    """The second's accuracy less the first's, over the units that both have.

    A unit is a task's problems that agree in `label`; without one, it is a problem.
    """

    def units(side: Metrics) -> Array:
        return side.within_tasks(lambda row: row.labels[label]) if label else side.id

    before, after = units(first), units(second)
    shared, places, _ = np.intersect1d(before, after, return_indices=True)
    if not len(shared):
        return None

    def means(side: Metrics, unit: Array) -> tuple[Array, Array]:
        """Each unit's accuracy where it was not interrupted, and its share that was answered."""
        names, members = np.unique(unit, return_inverse=True)
        order = names.searchsorted(shared)
        right, known, answered = (
            np.bincount(members, each)[order] for each in (side.right, ~interrupted(side.causes), side.answered)
        )
        return right / np.where(known, known, np.nan), answered / np.bincount(members)[order]

    (old, had), (new, has) = means(first, before), means(second, after)
    return difference_of(new - old, first.cluster[places], np.minimum(had, has))


def _with_split(first: Metrics, second: Metrics, label: str | None) -> dict[str, Any] | None:
    total, own, others = _paired(first, second, label), first.by_column(), second.by_column()
    split = {column: _paired(own[column], others[column], label) for column in own if column in others}
    return total and total | {"split": {column: scores for column, scores in split.items() if scores}}


def between_rungs(metrics: Metrics) -> list[dict[str, Any]]:
    """Within a task and a choice of demos, and only between the rungs of one ladder."""
    rungs = metrics.where(lambda row: row.rung).by_column()
    alike = [(a, b) for a, b in combinations(rungs, 2) if a.split()[:-1] == b.split()[:-1]]
    pairs = {(a, b): _paired(rungs[a], rungs[b], "demos") for a, b in alike}
    return [{"from": a, "to": b, **scores} for (a, b), scores in pairs.items() if scores]


def between_demos(metrics: Metrics) -> list[dict[str, Any]]:
    """Within a task and a setting."""
    choices = metrics.grouped(lambda row: row.labels["demos"])
    pairs = {(a, b): _with_split(choices[a], choices[b], "setting") for a, b in combinations(choices, 2)}
    return [{"from": a, "to": b, **scores} for (a, b), scores in pairs.items() if scores]


def between_runs(first: Metrics, second: Metrics) -> dict[str, Any] | None:
    """Of runs on the same tasks: problem by problem; or by task and setting, if they show different demos."""
    first, second = (side.where(lambda row: not row.apart) for side in (first, second))
    return _with_split(first, second, None) or _with_split(first, second, "setting")
