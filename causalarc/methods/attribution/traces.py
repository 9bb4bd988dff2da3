"""Which problems have an error to attribute, which reply shows it, and all that a labeller reads of it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from hashlib import sha256
from heapq import nsmallest
from inspect import getdoc
from typing import Any

from causalarc.errors import InputError
from causalarc.evaluators.records import Asked, Judged, ProblemResult
from causalarc.evaluators.runs import Run
from causalarc.grids.render import as_json
from causalarc.problems.pictures import url_in
from causalarc.scms.registry import lookup

_UPRIGHT = ("degrees", 0)


def settled_label(run: Run, asked: Asked, result: ProblemResult) -> str | None:
    """`correct`, or why no step can be named; None for a wrong answer with a trace to read."""
    if result.verdict != "wrong":
        return result.verdict
    if asked.rung is None:
        return "no_test"
    return None if is_trace(run, result, wrong_attempt(result)) else "no_trace"


def is_trace(run: Run, result: ProblemResult, attempt: Judged) -> bool:
    """Whether the attempt is one reply to the problem as it was posed. Any other would look misread.

    A solver that turns the grids, or chooses among answers, says so in its evidence.
    """
    about = {name for name, value in attempt.evidence.items() if name != "reasoning" and (name, value) != _UPRIGHT}
    about |= _upright_evidence(result).keys() - {"descriptions"}
    return bool(attempt.reply) and (run.manifest.solver.sampled or not (about or result.candidates))


def descriptions_in(result: ProblemResult) -> list[dict[str, str]] | None:
    """What a perceiver made of the prompt's images, in their order."""
    return _upright_evidence(result).get("descriptions")


def _upright_evidence(result: ProblemResult) -> Mapping[str, Any]:
    """AugARC keeps that of each turn apart."""
    turns = result.evidence.get("turns")
    own = {name: value for name, value in result.evidence.items() if name != "turns"}
    return own | turns.get("0", {}) if isinstance(turns, dict) else result.evidence


def wrong_attempt(result: ProblemResult) -> Judged:
    """Of several attempts, the first wrong one stands for the problem."""
    return next((attempt for attempt in result.attempts if attempt.verdict == "wrong"), Judged(verdict="wrong"))


def sample(run: Run, size: int | None, seed: int = 0) -> Iterator[tuple[Asked, ProblemResult]]:
    """Drawn from all the problems by their ids alone, so that runs on the same problems give the same sample."""
    if next(run.problems()).expected is None:
        raise InputError(f"{run.path}: its tasks have no answers, so it has no errors to attribute")
    if size is None:
        return run.records()
    if size < 1:
        raise InputError("a sample must have at least 1 problem")
    ids = (asked.id for asked in run.problems())
    chosen = set(nsmallest(size, ids, key=lambda name: sha256(f"{seed}:{name}".encode()).digest()))
    return (record for record in run.records() if record[0].id in chosen)


@dataclass(frozen=True)
class Shown:
    url: str
    truth: str | None
    description: str | None  # what a perceiver made of it

    def __str__(self) -> str:
        truth = f"[an image, which truly shows:\n{self.truth}]" if self.truth else "[an image]"
        return truth + (f"\n[described to the model as:\n{self.description}]" if self.description else "")


@dataclass(frozen=True)
class JudgeInput:
    prompt: list[str | Shown]
    rule: str  # as much as is known of the true one
    expected: Any
    given: Any
    trace: str


def judge_input_of(run: Run, asked: Asked, result: ProblemResult) -> JudgeInput:
    attempt = wrong_attempt(result)
    trace = "\n\n".join(str(text) for text in (attempt.evidence.get("reasoning"), attempt.reply) if text)
    return JudgeInput(list(_prompt(run, asked, result)), _rule(asked), asked.expected, attempt.value, trace)


def written(answer: Any) -> str:
    return as_json(answer) if isinstance(answer, list) else str(answer)


def _prompt(run: Run, asked: Asked, result: ProblemResult) -> Iterator[str | Shown]:
    truths, described = iter(asked.drawn), (entry["text"] for entry in descriptions_in(result) or ())
    for message in run.messages(asked):
        content = message["content"]
        for part in [{"text": f"{content}\n"}] if isinstance(content, str) else content:
            url = url_in(part)
            yield Shown(url, next(truths, None), next(described, None)) if url else part["text"]


def _rule(asked: Asked) -> str:
    if world := lookup(str(asked.tags.get("world", ""))):
        turned = ", though perhaps turned or recoloured" * str(asked.tags.get("rule")).startswith("variants of")
        return f"The task's rule is one of this family{turned}: {' '.join((getdoc(world) or world.name).split())}"
    # Bongard-LOGO's ids name the concept, except in its free-form problems.
    if asked.form == "side" and asked.task_id.rpartition("/")[2].startswith(("bd_", "hd_")):
        return f"The dataset calls the concept: {asked.task_id.rpartition('/')[2][3:].rpartition('_')[0]}"
    return ""
