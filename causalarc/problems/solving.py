"""The solver's side of the interface."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from causalarc.problems.forms import Form
from causalarc.problems.problem import Message, Problem
from causalarc.problems.reading.reasoning import finished_part
from causalarc.problems.reading.sections import answer_part

Access: TypeAlias = Literal["problem", "class", "unit"]
Lapse: TypeAlias = Literal["unreadable", "truncated", "refused"]


@dataclass(frozen=True)
class Attempt:
    """One answer, or the lapse that left none. `evidence` is whatever the solver can say for it."""

    value: Any = None
    reply: str | None = None
    lapse: Lapse | None = None
    evidence: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Solution:
    """Attempts, best first. `error` says that the solver failed, which is not the same as being wrong.

    The tokens of a model's calls are counted without the solver's help; `usage` is for anything else.
    `evidence` is JSON data about the whole solution, which the run keeps. `candidates` are the answers that the
    attempts were chosen from: they are judged too, to show how well the solver chose, but never count.
    The run keeps the `conversation` too. A question's part that `parts` does not name is scored on `attempts`.
    """

    attempts: Sequence[Attempt] = ()
    error: str | None = None
    usage: Mapping[str, int] = field(default_factory=dict)
    evidence: Mapping[str, Any] = field(default_factory=dict)
    candidates: Sequence[Attempt] = ()
    conversation: Sequence[Message] = ()
    parts: Mapping[str, "Solution"] = field(default_factory=dict)


class Solver(ABC):
    """Turns a problem into ranked attempts. `solve` may be called from several threads at once.

    With `access` "class" a problem comes with its world's class; with "unit", with the rule and the noise too.
    """

    name: str
    access: Access = "problem"
    # Each attempt is one independent reply, read as it stands. Then pass@k may pool them, and a run can be read again.
    sampled: bool = False
    read_only: bool = False  # it never edits a problem, so a run need not copy each one for it

    @abstractmethod
    def solve(self, problem: Problem, attempts: int) -> Solution:
        """Give at most `attempts` attempts. Raising InputError stops the whole run."""

    def check(self, problem: Problem) -> None:  # noqa: B027
        """Raise InputError if it cannot take such a problem. A run asks once a task, before it solves anything."""

    def settings(self) -> dict[str, Any]:
        """All that changes its answers, and never a key. A run records it, and resumes only with the same."""
        return {}

    def close(self) -> None:  # noqa: B027
        """Let go of processes and connections. It is called after every run, and another run may follow."""


def read_reply(form: Form, reply: str | None, lapse: Lapse | None = None) -> Attempt:
    """The attempt that a reply makes. Reasoning in think tags is not an answer, and nor is a reply that was cut off."""
    finished = finished_part(reply or "")
    if lapse or finished is None:
        return Attempt(None, reply, lapse or "truncated")
    value = form.read(answer_part(finished) if form.sectioned else finished)
    return Attempt(value, reply, "unreadable" if value is None else None)
