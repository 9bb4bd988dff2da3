"""All that is needed to judge a reply to one problem, for frameworks that keep it in their own rows and logs."""

import os
from functools import cache
from typing import Final, Literal

from pydantic import BaseModel, ValidationError

from causalarc.errors import InputError, brief
from causalarc.evaluators.records import Asked, Judged
from causalarc.evaluators.rendering import asked_row
from causalarc.evaluators.scorers import form_of
from causalarc.evaluators.scoring import judge
from causalarc.grids.checks import Grid
from causalarc.problems.solving import Lapse, Solution, read_reply
from causalarc.prompts.cases import Case
from causalarc.sandbox import Limits, SandboxError
from causalarc.sandbox.runner import Runner

KEY_FORMAT: Final = "causalarc-key/1"


class AnswerKey(BaseModel):
    format: Literal["causalarc-key/1"] = KEY_FORMAT
    asked: Asked  # without its messages and its model answer
    inputs: list[Grid] = []  # the grids that the prompt shows
    outputs: list[Grid] = []

    @classmethod
    def of(cls, case: Case, *, with_grids: bool = True) -> "AnswerKey":
        if case.question.expected is None:
            raise InputError(f"task {case.task.id}: its answers are not known, so no reply can be judged")
        asked = Asked.model_validate(asked_row(case) | {"messages": [], "answer": None})
        if not with_grids:
            return cls(asked=asked)
        query = case.problem.query
        pairs = [*case.problem.examples, *([query.factual] if query and query.factual else [])]
        inputs = [pair.input for pair in pairs] + ([query.input] if query else [])
        return cls.model_construct(asked=asked, inputs=inputs, outputs=[pair.output for pair in pairs])

    @classmethod
    def read(cls, text: str) -> "AnswerKey":
        try:
            return cls.model_validate_json(text)
        except ValidationError:
            raise InputError(f"not an answer key of the format {KEY_FORMAT}: {brief(text)}") from None

    def shows(self, grid: object) -> bool:
        return grid in self.outputs or grid in self.inputs

    def judge(self, reply: str | None, lapse: Lapse | None, runner: Runner) -> Judged:
        """The evaluator's verdict. A fault of the sandbox is raised, since it must never pass for a wrong answer."""
        form = form_of(self.asked)
        result = judge(
            self.asked.id, form, self.asked.expected, Solution([read_reply(form, reply, lapse)]), 1, {}, runner
        )
        if result.error is not None:
            raise SandboxError(result.error)
        return result.attempts[0]


def shared_runner(limits: Limits | None = None, *, unconfined: bool = False) -> Runner:
    """One for each process, since a sandbox survives neither pickling nor a fork. It starts when first needed."""
    return _runner(os.getpid(), limits, unconfined)


@cache
def _runner(_process: int, limits: Limits | None, unconfined: bool) -> Runner:
    return Runner(limits, unconfined=unconfined)
