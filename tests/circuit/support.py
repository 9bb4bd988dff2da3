from functools import cache

import pytest

import causalarc
from causalarc.prompts.cases import Composer

DESIGNS = ("hidden", "shown")
both_designs = pytest.mark.parametrize("equations", DESIGNS)


def levels(quick, slow=()):
    return pytest.mark.parametrize("level", [*quick, *(pytest.param(level, marks=pytest.mark.slow) for level in slow)])


@cache
def tasks_at(equations, level, n=None):
    n = n or (12 if level < 5 else 3 if level < 9 else 1)
    return causalarc.generate("circuit", n=n, options={"level": level, "equations": equations})


def cases_at(equations, level, n=None, **choices):
    return list(Composer(**choices).cases(tasks_at(equations, level, n)))


def text_of(case):
    return case.problem.messages[-1]["content"]


def is_right(solver, case):
    return solver.solve(case.problem_with(solver.access), 1).attempts[0].value == case.question.expected
