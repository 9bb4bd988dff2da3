"""Turns a solution into a verdict."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from causalarc.errors import InputError, brief, unknown
from causalarc.evaluators.records import SANDBOX_FAILED, Asked, Judged, Manifest, ProblemResult, SandboxRecord, Verdict
from causalarc.hooks import Hook
from causalarc.problems.forms import Form
from causalarc.problems.solving import Attempt, Solution, read_reply
from causalarc.questions.interface import QuestionType
from causalarc.questions.registry import question_type
from causalarc.sandbox.results import SandboxError
from causalarc.sandbox.runner import Runner
from causalarc.scms.changes import plain

# Each is given an attempt, the truth of the steps that the prompt asked for, and the answer; it adds its findings.
_STEP_CHECKS: Hook[Callable[[Judged, Mapping[str, Any], Any, Runner], Judged]] = Hook("checked reply")


def form_of(asked: Asked) -> Form:
    """The form of a problem's answer, from its line in the log."""
    form = question_type(asked.setting).form_of(asked.form, asked.expected)
    if form.name != asked.form:
        raise InputError(unknown("form of answer", asked.form, [form.name]))
    return form.in_sections() if asked.truth else form


def judge(
    asked: Asked, solution: Solution, allowed: int, models: Mapping[str, Mapping[str, int]], runner: Runner
) -> ProblemResult:
    """A problem is right if any of its first `allowed` attempts is. `models` holds the tokens that each one used."""
    kind = question_type(asked.setting)
    judged = partial(_judge_one, kind, form_of(asked), asked.expected, runner)
    attempts = list(map(judged, solution.attempts[:allowed]))
    known = dict(zip(map(id, solution.attempts), attempts, strict=False))  # a program need not run twice
    candidates = [known.get(id(one)) or judged(one) for one in solution.candidates]
    attempts.sort(key=lambda attempt: -kind.fit(attempt.findings))
    if asked.truth:
        for check in _STEP_CHECKS:
            attempts = [check(attempt, asked.truth, asked.expected, runner) for attempt in attempts]
    faults = [fault for one in attempts if str(fault := one.findings.get("error")).startswith(SANDBOX_FAILED)]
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
    return ProblemResult(
        id=asked.id,
        verdict=verdict,
        attempts=attempts,
        error=error,
        usage=usage,
        models=by_model,
        evidence=dict(solution.evidence),
        candidates=candidates,
        conversation=list(solution.conversation),
    )


def _judge_one(kind: QuestionType, form: Form, expected: Any, runner: Runner, attempt: Attempt) -> Judged:
    value = None if attempt.lapse else form.accept(attempt.value)
    verdict: Verdict = attempt.lapse or "unreadable"
    findings: dict[str, Any] = {}
    between = None
    if value is not None and expected is None:
        verdict = "unscored"
    elif value is not None:
        try:
            score = kind.score(expected, value, runner)
        except SandboxError as error:
            verdict, findings = "error", {"error": f"{SANDBOX_FAILED}: {error}"}
        else:
            if not 0 <= score.value <= 1:
                raise InputError(f"the setting {kind.name} gave the score {brief(score.value)}, not one from 0 to 1")
            verdict = "correct" if score.value == 1 else "wrong"
            findings = {
                name: plain(detail) if name in kind.details else detail for name, detail in score.details.items()
            }
            between = float(score.value) if 0 < score.value < 1 else None
    elif verdict == "unreadable":
        findings = dict(kind.unreadable)
    evidence = dict(attempt.evidence)
    return Judged.model_construct(
        verdict=verdict, value=value, reply=attempt.reply, evidence=evidence, findings=findings, score=between
    )


def rescored(asked: Asked, old: ProblemResult, manifest: Manifest, runner: Runner) -> ProblemResult:
    """A logged result, by this release's readers and scorers.

    Only a sampled solver's replies are read again: another may have turned or chosen among them.
    """
    form, solution = form_of(asked), logged_solution(old)
    if manifest.solver.sampled or manifest.solver.reordered:
        read = [replace(read_reply(form, one.reply, one.lapse), evidence=one.evidence) for one in solution.attempts]
        solution = replace(solution, attempts=read)
    new = judge(asked, solution, manifest.attempts, old.models, runner)
    return new.with_mistake_of(old).model_copy(update={"usage": old.usage})


def logged_solution(result: ProblemResult) -> Solution:
    """What the solver gave. No verdict on an answer, and none of the scorer's findings, is carried over."""

    def attempt(old: Judged) -> Attempt:
        lapse = old.verdict if old.verdict == "truncated" or old.verdict == "refused" else None
        return Attempt(old.value, old.reply, lapse, old.evidence)

    error = None if (result.error or "").startswith(SANDBOX_FAILED) else result.error
    attempts, candidates = ([attempt(old) for old in group] for group in (result.attempts, result.candidates))
    return Solution(attempts, error, evidence=result.evidence, candidates=candidates, conversation=result.conversation)


def start_sandbox(runner: Runner, workers: int = 1) -> SandboxRecord:
    sandbox = runner.start(workers)
    return SandboxRecord(
        confined=not sandbox.unconfined,
        limits=asdict(sandbox.limits),
        guards=list(sandbox.guards),
        notices=list(sandbox.notices),
    )
