"""All that is needed to judge a reply to one problem, for frameworks that keep it in their own rows and logs."""

import os
from functools import cache
from statistics import fmean
from typing import Final, Literal

from pydantic import BaseModel, ValidationError

from causalarc.errors import InputError, brief
from causalarc.evaluators.records import Asked, Judged
from causalarc.evaluators.rendering import asked_row
from causalarc.evaluators.scoring import form_of, judge
from causalarc.grids.checks import Grid
from causalarc.problems.solving import Lapse, Solution, read_reply
from causalarc.prompts.cases import Case
from causalarc.questions.interface import QuestionType
from causalarc.questions.registry import question_type
from causalarc.sandbox import Limits, SandboxError
from causalarc.sandbox.runner import Runner

KEY_FORMAT: Final = "causalarc-key/1"


class AnswerKey(BaseModel):
    format: Literal["causalarc-key/1"] = KEY_FORMAT
    asked: Asked  # without its messages and its model answer
    inputs: list[Grid] = []  # the grids that the prompt shows
    outputs: list[Grid] = []
    parts: list[Asked] = []  # where one reply is scored several times: it is right if all are, and scores their mean

    @property
    def question_type(self) -> QuestionType:
        return question_type(self.asked.setting)

    @classmethod
    def of(cls, case: Case) -> "AnswerKey":
        case.require_one_turn()
        parts = [_asked(part, case) for part in case.parts().values()]
        asked, parts = (_asked(case, case), parts) if case.question.parts else (parts[0], [])
        query = case.problem.query
        pairs = [*case.problem.examples, *([query.factual] if query and query.factual else [])]
        inputs = [pair.input for pair in pairs] + ([query.input] if query else [])
        return cls.model_construct(asked=asked, inputs=inputs, outputs=[pair.output for pair in pairs], parts=parts)

    @classmethod
    def of_part(cls, part: Case, whole: Case) -> "AnswerKey":
        """For one of `whole.parts()` alone, and without the grids."""
        return cls(asked=_asked(part, whole))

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
        judged = {}
        for asked in self.parts or [self.asked]:
            result = judge(asked, Solution([read_reply(form_of(asked), reply, lapse)]), 1, {}, runner)
            if result.error is not None:
                raise SandboxError(result.error)
            judged[asked.id] = result.attempts[0]
        worst = min(judged.values(), key=lambda one: one.points)
        if not self.parts:
            return worst
        mean = fmean(one.points for one in judged.values())
        findings = {name: one.findings for name, one in judged.items()}
        return worst.model_copy(update={"score": mean if 0 < mean < 1 else None, "findings": findings})


def _asked(case: Case, whole: Case) -> Asked:
    if case.question.expected is None and not case.question.parts:
        raise InputError(f"task {case.task.id}: its answers are not known, so no reply can be judged")
    return Asked.model_validate(asked_row(case, shared_runner(), whole) | {"messages": [], "answer": None})


def shared_runner(limits: Limits | None = None, *, unconfined: bool = False) -> Runner:
    """One for each process, since a sandbox survives neither pickling nor a fork. It starts when first needed."""
    return _runner(os.getpid(), limits, unconfined)


@cache
def _runner(_process: int, limits: Limits | None, unconfined: bool) -> Runner:
    return Runner(limits, unconfined=unconfined)
