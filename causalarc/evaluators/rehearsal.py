"""A dry run: the solver goes through every problem, and its requests are counted instead of sent."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from causalarc.evaluators.accounts import parse_call
from causalarc.evaluators.evaluator import Evaluation
from causalarc.evaluators.folder import refuse_other
from causalarc.evaluators.journal import read_journal
from causalarc.evaluators.records import CALLS, MANIFEST
from causalarc.evaluators.runs import Run
from causalarc.models.chat import Model, Reply
from causalarc.models.costs import cost_of, estimate_prompt, estimate_tokens
from causalarc.models.ledger import Call, Ledger, accounted_to
from causalarc.problems.problem import Message

_PROGRAM_TOKENS = 300  # the stored answer of a ps problem is a table, far longer than any program


class _Counter(Ledger):
    def __init__(self) -> None:
        self.earlier: dict[tuple[str, str], Reply] = {}
        self.problem, self.answer_tokens = "", 0
        self.requests, self.reused, self.capped = 0, 0, True
        self.least: dict[str, Counter[str]] = defaultdict(Counter)
        self.most: dict[str, Counter[str]] = defaultdict(Counter)

    def recall(self, key: str) -> Reply | None:
        return self.earlier.get((self.problem, key))

    def record(self, call: Call) -> None:
        self.reused += 1

    def stand_in(self, model: Model, messages: Sequence[Message]) -> Reply:
        prompt, limit = estimate_prompt(messages), model.settings().get("max_tokens")
        self.requests += 1
        self.capped &= limit is not None
        bare = min(self.answer_tokens, limit or self.answer_tokens)
        self.least[model.name].update(input_tokens=prompt, output_tokens=bare)
        self.most[model.name].update(input_tokens=prompt, output_tokens=limit or 0)
        return Reply("")


def rehearse(evaluation: Evaluation, out: Path | None = None) -> dict[str, Any]:
    """What a run would still send. `least` supposes a bare answer in each reply; `most`, that each hits its limit."""
    counter, problems = _Counter(), 0
    if out and (out / MANIFEST).exists():
        with closing(evaluation.runner), Path(os.devnull).open("wb") as nowhere:
            refuse_other(Run(out), evaluation.manifest(evaluation.cases(), nowhere))
        calls = (call for _, call in read_journal(out / CALLS, parse_call) if call)
        counter.earlier = {(call.id, call.key): call.reply for call in calls}
    with closing(evaluation.respondent), closing(evaluation.runner), accounted_to(counter):
        for case in evaluation.cases():
            problems += 1
            counter.problem, is_program = case.id, case.problem.form.name == "program"
            counter.answer_tokens = _PROGRAM_TOKENS if is_program else estimate_tokens(case.question.answer or "")
            evaluation.respondent.respond(case, evaluation.attempts)

    def estimate(usage: dict[str, Counter[str]]) -> dict[str, Any]:
        tokens = sum(used["output_tokens"] for used in usage.values())
        return {"output_tokens": tokens, "cost": cost_of(usage, evaluation.prices)}

    return {
        "problems": problems,
        "requests": counter.requests,
        "reused": counter.reused,
        "input_tokens": sum(used["input_tokens"] for used in counter.least.values()),
        "least": estimate(counter.least),
        "most": estimate(counter.most) if counter.capped else None,
    }
