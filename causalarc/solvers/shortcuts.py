"""Baselines that learn no rule. A model's score means little until it is set beside theirs."""

from abc import abstractmethod

import numpy as np

from causalarc.grids.batch import stack
from causalarc.grids.checks import Grid
from causalarc.grids.replay import replays
from causalarc.problems.problem import Example, Problem, Query
from causalarc.problems.solving import Attempt, Solution, Solver


class Shortcut(Solver):
    """Makes one guess, or none where the problem lacks what it copies from."""

    @abstractmethod
    def guess(self, query: Query, examples: tuple[Example, ...]) -> Grid | None: ...

    def solve(self, problem: Problem, attempts: int) -> Solution:
        grid = problem.query and self.guess(problem.query, problem.examples)
        return Solution([Attempt(grid)] if grid else [])


class CopyInput(Shortcut):
    name = "copy-input"

    def guess(self, query: Query, examples: tuple[Example, ...]) -> Grid | None:
        return query.input


class CopyFactual(Shortcut):
    name = "copy-factual"

    def guess(self, query: Query, examples: tuple[Example, ...]) -> Grid | None:
        return query.factual.output if query.factual else None


class CarryOver(Shortcut):
    """Does to the factual output what was done to the input; where it cannot tell what, it copies that output."""

    name = "carry-over"

    def guess(self, query: Query, examples: tuple[Example, ...]) -> Grid | None:
        if query.factual is None:
            return None
        before, after, output = map(np.array, (query.factual.input, query.input, query.factual.output))
        grid: Grid = next(replays(before, after, output), output).tolist()
        return grid


class NearestDemo(Shortcut):
    """Gives the output of the shown pair whose input differs from the question's in the fewest cells."""

    name = "nearest-demo"

    def guess(self, query: Query, examples: tuple[Example, ...]) -> Grid | None:
        shown = [*examples, *([query.factual] if query.factual else [])]
        inputs = stack([np.array(grid) for grid in (query.input, *(pair.input for pair in shown))])
        return shown[int((inputs[1:] != inputs[0]).sum((1, 2)).argmin())].output
