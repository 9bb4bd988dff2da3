"""Reference solvers for `circuit` that reason without a slip, but give up a search after so many steps."""

import re

from causalarc.errors import InputError
from causalarc.lab.experimenters import by_information
from causalarc.problems.problem import Problem
from causalarc.problems.reasoning import Reasoner, demos_of, question_of
from causalarc.problems.solving import Attempt, Solution, Solver
from causalarc.problems.viewing import in_the_worlds_frame
from causalarc.scms.circuit.world import Circuit
from causalarc.scms.inference.interface import Evidence

MOST_STEPS = 10**9
_NAME = re.compile(r"limited-([0-9]{1,18})")


class Limited(Solver):
    """A step tries one formula on the demos or, where equations are shown, one value for one hidden value."""

    access = "class"

    def __init__(self, steps: int) -> None:
        if not 1 <= steps <= MOST_STEPS:
            raise InputError(f"limited-{steps}: give from 1 to {MOST_STEPS} steps")
        self.steps, self.name = steps, f"limited-{steps}"

    @classmethod
    def named(cls, name: str) -> "Limited | None":
        found = _NAME.fullmatch(name)
        return cls(int(found[1])) if found else None

    @in_the_worlds_frame
    def solve(self, problem: Problem, attempts: int) -> Solution:
        privileged = problem.privileged
        if privileged is None or not issubclass(privileged.world_class, Circuit):
            raise InputError(f"{self.name} solves only the suite circuit")
        if not problem.question_type.plain_query:
            raise InputError(f"{self.name} has no answer in the setting {problem.setting}")
        if problem.lab:
            by_information(problem.lab, Reasoner(self.name, problem).inference)
        if problem.query is None:
            return Solution()
        evidence = Evidence(demos_of(problem.examples), privileged.ground_rules)
        inference = privileged.world_class(**privileged.options).build_inference()
        return Solution([Attempt(list(map(list, inference.within(self.steps, evidence, question_of(problem.query)))))])
