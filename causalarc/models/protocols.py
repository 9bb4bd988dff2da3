"""The two OpenAI protocols, as plain JSON. Live requests and batch files share them."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from causalarc.errors import InputError, brief, unknown
from causalarc.models.chat import ChatError, Message, Reply, Sampling, ToolCall, TransientError, encodable
from causalarc.models.outcomes import accepted, reason_in, refusal_in, stop_reason

MOST_BATCH_REQUESTS, MOST_BATCH_BYTES = 50_000, 200_000_000  # in one file
# DeepSeek and llama.cpp use the first, vLLM and Ollama the second, OpenRouter the third, LiteLLM and Gemini the rest.
_REASONING_FIELDS = "reasoning_content", "reasoning", "reasoning_details", "thinking_blocks", "extra_content"
_OF_THE_REQUEST = "tools", "tool_choice"


class WireProtocol(ABC):
    name: str
    title: str
    path: str
    token_names: tuple[str, str]

    def body(self, model: str, messages: Sequence[Message], sampling: Sampling, attempt: int) -> dict[str, Any]:
        fields = self._fields(messages, sampling) | {
            "temperature": sampling.temperature,
            "seed": sampling.seed_for(attempt),
        }
        body = {"model": model} | {name: value for name, value in fields.items() if value is not None}
        for name, value in sampling.extra.items():
            if name == "tool_choice" and name in body:  # the user's choice holds until a lab has closed
                continue
            body[name] = _merged(name, body[name], value) if name in body else value
        return body

    def batch_row(self, name: str, body: Mapping[str, Any]) -> dict[str, Any]:
        return {"custom_id": name, "method": "POST", "url": f"/v1{self.path}", "body": body}

    def read(self, payload: Any) -> Reply:
        """The reply in a response with status 200, which may be anything."""
        try:
            return refusal_in(200, payload, {}) if payload.get("error") else accepted(self._reply(payload))
        except (AttributeError, LookupError, TypeError):
            raise TransientError(f"the server's answer is not {self.title}: {brief(payload, 100)}") from None

    def usage(self, payload: Any) -> dict[str, int]:
        """All that is billed, also for a response that is no answer. Output tokens include those of reasoning."""
        usage, (inward, outward) = _field(payload, "usage"), self.token_names
        prompt, output, total = (whole_number(_field(usage, name)) for name in (inward, outward, "total_tokens"))
        reasoning = whole_number(_field(usage, f"{outward}_details", "reasoning_tokens"))
        cached = whole_number(_field(usage, f"{inward}_details", "cached_tokens")) or 0
        if prompt is not None:
            uncounted = (total or 0) - prompt - (output or 0)
            if cached > prompt or cached == uncounted:  # it leaves cached tokens out of the prompt's
                prompt, uncounted = prompt + cached, uncounted - cached
            if uncounted > 0:  # Gemini and xAI count reasoning in the total alone
                output, reasoning = (output or 0) + uncounted, reasoning or uncounted
        if output is not None and reasoning and reasoning > output and total is None:
            output += reasoning
        counts = {"input_tokens": prompt, "output_tokens": output, "reasoning_tokens": reasoning}
        return {name: count for name, count in counts.items() if count is not None}

    @abstractmethod
    def carried(self, payload: Any) -> dict[str, Any]:
        """What must go back with a reply that `read` took, so that the model keeps its reasoning in the next turn."""

    @abstractmethod
    def _fields(self, messages: Sequence[Message], sampling: Sampling) -> dict[str, Any]: ...

    @abstractmethod
    def _reply(self, payload: Any) -> Reply: ...


class ChatCompletions(WireProtocol):
    name, title, path = "chat", "a chat completion", "/chat/completions"
    token_names = "prompt_tokens", "completion_tokens"

    def _fields(self, messages: Sequence[Message], sampling: Sampling) -> dict[str, Any]:
        plain, tools, choice = _lifted(messages)
        return {
            "messages": plain,
            "tools": [{"type": "function", "function": tool} for tool in tools] or None,
            "tool_choice": choice,
            "max_completion_tokens": sampling.max_tokens,
            "reasoning_effort": sampling.reasoning_effort,
        }

    def _reply(self, payload: Any) -> Reply:
        choice = payload["choices"][0]
        if choice.get("error"):
            return refusal_in(200, choice, {})
        # Null says that the reply never ended. A server that has no such field says nothing of any reply.
        stopped = stop_reason(choice.get("finish_reason", "stop"))
        message = choice.get("message") or {} if stopped else choice["message"]
        content, refusal = message.get("content"), message.get("refusal")
        text = _joined(content, "text") if isinstance(content, list) else content
        return Reply(
            _text(text or refusal or text),
            "refused" if refusal else stopped,
            self.usage(payload),
            _text(message.get("reasoning_content") or message.get("reasoning") or None, strict=False),
            _text(payload.get("model"), strict=False),
            tuple(
                _tool_call(call["function"], call.get("id"), _kept(call, ["extra_content"]))
                for call in (() if stopped else message.get("tool_calls") or ())
            ),
        )

    def carried(self, payload: Any) -> dict[str, Any]:
        message = payload["choices"][0]["message"]
        return _kept(message, [*_REASONING_FIELDS, *["content"] * isinstance(message.get("content"), list)])


class Responses(WireProtocol):
    name, title, path = "responses", "a response", "/responses"
    token_names = "input_tokens", "output_tokens"

    def _fields(self, messages: Sequence[Message], sampling: Sampling) -> dict[str, Any]:
        plain, tools, choice = _lifted(messages)
        return {
            "input": [item for message in plain for item in _as_items(message)],
            # Strict, which is the default here, would have every control set in every experiment.
            "tools": [{"type": "function", **tool, "strict": False} for tool in tools] or None,
            "tool_choice": choice,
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
        reason = _field(payload, "incomplete_details", "reason") or "length"
        return Reply(
            _text(_joined(said, "output_text") or refusal),
            "refused" if refusal else stop_reason(reason) if status == "incomplete" else None,
            self.usage(payload),
            _text("\n\n".join(part["text"] for part in thought) or None),
            _text(payload.get("model"), strict=False),
            tuple(_tool_call(item, item.get("call_id"), {}) for item in items if item["type"] == "function_call"),
        )

    def carried(self, payload: Any) -> dict[str, Any]:
        """A reasoning item is taken back only together with the items that followed it."""
        return _kept(payload, ["output"]) if any(item["type"] == "reasoning" for item in payload["output"]) else {}


PROTOCOLS: dict[str, WireProtocol] = {protocol.name: protocol for protocol in (ChatCompletions(), Responses())}


def protocol_named(name: str) -> WireProtocol:
    if name not in PROTOCOLS:
        raise InputError(unknown("API", name, PROTOCOLS))
    return PROTOCOLS[name]


def batch_reply(row: Mapping[str, Any]) -> Reply:
    """The reply in a row of a batch's output file or error file. A request that failed raises ChatError."""
    response = row.get("response")
    if row.get("error") or not isinstance(response, dict):
        raise ChatError(f"the batch did not run it: {reason_in(row.get('error'))[:400]}")
    status, body = whole_number(response.get("status_code", 200)), response.get("body")
    try:
        if status != 200:
            return refusal_in(status or 500, body, {})
        return PROTOCOLS["responses" if isinstance(body, dict) and "output" in body else "chat"].read(body)
    except InputError as error:  # there is no run to stop
        raise ChatError(str(error)) from None


