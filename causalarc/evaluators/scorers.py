"""For each form of answer: its scorer, and how to make the form again from a run's log."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeAlias

from causalarc.errors import InputError, unknown
from causalarc.evaluators.programs import score_program
from causalarc.evaluators.records import Asked
from causalarc.problems.forms import FORMS, Form
from causalarc.problems.logic.form import LogicForm
from causalarc.problems.programs import ProgramForm
from causalarc.sandbox.runner import Runner

# From what is expected and an attempt's value, to whether it is right and what else was found.
Scorer: TypeAlias = Callable[[Any, Any], tuple[bool, dict[str, Any]]]


def exact(expected: Any, value: Any) -> tuple[bool, dict[str, Any]]:
    return value == expected, {}


def equivalent(expected: Mapping[str, Any], tables: Mapping[str, str]) -> tuple[bool, dict[str, Any]]:
    """Formulas are equivalent when their truth tables are equal."""
    functions = {name: tables[name] == table for name, table in expected["tables"].items()}
    return all(functions.values()), {"functions": functions}


def scorer_for(form: Form, runner: Runner) -> Scorer:
    if isinstance(form, ProgramForm):
        return partial(score_program, runner)
    return equivalent if isinstance(form, LogicForm) else exact


def form_of(asked: Asked) -> Form:
    if asked.form == LogicForm.name:
        return LogicForm(asked.expected["parents"], list(asked.expected["tables"]))
    forms = FORMS | {ProgramForm.name: ProgramForm()}
    if asked.form not in forms:
        raise InputError(unknown("form of answer", asked.form, [*forms, LogicForm.name]))
    return forms[asked.form].in_sections() if asked.truth else forms[asked.form]
