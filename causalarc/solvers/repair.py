"""Asks a model for a program, shows it the demonstrations that the program fails, and lets it try again."""

from dataclasses import replace
from typing import Any

from causalarc.grids.checks import grid_fault, limits_kept_by
from causalarc.grids.render import as_json
from causalarc.models.chat import ChatError, Model
from causalarc.problems.problem import Problem
from causalarc.problems.reading.reasoning import finished_part
from causalarc.problems.solving import Attempt, Solution
from causalarc.sandbox.results import SandboxError
from causalarc.sandbox.runner import Check, Runner
from causalarc.solvers.model import ModelSolver, attempt_of

_MOST_SHOWN, _MOST_PRINTED = 3, 500  # failed demonstrations; characters of what each printed
_AGAIN = "End your reply with the whole program, which defines `transform(grid)`, in one fenced block of Python."


class RepairingSolver(ModelSolver):
    """Each attempt is a conversation of its own. A problem holds no test, so none can be shown."""

    sampled = False

    def __init__(self, model: Model, runner: Runner, repairs: int) -> None:
        super().__init__(model)
        self.runner, self.repairs = runner, repairs

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"repair": self.repairs}

    def solve(self, problem: Problem, attempts: int) -> Solution:
        if problem.form.name != "program":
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
        messages, pairs = list(problem.messages), [(example.input, example.output) for example in problem.checks]
        tries: list[Attempt] = []
        fits: list[int] = []
        for _ in range(1 + self.repairs):
            tried = attempt_of(problem.form, self.model.chat(messages, attempt))
            checks = self.runner.check(tried.value, pairs) if tried.value else []
            tries.append(tried)
            fits.append(sum(check.right for check in checks))
            if tried.value and fits[-1] == len(pairs):
                break
            said = (finished_part(tried.reply or "") or "").strip() or "(no answer)"
            messages = [*messages, {"role": "assistant", "content": said}, {"role": "user", "content": _faults(checks)}]
        best = tries[max(range(len(tries)), key=lambda turn: (tries[turn].value is not None, fits[turn], turn))]
        return replace(best, evidence={**best.evidence, "repairs": len(tries) - 1, "demos fitted by each try": fits})


def _faults(checks: list[Check]) -> str:
    if not checks:
        return f"That reply holds no finished program. {_AGAIN}"
    failed = [check for check in checks if not check.right]
    heading = f"Your program was run on {len(checks)} of the examples, and failed on {len(failed)}."
    if len(failed) > _MOST_SHOWN:
        heading += f" Here are the first {_MOST_SHOWN}."
    return "\n\n".join([heading, *map(_fault, failed[:_MOST_SHOWN]), f"Find the mistake and mend it. {_AGAIN}"])


def _fault(check: Check) -> str:
    result = check.result
    if result.grid is None:
        outcome = f"Your program gave no grid: {result.failure}"
    elif fault := grid_fault(result.grid, limits_kept_by(check.expected)):
        outcome = f"Your program's output is not a legal grid: {fault}"
    else:
        outcome = f"Your program's output:\n{as_json(result.grid)}"
    printed = f"\nIt printed:\n{result.printed[:_MOST_PRINTED].rstrip()}" if result.printed.strip() else ""
    return f"Input:\n{as_json(check.input)}\nRight output:\n{as_json(check.expected)}\n{outcome}{printed}"
