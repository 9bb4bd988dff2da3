"""What became of a run's programs."""

from collections.abc import Callable
from typing import Any

from causalarc.evaluators.marks import Mark
from causalarc.evaluators.records import Verdict
from causalarc.evaluators.tally import Tally
from causalarc.sandbox.results import FailureKind

_WITHOUT_A_RUN: tuple[Verdict, ...] = ("truncated", "refused", "missing", "error")
OUTCOMES = ("right", "wrong", *map(str, FailureKind), *_WITHOUT_A_RUN)


def summarise_programs(tally: Tally) -> dict[str, Any] | None:
    """Each share but the outcomes is about the program that the demos rank first: the one that a user would keep."""
    asked = tally.where(lambda mark: mark.program)
    if not asked:
        return None
    outcomes = asked.count(lambda mark: [mark.program and mark.program.outcome])
    carried = asked.where(lambda mark: mark.program and "counterfactuals" in mark.program.passed)
    return {
        "n": len(asked),
        "with_fresh_units": len(asked.where(lambda mark: mark.program and mark.program.has_fresh)),
        "outcomes": {outcome: outcomes[outcome] for outcome in OUTCOMES if outcomes[outcome]},
        "fits_demos": asked.share(_passes("demos")),
        "passes_test": asked.share(_passes("test")),
        "first_ranked": asked.share(lambda mark: mark.attempts[:1] == ("correct",)),
        "carries_over": carried.share(_passes("counterfactuals")) if carried else None,
    }


def _passes(group: str) -> Callable[[Mark], bool]:
    return lambda mark: bool(mark.program and mark.program.passed.get(group))
