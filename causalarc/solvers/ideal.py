"""Solvers that run the world: exact reasoners, and the oracle. The kind of question says how."""

from typing import Literal

from causalarc.errors import InputError
from causalarc.lab.experimenters import at_random
from causalarc.problems.problem import Problem
from causalarc.problems.reasoning import Reasoner
from causalarc.problems.solving import Attempt, Solution, Solver, read_reply
from causalarc.problems.viewing import in_the_worlds_frame


class Ideal(Solver):
    """Weighs every rule and hidden value that fits what the problem shows, and gives the likeliest answers."""

    name = "ideal"
    access = "class"
    lacks: Literal["rung", "intervention"] | None = None

    def check(self, problem: Problem) -> None:
        if problem.privileged is None or problem.question_type.takes_noisy:  # only the kind can tell
            self.solve(problem, 1)
        else:
            Reasoner(self.name, problem).world  # noqa: B018

    @in_the_worlds_frame
    def solve(self, problem: Problem, attempts: int) -> Solution:
        found = problem.question_type.ideal(problem, Reasoner(self.name, problem, self.lacks), attempts)
        return found if isinstance(found, Solution) else Solution([] if found is None else [Attempt(found)])


class IdealBelow(Ideal):
    """Without the evidence of the question's rung: at L2 it sees only L1 demos, and at L3 no factual output."""

    name, lacks = "ideal-below", "rung"


class IdealBlind(Ideal):
    """Sees every grid, but is not told the question's intervention."""

    name, lacks = "ideal-blind", "intervention"


class RandomExperiments(Ideal):
    """Reasons as well, but spends a lab's whole budget on experiments that it draws at random."""

    name = "random-experiments"

    def check(self, problem: Problem) -> None:
        if not problem.question_type.interactive:
            raise InputError("it goes with --setting lab or lab-wm, and no other setting")
        super().check(problem)

    def solve(self, problem: Problem, attempts: int) -> Solution:
        if problem.lab is None:
            return super().solve(problem, attempts)
        at_random(problem.lab, Reasoner(self.name, problem).inference)
        return Solution()


class Oracle(Solver):
    """Checks the pipeline by running the world again. It never sees the stored answer."""

    name = "oracle"
    access = "unit"

    @in_the_worlds_frame
    def solve(self, problem: Problem, attempts: int) -> Solution:
        privileged, form = problem.privileged, problem.form
        assert privileged is not None
        found = problem.question_type.oracle(problem, privileged.world_class(privileged.rule, **privileged.options))
        if isinstance(found, Solution):
            return found
        # By way of text, so that the reader of replies is checked too.
        return Solution([] if found is None else [read_reply(form, form.write(found))])
