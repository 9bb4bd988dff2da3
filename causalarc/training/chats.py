"""A problem with its answer, as a conversation. Exports and training both take it from here."""

from collections import Counter
from collections.abc import Iterable, Iterator
from copy import copy
from itertools import groupby
from typing import Any

from causalarc.errors import InputError
from causalarc.generators.augmentation import Augmentation, Notify
from causalarc.prompts.cases import Case, Composer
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
    cases = composer.cases(tasks, source)
    if notify:
        cases = _noting_benchmarks(cases, bool(composer.splits), notify)
    if augmentation is None:
        return cases
    chosen = (next(own).task for _, own in groupby(cases, lambda case: case.task.id))
    return of_every_task(composer).cases(augmentation.apply(chosen, source, notify), source)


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


def chat_of(case: Case, source: str) -> dict[str, Any]:
    """The row of `prompts`, with the answer as the last message."""
    row = case.row()
    if row["answer"] is None:
        raise InputError(f"{source}: task {case.task.id}: it has no answer to learn from")
    if case.problem.form.sectioned and case.problem.form.name == "grid":
        raise InputError(
            f"{source}: task {case.task.id}: a checked prompt asks for the rule as a program, and no task holds one to "
            "learn from; use the plain prompt"
        )
    # Tags differ from row to row, and a dataset library wants one schema.
    kept = {name: row[name] for name in ("id", "task_id", "setting", "rung", "demos")}
    return kept | {"messages": [*row["messages"], {"role": "assistant", "content": row["answer"]}]}
