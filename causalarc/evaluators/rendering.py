"""Writes down every problem before any is solved, so that a fault in the source is found before anything is paid."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from hashlib import sha256
from typing import IO, Any

from causalarc.errors import InputError
from causalarc.evaluators.images import ImageWriter
from causalarc.evaluators.logs import NameSet
from causalarc.evaluators.records import ALWAYS, sent_and_expected
from causalarc.files import json_line
from causalarc.grids.render import as_json
from causalarc.problems.forms import LabelForm
from causalarc.problems.logic.form import LogicForm, constant_guesses
from causalarc.problems.pictures import PromptImage
from causalarc.problems.subjects import Drawing, Scene
from causalarc.prompts.cases import Case
from causalarc.solvers.majority import Majority
from causalarc.solvers.registry import SHORTCUTS
from causalarc.tasks.content import Fingerprint


@dataclass(frozen=True)
class Rendered:
    n: int
    fingerprint: str
    digest: str
    scored: bool = True
    programs: bool = False
    options: list[str] = field(default_factory=list)


def render(
    cases: Iterable[Case],
    source: str,
    solver: str,
    check: Callable[[Case], None],
    file: IO[bytes],
    images: ImageWriter | None = None,
) -> Rendered:
    images = images or ImageWriter()
    fingerprint, digest, task = Fingerprint(), sha256(), None
    tasks = NameSet()
    problems: set[str] = set()  # of the task in hand
    options: set[str] = set()
    count, scored, programs = 0, True, False
    for case in cases:
        known = case.question.expected is not None
        if count and known != scored:
            raise InputError(f"{source}: task {case.task.id}: tasks with and without answers cannot share a run")
        count, scored, programs = count + 1, known, programs or case.problem.setting == "ps"
        new = case.task is not task
        if (case.task.id in tasks) if new else (case.id in problems):
            raise InputError(f"{source}: two tasks have the id {case.task.id!r}")
        if new:
            problems.clear()
        problems.add(case.id)
        if new:
            task = case.task
            tasks.add(task.id)
            fingerprint.add(task)
            options.update(case.options)
            try:
                check(case)
            except InputError as error:
                raise InputError(f"{source}: task {task.id}: {solver} cannot run: {error}") from None
        row = asked_row(case) | {"messages": images.stored(case.problem.messages)}
        digest.update(sent_and_expected(row))
        file.write(json_line(row))
    if not count:
        raise InputError(f"{source}: it has no problems")
    return Rendered(count, str(fingerprint), digest.hexdigest()[:16], scored, programs, sorted(options))


def asked_row(case: Case) -> dict[str, Any]:
    problem, expected = case.problem, case.question.expected
    row = case.row() | {"form": problem.form.name, "expected": expected}
    if case.question.truth:
        row["truth"] = case.question.truth
    if problem.pictures:
        row["drawn"] = [_in_words(picture) for picture in problem.pictures]
    if problem.query and problem.form.name == "grid":
        row["input"] = problem.query.input
        if problem.query.do:
            row["intervention"] = problem.query.do.description
        if problem.query.factual:
            row["factual_input"] = problem.query.factual.input
            row["factual_output"] = problem.query.factual.output
    if expected is None:
        return row
    if problem.query:
        guesses = {shortcut.name: shortcut.solve(problem, 1).attempts[:1] for shortcut in SHORTCUTS}
        row["shortcuts"] = {name: guess[0].value == expected for name, guess in guesses.items() if guess}
    elif isinstance(problem.form, LabelForm):
        labels = {ALWAYS + label: label for label in problem.form.labels}
        labels[Majority.name] = Majority().solve(problem, 1).attempts[0].value
        row["shortcuts"] = {name: label == expected for name, label in labels.items()}
    elif isinstance(problem.form, LogicForm):
        constant = constant_guesses(problem.form.parents, problem.form.functions)
        row["shortcuts"] = {name: guess == expected["tables"] for name, guess in constant.items()}
    return row


def _in_words(picture: PromptImage) -> str | None:
    """What a picture truly shows. None for a drawing, whose truth is the image itself."""
    content = picture.content
    if isinstance(content, Scene):
        return ", ".join(map(str, content.things)) + (f"; the light is {content.light}" if content.light else "")
    return None if isinstance(content, Drawing) else as_json(content)
