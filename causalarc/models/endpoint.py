"""A model behind an OpenAI-compatible endpoint."""

import json
import os
from collections.abc import Sequence
from threading import Lock
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from causalarc.errors import InputError
from causalarc.models.chat import ChatError, Reply, TransientError, UnreachableError, encodable
from causalarc.models.costs import image_sizes, seems_blind
from causalarc.models.failures import image_fault, meaning, reason_in, retry_after
from causalarc.models.ledger import current_ledger
from causalarc.models.metered import MeteredModel, Traffic
from causalarc.models.sampling import Sampling
from causalarc.models.wire import protocol_named
from causalarc.problems.problem import Message

if TYPE_CHECKING:
    import openai

OPENAI = "https://api.openai.com/v1"
NO_KEY = "none"  # given as the key, it keeps that of the environment from being sent
_SHORTEST_KEY = 8  # anything shorter is a placeholder, and blotting it out would garble the text
_KEY_HINTS = {"": "; OPENAI_API_KEY is not set", NO_KEY: "; no key was named for this second endpoint"}
_BLIND = "Choose a model that can; only a reasoner can do without, given --perceiver and --descriptions-only"


class Endpoint(MeteredModel):
    """Speaks Chat Completions or Responses. `sampling` takes the fields of `Sampling`, such as `max_tokens`."""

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
        self._url = (base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI).strip().rstrip("/")
        self.address = _public_address(self._url)
        self._key = (api_key or os.environ.get("OPENAI_API_KEY") or "").strip()
        if not self._key and self.address == OPENAI:
            raise InputError("no API key: set OPENAI_API_KEY, or give --base-url for a server that needs none")
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError("the API key holds a character that no key has; copy it again")
        self._client: openai.OpenAI | None = None
        self._lock, self._proven, self._sight_checked = Lock(), False, False

    def settings(self) -> dict[str, Any]:
        return {"base_url": self.address, "api": self._protocol.name, **self.sampling.record()}

    def close(self) -> None:
        with self._lock:
            client, self._client = self._client, None
        if client is not None:
            client.close()

    def send(self, messages: Sequence[Message], attempt: int) -> Reply:
        import openai

        body = self._protocol.body(self.name, messages, self.sampling, attempt)
        try:
            # As bytes, because the client's own types are slow to build and are not checked anyway.
            raw = self._connection().post(self._protocol.path, body=body, cast_to=bytes, options=_BEARER_ONLY)
        except openai.APIStatusError as error:
            return self._failure(error, messages)
        except openai.APITimeoutError as error:
            if "Connect" in type(error.__cause__).__name__:
                raise UnreachableError(f"cannot reach {self.address}: timed out") from None
            raise TransientError(f"no reply within {self.traffic.timeout:g} s; see --timeout") from None
        except openai.APIConnectionError as error:
            cause = self._without_key(str(error.__cause__ or error))
            if "Connect" in type(error.__cause__).__name__:
                raise UnreachableError(f"cannot reach {self.address}: {cause}") from None
            raise TransientError(f"the connection to {self.address} broke: {cause}") from None
        text = self._without_key(raw.decode(errors="replace"))
        try:
            payload = json.loads(text)  # not orjson, which rejects half of a surrogate pair
        except (ValueError, RecursionError):
            payload = text
        reply = self._protocol.read(payload)
        self._proven = True
        self._check_sight(messages, reply)
        return reply

    def _check_sight(self, messages: Sequence[Message], reply: Reply) -> None:
        """Only a warning, since a server may also see images and leave them out of its count."""
        tokens = reply.usage.get("input_tokens")
        if not self._sight_checked and tokens and image_sizes(messages) and seems_blind(messages, tokens):
            self._sight_checked = True
            current_ledger().notice(
                f"Warning: {self.name} counted {tokens} input tokens, about as many as the text alone has. "
                "If the model takes no images, its server is dropping them, and the scores mean nothing."
            )

    def _failure(self, error: "openai.APIStatusError", messages: Sequence[Message]) -> Reply:
        reason = encodable(self._without_key(reason_in(error.body)))
        cause = f"the server answered {error.status_code}: {reason[:400]}"
        if sizes := image_sizes(messages):
            width, height = max(sizes, key=lambda size: size[0] * size[1])
            cause += f"; the request held {len(sizes)} image{'s' * (len(sizes) > 1)} of up to {width}x{height} pixels"
            match image_fault(error.status_code, reason):
                case "takes none":
                    raise InputError(f"{self.name} at {self.address} cannot take images: {cause}. {_BLIND}") from None
                case "these":
                    raise ChatError(cause) from None
        match meaning(error.status_code, reason, self._proven):
            case "refusal":
                return Reply(cause, "refused")
            case "transient":
                raise TransientError(cause, retry_after(error.response.headers)) from None
            case "problem":
                raise ChatError(cause) from None
            case "fatal":
                hint = _KEY_HINTS.get(self._key, "") if error.status_code == 401 else ""
                raise InputError(f"{self.name} at {self.address}: {cause}{hint}") from None

    def _connection(self) -> "openai.OpenAI":
        import openai

        with self._lock:
            if self._client is None:
                timeout = openai.Timeout(self.traffic.timeout, connect=min(10, self.traffic.timeout))
                key = self._key or NO_KEY
                self._client = openai.OpenAI(base_url=self._url, api_key=key, max_retries=0, timeout=timeout)
            return self._client

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_KEY else text


# Left to itself, a bare `post` may also use an administrator's key from the environment.
_BEARER_ONLY: Any = {"security": {"bearer_auth": True}}


def _public_address(url: str) -> str:
    """The address without a user, a password or a query, any of which may hold a secret."""
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
    except ValueError:
        sound = False
    if not sound or " " in url:
        raise InputError("--base-url must be an address that begins with http:// or https://, such as " + OPENAI)
    if parts.path.endswith(("/chat/completions", "/responses")):
        raise InputError("--base-url must stop before /chat/completions or /responses; it usually ends in /v1")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
