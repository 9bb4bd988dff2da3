"""A model behind an OpenAI-compatible endpoint."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from threading import Lock
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import orjson

from causalarc.errors import InputError
from causalarc.models.call_log import Call, current_log
from causalarc.models.chat import ChatError, Message, NoToolsError, Reply, Sampling, TransientError
from causalarc.models.costs import estimate_prompt, image_sizes, seems_blind
from causalarc.models.cut_prompts import CutDetector
from causalarc.models.metered import MeteredModel, Traffic
from causalarc.models.outcomes import BadRequestError, OnlyReasoningError, reason_in, refusal_in, refuses_tools
from causalarc.models.protocols import protocol_named
from causalarc.problems.pictures import image_part, image_urls

if TYPE_CHECKING:
    from causalarc.models.transport import Received, Transport

OPENAI = "https://api.openai.com/v1"
NO_KEY = "none"  # given as the key, it keeps that of the environment from being sent
_SHORTEST_KEY = 8  # anything shorter is a placeholder, and blotting it out would garble the text
_KEY_HINTS = {"": "; OPENAI_API_KEY is not set", NO_KEY: "; no key was named for this second endpoint"}
_OPENAI_HOSTS = "api.openai.com", ".openai.azure.com"

# Ollama and DeepSeek read only the older name, and ignore the newer in silence. OpenAI refuses the older aloud.
_NEW_LIMIT, _OLD_LIMIT = "max_completion_tokens", "max_tokens"
_NOT_TAKEN = re.compile(
    r"unsupported|not (be )?(supported|permitted|allowed)|unknown|unrecognized|unexpected|extra|both|same time"
    r"|exclusive|only one|instead|deprecated",
    re.IGNORECASE,
)
_FEW_TOKENS = 16  # the lowest limit that every server takes, and the most by which one may count past a limit
_MOST_ONLY_REASONING = 3  # replies, while none has had any other text


class Endpoint(MeteredModel):
    """A model behind any server that speaks OpenAI's API.

    - `name`, `base_url`: the server's name for the model, and its address. The default address is OpenAI's.
    - `api_key`: by default, that in `OPENAI_API_KEY`.
    - `api`: "chat" for Chat Completions, or "responses".
    - `traffic`: a `Traffic`, for retries, the rate, the timeout and the cache.
    - `sampling`: any of `max_tokens`, `temperature`, `reasoning_effort`, `seed`, and `extra`, a dict of further fields
      for the request. What you leave out is not sent.
    """

    carries_turns = True

    def __init__(
        self,
        name: str,
        base_url: str | None = None,
        *,
        api_key: str | None = None,
        api: str = "chat",
        traffic: Traffic | None = None,
        **sampling: Any,
    ) -> None:
        super().__init__(name, traffic)
        self.sampling, self._protocol = Sampling(**sampling), protocol_named(api)
        self._protocol.body(name, [], self.sampling, 0)  # a clash of options is found before a run begins
        url = address_or_default(base_url)
        self.address, parts = _public_address(url), urlsplit(url)
        self._url = parts._replace(path=parts.path.rstrip("/") + self._protocol.path).geturl()
        self._key = (api_key or os.environ.get("OPENAI_API_KEY") or "").strip()
        if not self._key and self.address == OPENAI:
            raise InputError("no API key: set OPENAI_API_KEY, or give --base-url for a server that needs none")
        # The environment's other credentials go only where its key goes.
        self._credentials = _headers_in_environment() if not api_key or url == address_or_default(None) else {}
        self._credentials.setdefault("authorization", f"Bearer {self._key or NO_KEY}")
        if not all(text.isascii() and text.isprintable() for pair in self._credentials.items() for text in pair):
            raise InputError("the API key, or a header for it, holds a character that no key has; copy it again")
        self._is_openai = (parts.hostname or "").endswith(_OPENAI_HOSTS)
        self._limit_names = (_NEW_LIMIT,) if self._is_openai else (_NEW_LIMIT, _OLD_LIMIT)
        self._transport: Transport | None = None
        self._lock, self._sight_checked = Lock(), False
        self._forget_server()

    def _forget_server(self) -> None:
        """It may be started again with other settings before the next run."""
        self._cuts = CutDetector(self._count_tokens)
        self._takes_settings, self._has_answered, self._only_reasoning = False, False, 0
        self._takes_no_tools = False

    def settings(self) -> dict[str, Any]:
        return {"base_url": self.address, "api": self._protocol.name, **self.sampling.record()}

    def close(self) -> None:
        with self._lock:
            transport, self._transport = self._transport, None
            self._forget_server()
        if transport is not None:
            transport.close()

    def send(self, messages: Sequence[Message], attempt: int) -> Reply:
        offers_tools = bool(messages and messages[-1].get("tools")) and "tool_choice" not in messages[-1]
        if offers_tools and self._takes_no_tools:
            raise NoToolsError("the server takes no tools")
        received, payload = self._post(messages, self.sampling, attempt)
        if offers_tools and refuses_tools(received.status, payload):
            if not self._takes_no_tools:
                self._takes_no_tools = True
                current_log().notice(f"Note: {self.name} will act in plain text: {reason_in(payload)[:400]}")
            raise NoToolsError("the server takes no tools")
        try:
            reply = self._answer(messages, received, payload)
            is_turn = not reply.lapse and any("tools" in message for message in messages)
            return replace(reply, carried=self._protocol.carried(payload)) if is_turn else reply
        except (ChatError, InputError) as error:
            self._charge(payload, str(error))
            if type(error) is not InputError:
                raise
            hint = _KEY_HINTS.get(self._key, "") if received.status == 401 else ""
            raise InputError(f"{self.name} at {self.address}: {error}{hint}") from None

    def _answer(self, messages: Sequence[Message], received: "Received", payload: Any) -> Reply:
        try:
            if received.status != 200:
                return refusal_in(received.status, payload, received.headers, image_sizes(messages))
            reply = self._protocol.read(payload)
        except BadRequestError as error:
            if self._settings_at_fault(error, messages):
                raise InputError(str(error)) from None
            raise
        except OnlyReasoningError as error:
            if not self._has_answered:  # else the parser works, and it was the model that gave no answer
                self._only_reasoning += 1
                if self._only_reasoning >= _MOST_ONLY_REASONING and not current_log().has_heard(self):
                    raise InputError(str(error)) from None
                raise
            reply = error.reply
        self._takes_settings = True
        self._has_answered |= bool((reply.text or reply.tool_calls) and not reply.lapse)
        self._check_limit(reply.usage)
        if tokens := reply.usage.get("input_tokens"):
            is_ollama = payload.get("system_fingerprint") == "fp_ollama"
            self._check_whole(messages, tokens, is_ollama)
            self._check_sight(messages, tokens)
            written = reply.usage.get("output_tokens", 0)
            if is_ollama and not reply.lapse and self._cuts.was_outgrown(messages, tokens, written):
                current_log().notice("A reply outgrew the context, and counts as cut off; see OLLAMA_CONTEXT_LENGTH")
                return replace(reply, lapse="truncated")  # as on a server that stops there
        return reply

    def _settings_at_fault(self, error: BadRequestError, messages: Sequence[Message]) -> bool:
        """Unless the server's words and the run's log leave no doubt, the settings are tried with another prompt."""
        if self._takes_settings:
            return False
        if error.of_settings != current_log().has_heard(self):
            return error.of_settings
        text, image = "Reply with the word OK.", next(image_urls(messages), None)
        content = [image_part(image), {"type": "text", "text": text}] if image else text
        turns = [message for message in messages if message["role"] == "system"]
        received, payload = self._post([*turns, {"role": "user", "content": content}], self.sampling)
        self._charge(payload, "a test of the settings")
        self._takes_settings |= received.status == 200
        return received.status in (400, 422)

    def _check_limit(self, usage: Mapping[str, int]) -> None:
        said, limit = usage.get("output_tokens", 0) - usage.get("reasoning_tokens", 0), self.sampling.max_tokens
        if limit and said > 1.1 * limit + _FEW_TOKENS:
            raise InputError(
                f"it sent {said:,} tokens, so it ignores the limit of {limit:,}; "
                "leave out --max-tokens, and give the server's own field for a limit with --extra"
            )

    def _check_whole(self, messages: Sequence[Message], tokens: int, known_to_cut: bool) -> None:
        if self._cuts.was_cut(messages, tokens, known_to_cut):
            raise InputError(
                f"the server cut a prompt of about {max(tokens, estimate_prompt(messages)):,} tokens to {tokens:,}; "
                "start it with a context that holds the prompt and the reply (OLLAMA_CONTEXT_LENGTH in Ollama)"
            )

    def _count_tokens(self, messages: Sequence[Message]) -> int | None:
        """None if the server refuses the request, as an honest one does when a prompt is too long."""
        extra = {name: value for name, value in self.sampling.extra.items() if not re.match("max_.*tokens", name)}
        received, payload = self._post(messages, replace(self.sampling, max_tokens=_FEW_TOKENS, extra=extra))
        self._charge(payload, "a test of whether a prompt was cut")
        if tokens := self._protocol.usage(payload).get("input_tokens"):
            return tokens
        try:
            refusal_in(received.status, payload, received.headers)
        except ChatError as error:
            if isinstance(error, TransientError):  # the doubt stands, so the reply cannot count
                raise
        return None

    def _check_sight(self, messages: Sequence[Message], tokens: int) -> None:
        """Only a warning, since a server may also see images and leave them out of its count."""
        if not self._sight_checked and any(image_urls(messages)) and seems_blind(messages, tokens):
            self._sight_checked = True
            current_log().notice(
                f"Warning: {self.name} counted {tokens} input tokens, about as many as the text alone has. "
                "If the model takes no images, its server is dropping them, and the scores mean nothing."
            )

    def _charge(self, payload: Any, why: str) -> None:
        """Logs the tokens of a response that is paid for, and is no answer."""
        if any((usage := self._protocol.usage(payload)).values()):
            current_log().record(Call(self.name, "", 0, Reply(None, usage=usage), discarded=why))

    def _post(self, messages: Sequence[Message], sampling: Sampling, attempt: int = 0) -> tuple["Received", Any]:
        """The response and its JSON. A server that refuses one name of the limit is asked again with the other."""
        body, names = self._protocol.body(self.name, messages, sampling, attempt), self._limit_names
        if limited := sampling.max_tokens and _NEW_LIMIT in body:
            body = dict.fromkeys(names, body.pop(_NEW_LIMIT)) | body
        if self._is_openai and self._protocol.name == "responses":
            body.setdefault("store", False)  # else it keeps every prompt
        received = self._connection().post(orjson.dumps(body, default=dict))
        text = received.text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_KEY else received.text
        try:
            payload = json.loads(text)  # not orjson, which rejects half of a surrogate pair
        except (ValueError, RecursionError):
            payload = text
        if limited and received.status in (400, 422) and _NOT_TAKEN.search(reason := reason_in(payload)):
            other = _NEW_LIMIT if len(names) > 1 and _OLD_LIMIT in reason else _OLD_LIMIT
            if names != (_OLD_LIMIT,) and (other == _NEW_LIMIT or _NEW_LIMIT in reason):
                self._limit_names = (other,)
                return self._post(messages, sampling, attempt)
        return received, payload

    def _connection(self) -> "Transport":
        with self._lock:
            if self._transport is None:
                from causalarc.models.transport import Transport  # `--help` need not wait for the HTTP library

                self._transport = Transport(self._url, self._credentials, self.traffic.timeout, self.address)
            return self._transport


def address_or_default(url: str | None) -> str:
    return (url or os.environ.get("OPENAI_BASE_URL") or OPENAI).strip().rstrip("/")


def _headers_in_environment() -> dict[str, str]:
    """The variables that OpenAI's own client reads."""
    lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
    pairs = [line.split(":", 1) for line in lines if ":" in line]
    pairs += [["OpenAI-Organization", os.environ.get("OPENAI_ORG_ID", "")]]
    pairs += [["OpenAI-Project", os.environ.get("OPENAI_PROJECT_ID", "")]]
    return {name.strip().lower(): value.strip() for name, value in pairs if value.strip()}


def _public_address(url: str) -> str:
    """The address without a user, a password or a query, any of which may hold a secret."""
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
    except ValueError:
        sound = False
    if not sound or " " in url:
        raise InputError("--base-url must be an address that begins with http:// or https://, such as " + OPENAI)
    if parts.path.rstrip("/").endswith(("/chat/completions", "/responses")):
        raise InputError("--base-url must stop before /chat/completions or /responses; it usually ends in /v1")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"
