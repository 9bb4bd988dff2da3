"""Asks a model."""

from dataclasses import replace
from typing import Any

from causalarc.models.chat import ChatError, Model, Reply
from causalarc.models.metered import metered
from causalarc.problems.forms import Form
from causalarc.problems.problem import Problem
from causalarc.problems.solving import Attempt, Solution, Solver, read_reply


class ModelSolver(Solver):
    """Each attempt is a request of its own, since many servers ignore or refuse `n`."""

    sampled = read_only = True

    def __init__(self, model: Model) -> None:
        self.model, self.name = metered(model), model.name

    def settings(self) -> dict[str, Any]:
        return self.model.settings()

    def close(self) -> None:
        self.model.close()

    def solve(self, problem: Problem, attempts: int) -> Solution:
        if (solution := problem.question_type.converse(problem, self.model, attempts)) is not None:
            return solution
        made: list[Attempt] = []
        for attempt in range(attempts):
            try:
                made.append(attempt_of(problem.form, self.model.chat(problem.messages, attempt)))
            except ChatError as error:
                return Solution(made, str(error))
        return Solution(made)


def attempt_of(form: Form, reply: Reply) -> Attempt:
    attempt = read_reply(form, reply.text, reply.lapse)
    return replace(attempt, evidence={"reasoning": reply.reasoning}) if reply.reasoning else attempt
