"""Writes down every problem before any is solved, so that a fault in the source is found before anything is paid."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from hashlib import sha256
from typing import IO, Any

from causalarc.errors import InputError
from causalarc.evaluators.images import ImageWriter
from causalarc.evaluators.logs import NameSet
from causalarc.evaluators.records import sent_and_expected
from causalarc.files import json_line
from causalarc.grids.render import as_json
from causalarc.problems.pictures import PromptImage
from causalarc.problems.subjects import Drawing, Scene
from causalarc.prompts.cases import Case
from causalarc.sandbox.runner import Runner
from causalarc.tasks.content import Fingerprint
from causalarc.tasks.record import Task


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
    runner: Runner,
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
        programs |= case.question_type.runs_programs
        for part in case.parts().values():
            known = part.question.expected is not None
            if count and known != scored:
                raise InputError(f"{source}: task {case.task.id}: tasks with and without answers cannot share a run")
            count, scored = count + 1, known
            row = asked_row(part, runner, case) | {"messages": images.stored(case.problem.messages)}
            digest.update(sent_and_expected(row))
            file.write(json_line(row))
    if not count:
        raise InputError(f"{source}: it has no problems")
    return Rendered(count, str(fingerprint), digest.hexdigest()[:16], scored, programs, sorted(options))


def asked_row(case: Case, runner: Runner, whole: Case | None = None) -> dict[str, Any]:
    """`whole` is the case that this one is a part of, or is."""
    kind, problem, question = case.question_type, case.problem, case.question
    row = case.fields() | {"form": problem.form.name, "expected": question.expected}
    if whole and whole is not case:
        row["part_of"] = whole.id
    if question.truth:
        row["truth"] = question.truth
    if problem.pictures:
        row["drawn"] = [_in_words(picture) for picture in problem.pictures]
    if isinstance(case.task, Task):
        row |= kind.logged(case.task, question, problem)
    if question.expected is not None and (shortcuts := kind.shortcuts(question, problem, runner)):
        row["shortcuts"] = shortcuts
    return row


def _in_words(picture: PromptImage) -> str | None:
    """What a picture truly shows. None for a drawing, whose truth is the image itself."""
    content = picture.content
    if isinstance(content, Scene):
        return ", ".join(map(str, content.things)) + (f"; the light is {content.light}" if content.light else "")
    return None if isinstance(content, Drawing) else as_json(content)
