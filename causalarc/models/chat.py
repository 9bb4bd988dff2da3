"""The interface to any model: what it is asked, what it replies, and how it fails."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, Literal, TypeAlias

import orjson

from causalarc.errors import InputError, whole_number

Message: TypeAlias = dict[str, Any]
StopReason: TypeAlias = Literal["unreadable", "truncated", "refused"]  # why a reply holds no answer

_OURS = ("model", "messages", "input", "stream", "n", "background")
_NOT_A_NAME = re.compile("[^a-zA-Z0-9_-]")
_SECRET = re.compile(r"api[-_]?key|secret|password|authorization|(access|auth)[-_]?token", re.IGNORECASE)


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


class NoToolsError(ChatError):
    """The server takes no tools, at least for this model."""


class HaltError(InputError):
    """The run cannot go on for now, though nothing is wrong with it: it is summed up, and can be resumed."""


@dataclass(frozen=True)
class Sampling:
    """What the user asks of a model's decoding. What is left unset is not sent."""

    max_tokens: int | None = None
    temperature: float | None = None
    reasoning_effort: str | None = None
    seed: int | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)  # further fields of the request, passed on as they are

    def __post_init__(self) -> None:
        # As plain numbers, since numpy's cannot be sent or recorded.
        for name, flag in (("max_tokens", "--max-tokens"), ("seed", "--seed")):
            if (number := getattr(self, name)) is not None:
                object.__setattr__(self, name, whole_number(flag, number))
        if self.temperature is not None and type(self.temperature) is not int:
            object.__setattr__(self, "temperature", float(self.temperature))
        if self.max_tokens is not None and not 1 <= self.max_tokens < 2**31:
            raise InputError("--max-tokens must be from 1 to 2147483647")
        if self.temperature is not None and not 0 <= self.temperature < math.inf:
            raise InputError("--temperature must be a number from 0 up")
        if self.seed is not None and not -(2**63) <= self.seed < 2**63:
            raise InputError("--seed must fit in 64 bits")
        for name in _OURS:
            if name in self.extra:
                raise InputError(f"--extra cannot set {name}: each request is one problem, and gets one whole reply")

    def seed_for(self, attempt: int) -> int | None:
        """The user's seed, then seeds made from it: with one seed, every attempt would be the same sample."""
        if self.seed is None or attempt == 0:
            return self.seed
        return int.from_bytes(sha256(f"{self.seed}:{attempt}".encode()).digest()[:4]) >> 1

    def record(self) -> dict[str, Any]:
        values = vars(self) | {"extra": _without_secrets(self.extra) or None}
        return {name: value for name, value in values.items() if value is not None}


def _without_secrets(value: Any) -> Any:
    if not isinstance(value, Mapping):
        return value
    return {name: "[hidden]" if _SECRET.search(name) else _without_secrets(item) for name, item in value.items()}


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: str  # as the model wrote them, which need not be JSON
    id: str | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)  # what else the server wants back, such as a signature


@dataclass(frozen=True)
class Reply:
    """What a model said, before any answer is read from it.

    `lapse` says why it did not finish, if it did not, and `usage` counts its tokens. `reasoning` is what the server
    sent apart from the `text`, and is never searched for an answer.
    """

    text: str | None
    lapse: StopReason | None = None
    usage: Mapping[str, int] = field(default_factory=dict)
    reasoning: str | None = None
    served_by: str | None = None  # the server's own name for the model, which may say which snapshot it is
    tool_calls: tuple[ToolCall, ...] = ()
    carried: Mapping[str, Any] = field(default_factory=dict)  # the fields in which its reasoning is to be sent back


def said_back(reply: Reply, place: int) -> Message:
    """A reply as the message in this place of a conversation. Servers refuse calls whose arguments they cannot read."""
    if reply.lapse:
        return {"role": "assistant", "content": "(unfinished)"}
    calls = [
        {
            **call.extra,
            "id": call.id or f"call{place:03}{number:02}",
            "type": "function",
            "function": {
                "name": _NOT_A_NAME.sub("_", call.name)[:64] or "_",
                "arguments": _readable(call.arguments),
            },
        }
        for number, call in enumerate(reply.tool_calls)
    ]
    if calls:
        return {"role": "assistant", "content": reply.text or "", "tool_calls": calls, **reply.carried}
    return {"role": "assistant", "content": reply.text if (reply.text or "").strip() else "(nothing)", **reply.carried}


def _readable(arguments: str) -> str:
    try:
        return arguments if isinstance(orjson.loads(arguments), dict) else "{}"
    except orjson.JSONDecodeError:
        return "{}"


class Model(ABC):
    """Something to chat with. For an API that `Endpoint` does not speak, subclass this, set `name` and write `chat`."""

    name: str
    # It takes the messages of `said_back`, the role `tool`, and the keys `tools` and `tool_choice` in any message,
    # which hold from there on. Where a message has `tools`, even none, its replies have `carried`.
    carries_turns: bool = False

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
