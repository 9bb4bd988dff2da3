"""The two OpenAI protocols, as plain JSON. Live requests and batch files share them."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from causalarc.errors import InputError, brief, unknown
from causalarc.models.chat import Reply, TransientError, encodable
from causalarc.models.sampling import Sampling
from causalarc.problems.problem import Message
from causalarc.problems.solving import Lapse

LAPSES: dict[str, Lapse] = {
    **dict.fromkeys(("length", "max_tokens", "max_output_tokens", "model_length"), "truncated"),
    **dict.fromkeys(("content_filter", "refusal"), "refused"),
}


class Protocol(ABC):
    name: str
    title: str
    path: str

    def body(self, model: str, messages: Sequence[Message], sampling: Sampling, attempt: int) -> dict[str, Any]:
        fields = self._fields(messages, sampling) | {
            "temperature": sampling.temperature,
            "seed": sampling.seed_for(attempt),
        }
        body = {"model": model} | {name: value for name, value in fields.items() if value is not None}
        for name, value in sampling.extra.items():
            body[name] = _merged(name, body[name], value) if name in body else value
        return body

    def read(self, payload: Any) -> Reply:
        """The client checks nothing of an answer with status 200, so it may be anything."""
        try:
            if payload.get("error"):
                raise TransientError(f"the server reported a failure: {brief(payload['error'], 300)}")
            return self._reply(payload)
        except (AttributeError, LookupError, TypeError):
            raise TransientError(f"the server's answer is not {self.title}: {brief(payload, 100)}") from None

    @abstractmethod
    def _fields(self, messages: Sequence[Message], sampling: Sampling) -> dict[str, Any]: ...

    @abstractmethod
    def _reply(self, payload: Any) -> Reply: ...


class ChatCompletions(Protocol):
    name, title, path = "chat", "a chat completion", "/chat/completions"

    def _fields(self, messages: Sequence[Message], sampling: Sampling) -> dict[str, Any]:
        return {
            "messages": list(messages),
            "max_completion_tokens": sampling.max_tokens,
            "reasoning_effort": sampling.reasoning_effort,
        }

    def _reply(self, payload: Any) -> Reply:
        choice = payload["choices"][0]
        message, ending = choice["message"], choice.get("finish_reason")
        if ending in ("error", "abort"):
            raise TransientError(f"the server broke off its reply ({ending})")
        content, refusal = message.get("content"), message.get("refusal")
        text = _joined(content, "text") if isinstance(content, list) else content
        return Reply(
            _text(text or refusal or text),
            "refused" if refusal else LAPSES.get(ending),
            _usage(payload, "prompt_tokens", "completion_tokens"),
            _text(message.get("reasoning_content") or message.get("reasoning") or None, strict=False),
            _text(payload.get("model"), strict=False),
        )


class Responses(Protocol):
    name, title, path = "responses", "a response", "/responses"

    def _fields(self, messages: Sequence[Message], sampling: Sampling) -> dict[str, Any]:
        return {
            "input": [_as_input(message) for message in messages],
            "max_output_tokens": sampling.max_tokens,
            "reasoning": sampling.reasoning_effort and {"effort": sampling.reasoning_effort},
        }

    def _reply(self, payload: Any) -> Reply:
        status = payload.get("status") or "completed"
        if status not in ("completed", "incomplete"):
            raise TransientError(f"the response's status is {brief(status)}")
        items = payload["output"]
        # A model may think aloud in messages of the phase "commentary" before it answers.
        said = [p for i in items if i["type"] == "message" and i.get("phase") != "commentary" for p in i["content"]]
        thought = [p for i in items if i["type"] == "reasoning" for p in i.get("content") or i.get("summary") or ()]
        refusal = _joined(said, "refusal", "refusal")
        reason = (payload.get("incomplete_details") or {}).get("reason", "")
        return Reply(
            _text(_joined(said, "output_text") or refusal),
            "refused" if refusal else LAPSES.get(reason, "truncated") if status == "incomplete" else None,
            _usage(payload, "input_tokens", "output_tokens"),
            _text("\n\n".join(part["text"] for part in thought) or None),
            _text(payload.get("model"), strict=False),
        )


PROTOCOLS: dict[str, Protocol] = {protocol.name: protocol for protocol in (ChatCompletions(), Responses())}


def protocol_named(name: str) -> Protocol:
    if name not in PROTOCOLS:
        raise InputError(unknown("API", name, PROTOCOLS))
    return PROTOCOLS[name]


def _merged(name: str, ours: Any, theirs: Any) -> Any:
    if isinstance(ours, dict) and isinstance(theirs, Mapping) and ours.keys().isdisjoint(theirs):
        return {**ours, **theirs}
    raise InputError(f"--extra sets {name}, which another option has set")


def _as_input(message: Message) -> Message:
    if isinstance(message["content"], str):
        return message
    parts = [
        {"type": "input_image", "image_url": p["image_url"]["url"], "detail": p["image_url"].get("detail", "auto")}
        if p["type"] == "image_url"
        else {"type": "output_text" if message["role"] == "assistant" else "input_text", "text": p["text"]}
        for p in message["content"]
    ]
    return {**message, "content": parts}


def _joined(parts: Sequence[Any], kind: str, key: str = "text") -> str | None:
    return "\n".join(part[key] for part in parts if part["type"] == kind) or None


def _text(value: Any, strict: bool = True) -> str | None:
    if strict and not isinstance(value, str | None):
        raise TypeError
    return encodable(value) if isinstance(value, str) else None


def _usage(payload: Any, prompt: str, completion: str) -> dict[str, int]:
    usage = payload.get("usage") or {}
    counts = {
        "input_tokens": usage.get(prompt),
        "output_tokens": usage.get(completion),
        "reasoning_tokens": (usage.get(f"{completion}_details") or {}).get("reasoning_tokens"),
    }
    return {name: number for name, count in counts.items() if (number := whole_number(count)) is not None}


def whole_number(value: object) -> int | None:
    """A file that went through a data frame may hold 200.0 or "200"."""
    match = re.fullmatch(r"([0-9]{1,12})(\.0)?", str(value))
    return int(match[1]) if match else None
