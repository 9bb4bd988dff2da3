"""The interface to any model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from causalarc.errors import InputError

Message: TypeAlias = dict[str, Any]
StopReason: TypeAlias = Literal["unreadable", "truncated", "refused"]  # why a reply holds no answer


class ChatError(Exception):
    """This request failed, but another may succeed. A fault that would fail them all is an InputError."""


class TransientError(ChatError):
    """The same request may succeed later. `wait` is how many seconds the server asked for."""

    def __init__(self, cause: str, wait: float | None = None) -> None:
        super().__init__(cause)
        self.wait = wait


class UnreachableError(TransientError):
    """No connection was made."""


class CrowdedError(TransientError):
    """The server has no room for so many requests at once."""


class HaltError(InputError):
    """The run cannot go on for now, though nothing is wrong with it: it is summed up, and can be resumed."""


@dataclass(frozen=True)
class Reply:
    """What the model said, unparsed. `reasoning` is what the server sent apart, and is never searched for an answer."""

    text: str | None
    lapse: StopReason | None = None
    usage: Mapping[str, int] = field(default_factory=dict)
    reasoning: str | None = None
    served_by: str | None = None  # the server's own name for the model, which may say which snapshot it is


class Model(ABC):
    name: str

    @abstractmethod
    def chat(self, messages: Sequence[Message], attempt: int = 0) -> Reply:
        """One reply. `attempt` tells apart several replies to the same messages."""

    def settings(self) -> dict[str, Any]:
        """All that changes its replies, and never a key. A run records it, and the cache is keyed by it."""
        return {}

    def close(self) -> None:  # noqa: B027
        """Let go of connections or weights. The model may be used again afterwards."""


def encodable(text: str) -> str:
    """A server can send half of a surrogate pair, which UTF-8 cannot hold."""
    return text if text.isascii() else text.encode(errors="replace").decode()
