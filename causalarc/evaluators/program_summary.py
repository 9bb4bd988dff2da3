"""What became of a run's programs."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from causalarc.evaluators.marks import Mark
from causalarc.evaluators.records import Verdict
from causalarc.evaluators.statistics import share_interval
from causalarc.sandbox.results import FailureKind

_WITHOUT_A_RUN: tuple[Verdict, ...] = ("truncated", "refused", "missing", "error")
OUTCOMES = ("right", "wrong", *map(str, FailureKind), *_WITHOUT_A_RUN)


def summarise_programs(marks: Sequence[Mark]) -> dict[str, Any] | None:
    """Each share but the outcomes is about the program that the demos rank first: the one that a user would keep."""
    asked = [(mark, mark.program) for mark in marks if mark.program]
    if not asked:
        return None
    outcomes = Counter(program.outcome for _, program in asked)
    carried = [(mark, p.passed["counterfactuals"]) for mark, p in asked if "counterfactuals" in p.passed]
    return {
        "n": len(asked),
        "with_fresh_units": sum(program.has_fresh for _, program in asked),
        "outcomes": {outcome: outcomes[outcome] for outcome in OUTCOMES if outcomes[outcome]},
        "fits_demos": _share([(mark, program.passed.get("demos", False)) for mark, program in asked]),
        "passes_test": _share([(mark, program.passed.get("test", False)) for mark, program in asked]),
        "first_ranked": _share([(mark, mark.attempts[:1] == ("correct",)) for mark, _ in asked]),
        "carries_over": _share(carried),
    }


def _share(results: Sequence[tuple[Mark, bool]]) -> dict[str, Any] | None:
    if not results:
        return None
    right = [passed for _, passed in results]
    interval = share_interval(right, [mark.cluster for mark, _ in results])
    return {"n": len(right), "correct": sum(right), "accuracy": sum(right) / len(right), "interval": list(interval)}