def _merged(name: str, ours: Any, theirs: Any) -> Any:
    if isinstance(ours, dict) and isinstance(theirs, Mapping) and ours.keys().isdisjoint(theirs):
        return {**ours, **theirs}
    raise InputError(f"--extra sets {name}, which another option has set")


def _lifted(messages: Sequence[Message]) -> tuple[list[Message], list[dict[str, Any]], str | None]:
    """The messages without the fields that they hold for the request, and those: its tools, and the choice of them."""
    latest = {name: message[name] for message in messages for name in _OF_THE_REQUEST if name in message}
    plain = [{name: value for name, value in message.items() if name not in _OF_THE_REQUEST} for message in messages]
    return plain, latest.get("tools", []), latest.get("tool_choice")


def _tool_call(function: Any, call_id: Any, extra: dict[str, Any]) -> ToolCall:
    arguments = function.get("arguments") or "{}"
    written = encodable(arguments if isinstance(arguments, str) else json.dumps(arguments))
    return ToolCall(_text(function.get("name")) or "", written, _text(call_id, strict=False), extra)


def _kept(fields: Mapping[str, Any], names: Sequence[str]) -> dict[str, Any]:
    """Those that are filled in, as a log can hold them."""
    text = json.dumps({name: fields[name] for name in names if fields.get(name)}, ensure_ascii=False)
    kept: dict[str, Any] = json.loads(encodable(text))
    return kept


def _as_items(message: Message) -> list[Message]:
    if message["role"] == "tool":
        return [{"type": "function_call_output", "call_id": message["tool_call_id"], "output": message["content"]}]
    calls = [{"type": "function_call", "call_id": c["id"], **c["function"]} for c in message.get("tool_calls", ())]
    if "output" in message:
        mended = iter(calls)
        return [item | next(mended, {}) if item["type"] == "function_call" else item for item in message["output"]]
    if calls:
        return [{"role": "assistant", "content": message["content"]}] * bool(message["content"]) + calls
    return [_as_input(message)]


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


def _field(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def whole_number(value: object) -> int | None:
    """A file that went through a data frame may hold 200.0 or "200"."""
    if value is None:
        return None
    match = re.fullmatch(r"([0-9]{1,12})(\.0)?", str(value))
    return int(match[1]) if match else None
