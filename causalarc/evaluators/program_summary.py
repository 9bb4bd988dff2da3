"""What became of a run's programs."""

from collections.abc import Callable
from typing import Any

from causalarc.evaluators.metrics import Metrics
from causalarc.evaluators.records import Verdict
from causalarc.evaluators.rows import ResultRow
from causalarc.sandbox.results import FailureKind

_WITHOUT_A_RUN: tuple[Verdict, ...] = ("truncated", "refused", "missing", "error")
OUTCOMES = ("right", "wrong", *map(str, FailureKind), *_WITHOUT_A_RUN)


def summarise_programs(metrics: Metrics) -> dict[str, Any] | None:
    """Each share but the outcomes is about the program that the demos rank first: the one that a user would keep."""
    asked = metrics.where(lambda row: row.program)
    if not asked:
        return None
    outcomes = asked.count(lambda row: [row.program and row.program.outcome])
    carried = asked.where(lambda row: row.program and "counterfactuals" in row.program.passed)
    return {
        "n": len(asked),
        "with_fresh_units": len(asked.where(lambda row: row.program and row.program.has_fresh)),
        "outcomes": {outcome: outcomes[outcome] for outcome in OUTCOMES if outcomes[outcome]},
        "fits_demos": asked.share(_passes("demos")),
        "passes_test": asked.share(_passes("test")),
        "first_ranked": asked.share(lambda row: row.attempts[:1] == ("correct",)),
        "carries_over": carried.share(_passes("counterfactuals")) if carried else None,
    }


def _passes(group: str) -> Callable[[ResultRow], bool]:
    return lambda row: bool(row.program and row.program.passed.get(group))
