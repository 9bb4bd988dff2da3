"""Poses a prompt that was published as text. It is sent as it stands, and its grids go with it as data."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from causalarc.errors import InputError
from causalarc.problems.problem import Problem
from causalarc.prompts.demos import choose_examples
from causalarc.prompts.setting import Question, Setting
from causalarc.tasks.record import Task


def is_fixed(task: Task) -> bool:
    return bool(task.published and task.published.prompt)


def fixed_questions(
    task: Task,
    settings: Mapping[str, Setting],
    named: Sequence[str],
    demos: Sequence[str],
    rewording: Mapping[str, Any],
) -> list[tuple[str, Question, Problem]]:
    """Its question, with its choice of demos. `named` and `demos` only select; any `rewording` option is refused."""
    prompt = task.published and task.published.prompt
    for flag in (flag for flag, given in rewording.items() if given):
        raise InputError(f"its prompt is sent as it was published, so {flag} does not apply")
    if not prompt or (named and prompt.setting not in named) or not {"all", prompt.demos} & set(demos):
        return []
    setting, examples = settings[prompt.setting], choose_examples(task, "all")
    messages = ({"role": "user", "content": prompt.text},)
    posed: list[tuple[str, Question, Problem]] = []
    for question in setting.questions(task, examples):
        problem = Problem(setting.name, setting.rung, examples, question.query, messages, question.form)
        posed.append((prompt.demos, question, replace(problem, checks=question.checks)))
    return posed
