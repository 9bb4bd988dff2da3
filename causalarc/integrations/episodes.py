"""What the adapters of the lab share: the tasks to open episodes of, and all that a policy is shown beside the text."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from causalarc.datasets.sources import Source
from causalarc.errors import InputError, brief, whole_number
from causalarc.lab.protocol import Channel
from causalarc.questions.lab import AfterExperiments
from causalarc.questions.registry import question_type
from causalarc.tasks.labelled import AnyTask, LabelTask
from causalarc.tasks.record import Task
from causalarc.training.episode import Episode
from causalarc.training.streams import Stream

TaskSource: TypeAlias = Task | Iterable[AnyTask] | Path | str

_ENDLESS = 2**53  # any client's JSON holds a number below this


def lab_setting(name: str) -> AfterExperiments:
    kind = question_type(name.lower())
    if not isinstance(kind, AfterExperiments):
        raise InputError(f"the setting {kind.name} has no lab, so it is no environment; its prompts come from a Stream")
    return kind


def lab_tasks(tasks: TaskSource, setting: str = "lab") -> list[Task]:
    """A task with no lab is refused now, and not when training gets to it."""
    kind, where = lab_setting(setting), f"{tasks}: " if isinstance(tasks, str | Path) else ""
    if isinstance(tasks, Stream):
        raise InputError("a stream has no end; give stream.tasks(n)")
    several = Source(tasks) if isinstance(tasks, str | Path) else [tasks] if isinstance(tasks, Task) else tasks
    found = []
    for task in several:
        if not isinstance(task, Task | LabelTask):
            raise InputError(f"give tasks, or the path of a file of them, not {brief(task)}")
        if not (isinstance(task, Task) and kind.applies(task)):
            raise InputError(f"{where}task {task.id} has no lab: that needs an unturned task of a certified world")
        found.append(task)
    if not found:
        raise InputError(f"{where}there are no tasks")
    return found


class EpisodePool:
    """Opens episodes of some tasks, or of a stream's endless ones. The other arguments are those of `Episode`."""

    def __init__(
        self,
        tasks: TaskSource | Stream,
        experiments: int | None = None,
        up_to: str = "L3",
        actions: Channel = "text",
        setting: str = "lab",
    ) -> None:
        self._tasks = tasks if isinstance(tasks, Stream) else lab_tasks(tasks, setting)
        self._terms: dict[str, Any] = {"experiments": experiments, "up_to": up_to, "actions": actions}
        self._terms["setting"] = lab_setting(setting).name
        self.size = _ENDLESS if isinstance(self._tasks, Stream) else len(self._tasks)
        self.open(0, 0)  # bad terms are refused here

    def choose(self, random: np.random.Generator, task: object = None, replicate: object = None) -> tuple[int, int]:
        """A task that is named has the cases that `evaluate` shows. One that is drawn has new cases each time."""
        if task is None:
            task, replicate = random.integers(self.size), random.integers(_ENDLESS) if replicate is None else replicate
        return _below("task", task, self.size), _below("replicate", 0 if replicate is None else replicate, _ENDLESS)

    def open(self, task: int, replicate: int) -> Episode:
        chosen = self._tasks.tasks([task])[0] if isinstance(self._tasks, Stream) else self._tasks[task]
        return Episode(chosen, replicate=replicate, **self._terms)


def _below(name: str, value: object, end: int) -> int:
    number = whole_number(name, value)
    if not 0 <= number < end:
        raise InputError(f"{name} must be from 0 to {end - 1}, not {brief(number)}")
    return number


def progress(episode: Episode) -> dict[str, Any]:
    """Scores wait for the end, since a verdict on one question is evidence for the next."""
    return {"experiments_left": episode.lab.left, **({"scores": episode.scores} if episode.done else {})}
