"""A problem with its answer, as a conversation. Exports and training both take it from here."""

from collections import Counter
from collections.abc import Iterable, Iterator
from copy import copy
from itertools import groupby
from typing import Any

from causalarc.errors import InputError
from causalarc.generators.augmentation import Augmentation, Notify
from causalarc.grids.views import UPRIGHT
from causalarc.problems.reasoning import Reasoner
from causalarc.prompts.cases import Case, Composer
from causalarc.prompts.wording import holds_evidence
from causalarc.questions.interface import is_certified
from causalarc.tasks.labelled import AnyTask
from causalarc.tasks.record import Task


def cases_to_learn(
    composer: Composer,
    tasks: Iterable[AnyTask],
    source: str,
    augmentation: Augmentation | None = None,
    notify: Notify | None = None,
) -> Iterator[Case]:
    """The problems of `prompts`. A limit counts the tasks before they are augmented."""
    for kind in composer.question_types:
        if kind.unteachable:
            raise InputError(f"the setting {kind.name} has no answers to learn from: {kind.unteachable}")
    cases: Iterator[Case] = map(_teachable, composer.cases(tasks, source))
    if notify:
        cases = _noting_benchmarks(cases, bool(composer.splits), notify)
    if augmentation is None:
        return cases
    chosen = (next(own).task for _, own in groupby(cases, lambda case: case.task.id))
    return of_every_task(composer).cases(augmentation.apply(chosen, source, notify), source)


def _teachable(case: Case) -> Case:
    if reason := case.question.unteachable:
        raise InputError(f"the setting {case.problem.setting} has no answers to learn from: {reason}")
    return case


def _noting_benchmarks(cases: Iterable[Case], split_chosen: bool, notify: Notify) -> Iterator[Case]:
    """A dataset's folder holds its test split too, and nothing else would say that it is being learnt."""
    splits: Counter[str] = Counter()
    releases: Counter[str] = Counter()
    task = None
    for case in cases:
        if case.task is not task:
            task = case.task
            split = str(task.tags.get("split", "train"))
            if not (split_chosen or split.lower().startswith("train")):
                splits[split] += 1
            if isinstance(task, Task) and task.origin and task.origin.release:
                releases[task.origin.release] += 1
        yield case
    if splits:
        names = ", ".join(sorted(splits))
        notify(f"{splits.total():,} of the tasks are of a held-out split ({names}); --split chooses what is learnt.")
    for release, count in releases.items():
        notify(f"{count:,} of the tasks are of the frozen benchmark {release}, which is for evaluation alone.")


def of_every_task(composer: Composer) -> Composer:
    """The same prompts, with no limit and of every split."""
    wider = copy(composer)
    wider.limit, wider.splits = None, []
    return wider


def chat_of(case: Case, source: str, traces: bool = False) -> dict[str, Any]:
    """The row of `prompts`, with the answer as the last message; with `traces`, a worked solution that ends in it."""
    row = case.row()
    if row["answer"] is None:
        raise InputError(f"{source}: task {case.task.id}: it has no answer to learn from")
    if case.problem.form.sectioned and case.problem.form.name == "grid":
        raise InputError(
            f"{source}: task {case.task.id}: a checked prompt asks for the rule as a program, and no task holds one to "
            "learn from; use the plain prompt"
        )
    try:
        reply = f"{_working(case)}\nFinal answer: {row['answer']}" if traces else row["answer"]
    except InputError as error:
        raise InputError(f"{source}: task {case.task.id}: --traces has no worked solution for it: {error}") from None
    # Tags differ from row to row, and a dataset library wants one schema.
    kept = {name: row[name] for name in ("id", "task_id", "setting", "rung", "demos")}
    return kept | {"messages": [*row["messages"], {"role": "assistant", "content": reply}]}


def _working(case: Case) -> str:
    """The reasoner is given what a solver is, and neither the rule nor the hidden values."""
    if not (isinstance(case.task, Task) and is_certified(case.task)):
        raise InputError("it is not certified, so its prompt need not settle the answer; use the suite circuit")
    if case.problem.view != UPRIGHT:
        raise InputError("it is turned or recoloured, and a solution speaks of the grids as the world draws them")
    problem = case.problem_with("class")
    reasoner = Reasoner("--traces", problem)
    lines, answer = case.question_type.worked(problem, reasoner)
    if not case.tags.get("certified") and not holds_evidence(problem):
        raise InputError("a solution draws on the ground rules and every grid, and these templates leave some out")
    if answer != case.question.expected:
        raise InputError("its prompt leads to another answer than the task has; run validate on it")
    return "\n".join(lines)
