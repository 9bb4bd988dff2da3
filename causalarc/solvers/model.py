"""Asks a model."""

from collections import Counter
from typing import Any

from causalarc.models.chat import ChatError, Model
from causalarc.problems.problem import Problem
from causalarc.problems.solving import Attempt, Solution, Solver, read_reply


class ModelSolver(Solver):
    """Each attempt is a request of its own, since many servers ignore or refuse `n`."""

    def __init__(self, model: Model) -> None:
        self.model, self.name = model, model.name

    def settings(self) -> dict[str, Any]:
        return self.model.settings()

    def solve(self, problem: Problem, attempts: int) -> Solution:
        made: list[Attempt] = []
        usage: Counter[str] = Counter()
        for attempt in range(attempts):
            try:
                reply = self.model.chat(problem.messages, attempt)
            except ChatError as error:
                return Solution(made, str(error), usage)
            made.append(read_reply(problem.form, reply.text, reply.lapse))
            usage.update(reply.usage)
        return Solution(made, None, usage)
