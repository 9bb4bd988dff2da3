"""What every setting provides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from causalarc.problems.forms import Form
from causalarc.problems.problem import Example, Query, Rerun, Rung
from causalarc.tasks.record import Task


@dataclass(frozen=True)
class Question:
    """One thing to ask of a task. Only `query`, `wording` and `checks` go into the problem."""

    query: Query | None
    answer: str | None  # a reply that scores as correct, where one is known
    expected: Any  # what the scorer compares an attempt with, as JSON data
    form: Form
    unit: str | None = None
    tags: Mapping[str, Any] = field(default_factory=dict)
    wording: Mapping[str, Any] = field(default_factory=dict)  # further values for the template
    checks: tuple[Example, ...] = ()
    reruns: tuple[Rerun, ...] = ()
    truth: Mapping[str, Any] | None = None  # under --checked, what each step of a reply is compared with


class Setting(ABC):
    """What is asked. Its prompt is the template of the same name."""

    name: str
    rung: Rung | None = None
    needs: str = ""  # said to a user whose source has no such question

    @abstractmethod
    def applies(self, task: Task) -> bool:
        """Whether the task has any question in this setting."""

    @abstractmethod
    def questions(self, task: Task, examples: tuple[Example, ...]) -> list[Question]:
        """The task's questions, in a prompt that shows these examples."""
