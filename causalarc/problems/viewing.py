"""A problem as it looks in another view, and its answers turned back."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any, TypeVar

from causalarc.errors import InputError
from causalarc.grids.colors import color_words
from causalarc.grids.views import UPRIGHT, View
from causalarc.problems.forms import Form
from causalarc.problems.problem import Example, Problem
from causalarc.problems.solving import Attempt, Solution

S = TypeVar("S")


def problem_in(view: View, problem: Problem) -> Problem:
    """Every grid in the view, with messages and descriptions that are true of the new grids.

    Raises InputError where they cannot be. The `changes` of an intervention stay in the world's own frame, from
    which `problem.view` leads to the grids.
    """
    if view == UPRIGHT:
        return problem
    if problem.subject is not None:
        raise InputError("it asks for a label, and has no grids to turn")
    if problem.phrasing is None:
        raise InputError("its prompt is fixed text, which cannot be written again for turned grids")
    for color in set(view.moved_colors) & set(problem.fixed_colors):
        raise InputError(f"its prompt gives {color_words(color)} a meaning, so that colour must stay")
    return problem.phrasing(_with_grids_in(view, problem))


def answer_in(view: View, form: Form, value: Any) -> Any:
    """An answer to a problem, as an answer to `problem_in(view, problem)`. What is not of the form gives None."""
    value = form.accept(value)
    return value if value is None or view == UPRIGHT else form.in_view(view, value)


def attempt_in(view: View, form: Form, attempt: Attempt) -> Attempt:
    """Its reply stays as it was written."""
    return attempt if attempt.value is None else replace(attempt, value=answer_in(view, form, attempt.value))


def in_the_worlds_frame(solve: Callable[[S, Problem, int], Solution]) -> Callable[[S, Problem, int], Solution]:
    """For the `solve` of a solver that runs the world, which knows nothing of views. It must not read the messages."""

    @wraps(solve)
    def turning(solver: S, problem: Problem, attempts: int) -> Solution:
        if problem.view == UPRIGHT:
            return solve(solver, problem, attempts)
        upright = _with_grids_in(problem.view.inverse, problem)
        solution = solve(solver, upright, attempts)
        turned = [replace(attempt_in(problem.view, upright.form, each), reply=None) for each in solution.attempts]
        return replace(solution, attempts=turned)

    return turning


def _with_grids_in(view: View, problem: Problem) -> Problem:
    def seen(example: Example) -> Example:
        return replace(example, input=view.grid(example.input), output=view.grid(example.output))

    if query := problem.query:
        query = replace(query, input=view.grid(query.input), factual=query.factual and seen(query.factual))
    examples, checks = (tuple(map(seen, group)) for group in (problem.examples, problem.checks))
    return replace(problem, examples=examples, query=query, checks=checks, view=problem.view.then(view))
