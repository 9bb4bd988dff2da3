"""What turning the problems gained over plain attempts."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from causalarc.evaluators.comparisons import answered_pairs
from causalarc.evaluators.metrics import Metrics
from causalarc.evaluators.records import Asked, Result
from causalarc.evaluators.statistics import difference_interval, share_interval
from causalarc.grids.checks import Array
from causalarc.solvers.augarc import TURNS


@dataclass(frozen=True)
class Turns:
    """For each problem of an AugARC run, whether its attempt at each turn was right."""

    metrics: Metrics
    right: dict[int, Array]

    @classmethod
    def of(cls, metrics: Metrics, records: Iterable[tuple[Asked, Result]]) -> "Turns":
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
        whole = [np.bincount(tasks, ~right[scored]) == 0 for right in (old, metrics.right)]
        baseline = plain or metrics

        def gain(chosen: Array) -> dict[str, Any]:
            found = _gain(old[chosen], metrics.right[chosen], metrics.cluster[chosen])
            found["old"] |= baseline.part(chosen).answers()
            found["new"] |= metrics.part(chosen).answers()
            return found | answered_pairs((baseline.answered & metrics.answered)[chosen])

        return {
            "against": "first attempt" if plain is None else "plain run",
            "by_degrees": {str(d): _share(right[scored], metrics.cluster[scored]) for d, right in self.right.items()},
            "problems": gain(scored),
            "split": {name: gain(k) for name, k in parts.items() if k.any()},
            "tasks": _gain(whole[0], whole[1], metrics.cluster[scored][first]),
        }


def _share(right: Array, clusters: Array) -> dict[str, Any]:
    n, correct = len(right), int(right.sum())
    return {"n": n, "correct": correct, "accuracy": correct / n, "interval": list(share_interval(right, clusters))}


def _gain(old: Array, new: Array, clusters: Array) -> dict[str, Any]:
    """`increase` is (new - old) / old, which has no value where nothing was right before."""
    before, after, changes = int(old.sum()), int(new.sum()), new.astype(int) - old
    return {
        "old": _share(old, clusters),
        "new": _share(new, clusters),
        "increase": (after - before) / before if before else None,
        "n": len(old),
        "difference": float(changes.mean()),
        "interval": list(difference_interval(changes, clusters)),
    }


def augarc_summary(
    metrics: Metrics, records: Iterable[tuple[Asked, Result]], plain: Metrics | None = None
) -> dict[str, Any] | None:
    """None where every problem is reported apart."""
    if metrics.each(lambda row: row.apart, bool).all():
        return None
    return Turns.of(metrics, records).summary(plain)
