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
    """One answer, as `value`, with the `reply` that it was read from, if any.

    Where there is no answer, `lapse` says why. `evidence` is whatever the solver can say for it, as JSON data.
    """

    value: Any = None
    reply: str | None = None
    lapse: Lapse | None = None
    evidence: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Solution:
    """What `Solver.solve` returns: its `attempts`, best first.

    - `error` says that the solver failed, which is not the same as being wrong.
    - `usage` is for tokens other than those of a model's calls, which are counted without the solver's help.
    - `evidence` is JSON data about the whole solution. The run keeps it, and the `conversation` too.
    - `candidates` are the answers that the attempts were chosen from. They are judged too, to show how well the solver
      chose, but never count.
    - `parts` answers the parts of a question one by one. A part that it does not name is scored on `attempts`.
    """

    attempts: Sequence[Attempt] = ()
    error: str | None = None
    usage: Mapping[str, int] = field(default_factory=dict)
    evidence: Mapping[str, Any] = field(default_factory=dict)
    candidates: Sequence[Attempt] = ()
    conversation: Sequence[Message] = ()
    parts: Mapping[str, "Solution"] = field(default_factory=dict)


class Solver(ABC):
    """Turns a problem into ranked attempts. Subclass it, set `name` and write `solve`.

    `solve` may be called from several threads at once. A solver that needs more than a model is told sets `access`, and
    reports then mark it: with "class", `problem.privileged` has the world's class, and with "unit" the rule and the
    noise too.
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
