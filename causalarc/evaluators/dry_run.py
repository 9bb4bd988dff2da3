"""A dry run: the solver goes through every problem, and its requests are counted instead of sent."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from causalarc.evaluators.accounts import ANY_PROBLEM, first_draw, parse_call
from causalarc.evaluators.folder import refuse_other
from causalarc.evaluators.logs import read_log
from causalarc.evaluators.loop import SolvingLoop
from causalarc.evaluators.records import CALLS, MANIFEST
from causalarc.evaluators.runs import Run
from causalarc.models.call_log import Call, CallLog, logged_to
from causalarc.models.chat import Model, Reply
from causalarc.models.costs import cost_of, estimate_prompt, estimate_tokens
from causalarc.problems.problem import Message
from causalarc.prompts.cases import Case

_CHOICE_TOKENS = 10  # where there is no case, all that is asked is a reflector's choice
_DESCRIPTION_TOKENS, _DESCRIPTION = 200, "\0"  # a usual length, and what marks its place in a further prompt


class _Counter(CallLog):
    is_dry = True

    def __init__(self) -> None:
        self.earlier: dict[tuple[str, str], Reply] = {}
        self.problem, self.answer_tokens = "", 0
        self.known: dict[str, Reply] = {}
        self.described = 0, 0  # the tokens of a description: usually, and at most
        self.expected: tuple[Reply, int] | None = None
        self.longer = 0  # the tokens that this problem's earlier turns may have beyond what was expected of them
        self.requests, self.reused, self.capped = 0, 0, True
        self.least: dict[str, Counter[str]] = defaultdict(Counter)
        self.most: dict[str, Counter[str]] = defaultdict(Counter)

    def recall(self, key: str) -> Reply | None:
        return self.earlier.get((ANY_PROBLEM, key)) or self.earlier.get((self.problem, key))

    def shared(self, key: str) -> Reply | None:
        return self.known.get(key)

    def expect(self, reply: Reply, further: int = 0) -> None:
        self.expected = reply, further

    def record(self, call: Call) -> None:
        self.reused, self.expected = self.reused + 1, None
        if call.shared:
            self.known[call.key] = call.reply

    def stand_in(self, model: Model, messages: Sequence[Message]) -> Reply:
        if self.expected is None:
            self._count(model, messages, self.answer_tokens)
            return Reply("")
        (reply, further), self.expected = self.expected, None
        written = estimate_tokens((reply.text or "") + "".join(call.name + call.arguments for call in reply.tool_calls))
        bare, limit = self._count(model, messages, written)
        self.longer += max(0, limit - bare)
        for _ in range(further):
            self.most[model.name].update(
                input_tokens=estimate_prompt(messages) + bare + self.longer, output_tokens=limit
            )
            self.longer += limit
        return reply

    def stand_in_shared(self, model: Model, messages: Sequence[Message], key: str) -> Reply:
        self.described = self._count(model, messages, _DESCRIPTION_TOKENS)
        return self.known.setdefault(key, Reply(_DESCRIPTION))

    def _count(self, model: Model, messages: Sequence[Message], usual: int) -> tuple[int, int]:
        prompt, limit = estimate_prompt(messages), model.settings().get("max_tokens")
        unwritten = str(messages).count(repr(_DESCRIPTION)[1:-1]) if self.known else 0
        self.requests += 1
        self.capped &= limit is not None
        bare = min(usual, limit or usual)
        self.least[model.name].update(input_tokens=prompt + unwritten * self.described[0], output_tokens=bare)
        longest = prompt + unwritten * self.described[1] + self.longer
        self.most[model.name].update(input_tokens=longest, output_tokens=limit or 0)
        return bare, limit or 0


def _answer_tokens(case: Case) -> int:
    answers = (part.question.answer or "" for part in case.parts().values())
    return case.question_type.answer_tokens or max(map(estimate_tokens, answers))


def dry_run_of(evaluation: SolvingLoop[Any], out: Path | None = None) -> dict[str, Any]:
    """What a run would still send. `least` supposes a bare answer in each reply; `most`, that each hits its limit."""
    counter, problems = _Counter(), 0
    if out and (out / MANIFEST).exists():
        with closing(evaluation.runner), Path(os.devnull).open("wb") as nowhere:
            refuse_other(Run(out), evaluation.manifest(evaluation.cases(), nowhere))
        calls = (call for _, call in read_log(out / CALLS, parse_call) if call)
        counter.earlier = {(ANY_PROBLEM if call.shared else call.id, call.key): call.reply for call in calls}
    with closing(evaluation), closing(evaluation.runner), logged_to(counter):
        for case in evaluation.cases():
            problems += 1
            counter.problem, counter.first_draw, counter.longer = case.id, first_draw(case.id), 0
            counter.answer_tokens = _answer_tokens(case) if isinstance(case, Case) else _CHOICE_TOKENS
            evaluation.respond(case)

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
