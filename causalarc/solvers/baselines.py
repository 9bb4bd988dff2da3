"""Baselines that learn no rule. A model's score means little until it is set beside theirs."""

from causalarc.problems.problem import Problem
from causalarc.problems.solving import Attempt, Solution, Solver


class Baseline(Solver):
    """Makes the guess that the kind of question knows by this name, or none."""

    def __init__(self, name: str) -> None:
        self.name = name

    def solve(self, problem: Problem, attempts: int) -> Solution:
        guess = problem.question_type.guess(self.name, problem)
        return Solution([] if guess is None else [Attempt(guess)])


class Guessing(Solver):
    """In any setting, tries the kind's baselines in their order."""

    name = "guess"

    def solve(self, problem: Problem, attempts: int) -> Solution:
        guesses = list(problem.question_type.baselines(problem).items())[:attempts]
        return Solution([Attempt(guess, evidence={"baseline": name}) for name, guess in guesses])


SHORTCUTS = tuple(map(Baseline, ("copy-input", "copy-factual", "carry-over", "nearest-demo")))
