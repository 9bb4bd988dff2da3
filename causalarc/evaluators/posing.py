"""Writes down every problem before any is solved, so that a fault in the source is found before anything is paid."""

from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import sha256
from typing import IO, Any

import orjson

from causalarc.errors import InputError
from causalarc.evaluators.records import SolverRecord
from causalarc.evaluators.tally import number_of
from causalarc.files import json_line
from causalarc.problems.logic.form import LogicForm, constant_guesses
from causalarc.prompts.cases import Case
from causalarc.solvers.registry import SHORTCUTS


@dataclass(frozen=True)
class Posed:
    n: int
    fingerprint: str
    digest: str


def pose(cases: Iterable[Case], source: str, solver: SolverRecord, file: IO[bytes]) -> Posed:
    fingerprint, digest, task = sha256(), sha256(), None
    tasks: set[int] = set()
    problems: set[str] = set()  # of the task in hand
    count = 0
    for case in cases:
        count += 1
        new = case.task is not task
        if (number_of(case.task.id) in tasks) if new else (case.id in problems):
            raise InputError(f"{source}: two tasks have the id {case.task.id!r}")
        if new:
            problems.clear()
        problems.add(case.id)
        if new:
            task = case.task
            tasks.add(number_of(task.id))
            fingerprint.update(orjson.dumps(task.model_dump(exclude_defaults=True), option=orjson.OPT_SORT_KEYS))
            try:
                case.problem_with(solver.access)
            except InputError as error:
                raise InputError(f"{source}: task {task.id}: {solver.name} cannot run: {error}") from None
        line = json_line(_row(case))
        digest.update(line)
        file.write(line)
    if not count:
        raise InputError(f"{source}: it has no problems")
    return Posed(count, fingerprint.hexdigest()[:16], digest.hexdigest()[:16])


def _row(case: Case) -> dict[str, Any]:
    problem, expected = case.problem, case.question.expected
    row = case.row() | {"form": problem.form.name, "expected": expected}
    if problem.query and problem.form.name == "grid":
        row["input"] = problem.query.input
        if problem.query.factual:
            row["factual_output"] = problem.query.factual.output
    if problem.query:
        guesses = {shortcut.name: shortcut.solve(problem, 1).attempts[:1] for shortcut in SHORTCUTS}
        row["shortcuts"] = {name: guess[0].value == expected for name, guess in guesses.items() if guess}
    elif isinstance(problem.form, LogicForm):
        constant = constant_guesses(problem.form.parents, problem.form.functions)
        row["shortcuts"] = {name: guess == expected["tables"] for name, guess in constant.items()}
    return row
