"""Turns a solution into a verdict."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from causalarc.evaluators.records import Judged, Result, Verdict
from causalarc.evaluators.scorers import SCORERS
from causalarc.problems.forms import Form
from causalarc.problems.solving import Attempt, Solution


def judge(
    name: str, form: Form, expected: Any, solution: Solution, allowed: int, models: Mapping[str, Mapping[str, int]]
) -> Result:
    """A problem is right if any of its first `allowed` attempts is. `models` holds the tokens that each one used."""
    attempts = [_judge_one(attempt, form, expected) for attempt in solution.attempts[:allowed]]
    verdicts = [attempt.verdict for attempt in attempts]
    verdict: Verdict
    if "correct" in verdicts:
        verdict = "correct"
    elif solution.error is not None:
        verdict = "error"
    else:
        verdict = "wrong" if "wrong" in verdicts else next(iter(verdicts), "missing")
    usage = Counter(solution.usage)
    for used in models.values():
        usage.update(used)
    by_model = {model: dict(used) for model, used in models.items()}
    return Result(id=name, verdict=verdict, attempts=attempts, error=solution.error, usage=usage, models=by_model)


def _judge_one(attempt: Attempt, form: Form, expected: Any) -> Judged:
    value = None if attempt.lapse else form.accept(attempt.value)
    verdict: Verdict = attempt.lapse or "unreadable"
    findings: dict[str, Any] = {}
    if value is not None:
        right, findings = SCORERS[form.name](expected, value)
        verdict = "correct" if right else "wrong"
    return Judged.model_construct(
        verdict=verdict, value=value, reply=attempt.reply, evidence=dict(attempt.evidence), findings=findings
    )
