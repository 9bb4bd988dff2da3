"""A task's lab and then its questions, as an environment that takes text or tool calls. It needs no framework."""

from collections.abc import Mapping
from functools import lru_cache
from statistics import fmean
from typing import Any

import orjson

from causalarc.errors import InputError
from causalarc.evaluators.answer_keys import shared_runner
from causalarc.evaluators.records import Asked, Judged
from causalarc.evaluators.rendering import asked_row
from causalarc.evaluators.scoring import form_of, judge
from causalarc.lab import protocol
from causalarc.problems.solving import Solution, read_reply
from causalarc.prompts.cases import Composer
from causalarc.questions.lab import AfterExperiments, Visit
from causalarc.sandbox import SandboxError
from causalarc.tasks.record import Task


@lru_cache(maxsize=32)
def _composer(setting: str, experiments: int | None, up_to: str, actions: str) -> Composer:
    return Composer([setting], experiments=experiments, up_to=up_to, actions=actions)


class Episode:
    """One task's lab and then its questions, as an environment that a model plays by text or by tool calls.

    No text and no call makes it raise, and it ends within `most_turns`. After the lab, each turn is one answer.

    It holds the rule and the answers, so show a model only `opening`, `tools`, and what `say` and `call` return. With
    `actions` "tools" the model is told to call tools, and to give its answers to the tool `answer`.
    """

    def __init__(
        self,
        task: Task,
        experiments: int | None = None,
        up_to: str = "L3",
        actions: protocol.Channel = "text",
        replicate: int = 0,
        setting: str = "lab",
    ) -> None:
        cases = _composer(setting, experiments, up_to, actions).cases_of(task, "the episode")
        if not cases:
            raise InputError(f"{task.id}: a lab needs an unturned task of a certified world, such as the suite circuit")
        self._case, self._actions = cases[0], actions
        kind, visit = self._case.question_type, self._case.question
        assert isinstance(kind, AfterExperiments)
        assert isinstance(visit, Visit)
        self.task, self.lab = task, kind.open_lab(task, replicate)
        self.judged: dict[str, Judged] = {}  # the answers so far, by the name of their part: L1, L2 or L3
        self._kind, self._waiting, self._reminders = kind, list(visit.follow_ups), 0
        self.most_turns = self.lab.terms.budget + protocol.SPARE_TURNS + len(self._waiting)
        self.opening = self._then("\n\n".join(message["content"] for message in self._case.problem.messages))

    @property
    def tools(self) -> list[dict[str, Any]]:
        """Each with `name`, `description` and `parameters`, which is a JSON schema."""
        return protocol.tools(self.lab.terms, answering=True)

    @property
    def done(self) -> bool:
        return not self._waiting

    @property
    def scores(self) -> dict[str, bool]:
        """Whether each part is right. One that has no answer yet is not."""
        return {name: name in self.judged and self.judged[name].points == 1 for name in self._case.question.parts}

    @property
    def reward(self) -> float:
        """The share of the parts that are right."""
        return fmean(self.scores.values())

    def say(self, text: str) -> str:
        """The reply to a message that ends with an action or, once the lab has closed, with an answer."""
        return self._then(self.lab.say(text)) if self.lab.left else self._answer(str(text))

    def call(self, name: str, arguments: Mapping[str, Any] | str | None = None) -> str:
        """The result of a tool call. `arguments` may be JSON text."""
        if self.lab.left:
            return self._then(self.lab.call(name, arguments))
        # Calls that are sent together may outlast the lab, and should not use up its questions.
        if name != "answer" and self._waiting and self._reminders < protocol.SPARE_TURNS - len(self.lab.refusals):
            self._reminders += 1
            return self._then(protocol.standing(0))
        return self._answer(_answer_in(arguments) if name == "answer" else "")

    def _answer(self, reply: str) -> str:
        parts = self._case.parts()
        for name in self._waiting[0].parts if self._waiting else ():
            asked = Asked.model_validate(asked_row(parts[name], shared_runner(), self._case))
            result = judge(asked, Solution([read_reply(form_of(asked), reply)]), 1, {}, shared_runner())
            if result.error is not None:  # which must never pass for a wrong answer
                raise SandboxError(result.error)
            self.judged[name] = result.attempts[0]
        del self._waiting[:1]
        return self._then("The episode is over." if self.done else "Your answer is noted.")

    def _then(self, reply: str) -> str:
        if self.lab.left or self.done:
            return reply
        question = self._kind.posed(self._case.problem, self._waiting[0], self.lab, briefed=True).messages[-1]
        return "\n\n".join([reply, question["content"], *[protocol.ANSWER_BY_TOOL] * (self._actions == "tools")])


def _answer_in(arguments: object) -> str:
    """A model may give a grid as it is, and not as text."""
    try:
        given = orjson.loads(arguments) if isinstance(arguments, str) else arguments
        answer = given.get("answer") if isinstance(given, Mapping) else None
        return answer if isinstance(answer, str) else orjson.dumps(answer).decode()
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        return ""
