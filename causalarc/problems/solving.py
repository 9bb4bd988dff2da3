"""The solver's side of the interface."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from causalarc.problems.forms import Form
from causalarc.problems.problem import Problem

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
    """Attempts, best first. `error` says that the solver failed, which is not the same as being wrong."""

    attempts: Sequence[Attempt] = ()
    error: str | None = None
    usage: Mapping[str, int] = field(default_factory=dict)


class Solver(ABC):
    """Turns a problem into ranked attempts. `solve` may be called from several threads at once.

    With `access` "class" a problem comes with its world's class; with "unit", with the rule and the noise too.
    """

    name: str
    access: Access = "problem"

    @abstractmethod
    def solve(self, problem: Problem, attempts: int) -> Solution:
        """Give at most `attempts` attempts. Raising InputError stops the whole run."""

    def settings(self) -> dict[str, Any]:
        """What a run records about this solver. Never a key."""
        return {}


def read_reply(form: Form, reply: str | None, lapse: Lapse | None = None) -> Attempt:
    """The attempt that a reply makes. Reasoning in think tags is not an answer, and nor is a reply that was cut off."""
    finished, opened, _ = (reply or "").rpartition("</think>")[2].partition("<think>")
    value = None if lapse or opened else form.read(finished)
    return Attempt(value, reply, None if value is not None else lapse or ("truncated" if opened else "unreadable"))
