"""All that a labeller reads of one wrong answer: the prompt with the truth of its images, the answers and the trace."""

from collections.abc import Iterator
from dataclasses import dataclass
from inspect import getdoc
from typing import Any

from causalarc.evaluators.records import Asked, Result
from causalarc.evaluators.runs import Run
from causalarc.grids.render import as_json
from causalarc.methods.attribution.traces import descriptions_in, wrong_attempt
from causalarc.problems.pictures import url_in
from causalarc.scms.registry import lookup


@dataclass(frozen=True)
class Shown:
    url: str
    truth: str | None
    description: str | None  # what a perceiver made of it

    def __str__(self) -> str:
        truth = f"[an image, which truly shows:\n{self.truth}]" if self.truth else "[an image]"
        return truth + (f"\n[described to the model as:\n{self.description}]" if self.description else "")


@dataclass(frozen=True)
class Dossier:
    prompt: list[str | Shown]
    rule: str  # as much as is known of the true one
    expected: Any
    given: Any
    trace: str


def dossier_of(run: Run, asked: Asked, result: Result) -> Dossier:
    attempt = wrong_attempt(result)
    trace = "\n\n".join(str(text) for text in (attempt.evidence.get("reasoning"), attempt.reply) if text)
    return Dossier(list(_prompt(run, asked, result)), _rule(asked), asked.expected, attempt.value, trace)


def written(answer: Any) -> str:
    return as_json(answer) if isinstance(answer, list) else str(answer)


def _prompt(run: Run, asked: Asked, result: Result) -> Iterator[str | Shown]:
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
