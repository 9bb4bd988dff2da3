"""The baseline that ignores the question."""

from collections import Counter

from causalarc.problems.problem import Problem
from causalarc.problems.solving import Attempt, Solution, Solver


class Majority(Solver):
    """Gives the commonest label or output among the problem's own demonstrations, and of equals the first shown.

    It is not the commonest answer in the dataset, which no solver can see.
    """

    name = "majority"

    def solve(self, problem: Problem, attempts: int) -> Solution:
        if problem.labelled:
            [(label, _)] = Counter(demo.label for demo in problem.labelled).most_common(1)
            return Solution([Attempt(label)])
        if problem.query is None or not problem.examples:
            return Solution()
        outputs = [example.output for example in problem.examples]
        return Solution([Attempt(max(outputs, key=outputs.count))])
