"""Turns a solution into a verdict."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from causalarc.evaluators.programs import ranked_by_fit
from causalarc.evaluators.records import SANDBOX_FAILED, Asked, Judged, Manifest, Result, Verdict
from causalarc.evaluators.scorers import form_of, scorer_for
from causalarc.hooks import Hook
from causalarc.problems.forms import Form
from causalarc.problems.programs import ProgramForm
from causalarc.problems.solving import Attempt, Solution, read_reply
from causalarc.sandbox.results import SandboxError
from causalarc.sandbox.runner import Runner

# Each is given an attempt, the truth of the steps that the prompt asked for, and the answer; it adds its findings.
_STEP_CHECKS: Hook[Callable[[Judged, Mapping[str, Any], Any, Runner], Judged]] = Hook("checked reply")


def judge(
    name: str,
    form: Form,
    expected: Any,
    solution: Solution,
    allowed: int,
    models: Mapping[str, Mapping[str, int]],
    runner: Runner,
    truth: Mapping[str, Any] | None = None,
) -> Result:
    """A problem is right if any of its first `allowed` attempts is. `models` holds the tokens that each one used."""
    attempts = [_judge_one(attempt, form, expected, runner) for attempt in solution.attempts[:allowed]]
    known = dict(zip(map(id, solution.attempts), attempts, strict=False))  # a program need not run twice
    candidates = [known.get(id(one)) or _judge_one(one, form, expected, runner) for one in solution.candidates]
    if isinstance(form, ProgramForm):
        attempts = ranked_by_fit(attempts)
    if truth:
        for check in _STEP_CHECKS:
            attempts = [check(attempt, truth, expected, runner) for attempt in attempts]
    faults = [attempt.findings["error"] for attempt in attempts if "error" in attempt.findings]
    error = next(iter(faults), None) if solution.error is None else solution.error
    verdicts = [attempt.verdict for attempt in attempts]
    verdict: Verdict
    if "correct" in verdicts:
        verdict = "correct"
    elif error is not None:
        verdict = "error"
    else:
        verdict = next((given for given in verdicts if given in ("wrong", "unscored")), next(iter(verdicts), "missing"))
    usage = Counter(solution.usage)
    for used in models.values():
        usage.update(used)
    by_model = {model: dict(used) for model, used in models.items()}
    about: dict[str, Any] = {"evidence": dict(solution.evidence), "candidates": candidates}
    return Result(id=name, verdict=verdict, attempts=attempts, error=error, usage=usage, models=by_model, **about)


def _judge_one(attempt: Attempt, form: Form, expected: Any, runner: Runner) -> Judged:
    value = None if attempt.lapse else form.accept(attempt.value)
    verdict: Verdict = attempt.lapse or "unreadable"
    findings: dict[str, Any] = {}
    if value is not None and expected is None:
        verdict = "unscored"
    elif value is not None:
        try:
            right, findings = scorer_for(form, runner)(expected, value)
            verdict = "correct" if right else "wrong"
        except SandboxError as error:
            verdict, findings = "error", {"error": f"{SANDBOX_FAILED}: {error}"}
    elif isinstance(form, ProgramForm) and verdict == "unreadable":
        findings = {"outcome": "no_program"}
    return Judged.model_construct(
        verdict=verdict, value=value, reply=attempt.reply, evidence=dict(attempt.evidence), findings=findings
    )


def rescored(asked: Asked, old: Result, manifest: Manifest, runner: Runner) -> Result:
    """A logged result, by this release's readers and scorers.

    Only a sampled solver's replies are read again: another may have turned or chosen among them.
    """
    form, solution = form_of(asked), logged_solution(old)
    if manifest.solver.sampled or manifest.solver.reordered:
        read = [replace(read_reply(form, one.reply, one.lapse), evidence=one.evidence) for one in solution.attempts]
        solution = replace(solution, attempts=read)
    new = judge(asked.id, form, asked.expected, solution, manifest.attempts, old.models, runner, asked.truth)
    return new.model_copy(update={"usage": old.usage})


def logged_solution(result: Result) -> Solution:
    """What the solver gave. No verdict on an answer, and none of the scorer's findings, is carried over."""

    def attempt(old: Judged) -> Attempt:
        lapse = old.verdict if old.verdict == "truncated" or old.verdict == "refused" else None
        return Attempt(old.value, old.reply, lapse, old.evidence)

    error = None if (result.error or "").startswith(SANDBOX_FAILED) else result.error
    attempts, candidates = ([attempt(old) for old in group] for group in (result.attempts, result.candidates))
    return Solution(attempts, error, evidence=result.evidence, candidates=candidates)
