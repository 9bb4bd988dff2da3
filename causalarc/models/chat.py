"""The interface to any model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from causalarc.problems.problem import Message
from causalarc.problems.solving import Lapse


class ChatError(Exception):
    """This request failed, but another may succeed. A fault that would fail them all is an InputError."""


@dataclass(frozen=True)
class Reply:
    text: str | None
    lapse: Lapse | None = None
    usage: Mapping[str, int] = field(default_factory=dict)


class Model(ABC):
    name: str

    @abstractmethod
    def chat(self, messages: Sequence[Message], attempt: int = 0) -> Reply:
        """One reply. `attempt` tells apart several replies to the same messages."""

    def settings(self) -> dict[str, Any]:
        """What a run records about this model. Never a key."""
        return {}
