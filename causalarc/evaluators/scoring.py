"""Turns a solution into a verdict."""

from typing import Any

from causalarc.evaluators.records import Judged, Result, Verdict
from causalarc.evaluators.scorers import Scorer
from causalarc.problems.forms import Form
from causalarc.problems.solving import Attempt, Solution


def judge(name: str, form: Form, expected: Any, solution: Solution, allowed: int, scorer: Scorer) -> Result:
    """A problem is right if any of its first `allowed` attempts is."""
    attempts = [_judge_one(attempt, form, expected, scorer) for attempt in solution.attempts[:allowed]]
    verdicts = [attempt.verdict for attempt in attempts]
    verdict: Verdict
    if "correct" in verdicts:
        verdict = "correct"
    elif solution.error is not None:
        verdict = "error"
    else:
        verdict = "wrong" if "wrong" in verdicts else next(iter(verdicts), "missing")
    return Result(id=name, verdict=verdict, attempts=attempts, error=solution.error, usage=dict(solution.usage))


def _judge_one(attempt: Attempt, form: Form, expected: Any, scorer: Scorer) -> Judged:
    value = None if attempt.lapse else form.accept(attempt.value)
    verdict: Verdict = attempt.lapse or "unreadable"
    findings: dict[str, Any] = {}
    if value is not None:
        right, findings = scorer(expected, value)
        verdict = "correct" if right else "wrong"
    # A server can send half of a surrogate pair, which UTF-8 cannot hold.
    reply = attempt.reply and attempt.reply.encode(errors="replace").decode()
    return Judged(verdict=verdict, value=value, reply=reply, evidence=dict(attempt.evidence), findings=findings)
