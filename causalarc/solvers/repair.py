"""Asks a model for a program, shows it the demonstrations that the program fails, and lets it try again."""

from dataclasses import replace
from typing import Any

from causalarc.models.chat import ChatError, Model
from causalarc.problems.problem import Problem
from causalarc.problems.reading.reasoning import finished_part
from causalarc.problems.solving import Attempt, Solution
from causalarc.sandbox.results import SandboxError
from causalarc.sandbox.runner import Runner
from causalarc.solvers.model import ModelSolver, attempt_of


class RepairingSolver(ModelSolver):
    """Each attempt is a conversation of its own. A problem holds no test, so none can be shown."""

    sampled = False

    def __init__(self, model: Model, runner: Runner, repairs: int) -> None:
        super().__init__(model)
        self.runner, self.repairs = runner, repairs

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"repair": self.repairs}

    def solve(self, problem: Problem, attempts: int) -> Solution:
        if problem.question_type.review(problem, None, self.runner) is None:
            return super().solve(problem, attempts)
        made: list[Attempt] = []
        for attempt in range(attempts):
            try:
                made.append(self._converse(problem, attempt))
            except (ChatError, SandboxError) as error:
                return Solution(made, str(error))
        return Solution(made)

    def _converse(self, problem: Problem, attempt: int) -> Attempt:
        """The program that fits the most demonstrations, and of several such the latest."""
        messages = list(problem.messages)
        tries: list[Attempt] = []
        fits: list[int] = []
        for _ in range(1 + self.repairs):
            tried = attempt_of(problem.form, self.model.chat(messages, attempt))
            review = problem.question_type.review(problem, tried.value, self.runner)
            assert review is not None
            tries.append(tried)
            fits.append(review.fit)
            if review.complaint is None:
                break
            said = (finished_part(tried.reply or "") or "").strip() or "(no answer)"
            messages = [
                *messages,
                {"role": "assistant", "content": said},
                {"role": "user", "content": review.complaint},
            ]
        best = tries[max(range(len(tries)), key=lambda turn: (tries[turn].value is not None, fits[turn], turn))]
        return replace(best, evidence={**best.evidence, "repairs": len(tries) - 1, "demos fitted by each try": fits})
