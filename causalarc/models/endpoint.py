"""A model behind an OpenAI-compatible endpoint."""

import os
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from causalarc.errors import InputError
from causalarc.models.chat import ChatError, Model, Reply
from causalarc.problems.problem import Message
from causalarc.problems.solving import Lapse

_TOO_LONG = re.compile(r"context|too long|too many tokens|maximum.{0,40}(length|tokens)", re.IGNORECASE)
_LAPSES: dict[str, Lapse] = {"length": "truncated", "content_filter": "refused"}


class Endpoint(Model):
    """Speaks Chat Completions, and sends only the parameters that were set."""

    def __init__(
        self,
        name: str,
        base_url: str | None = None,
        *,
        api_key: str | None = None,
        max_tokens: int | None = None,
        temperature: float | None = None,
        retries: int = 2,
    ) -> None:
        import openai

        self.name = name
        self.base_url = base_url or os.environ.get("OPENAI_BASE_URL") or None
        self._key = api_key or os.environ.get("OPENAI_API_KEY")
        if self.base_url and urlsplit(self.base_url).scheme not in ("http", "https"):
            raise InputError("--base-url must begin with http:// or https://")
        if not self._key and not self.base_url:
            raise InputError("no API key: set OPENAI_API_KEY, or give --base-url for a server that needs none")
        given = {"max_completion_tokens": max_tokens, "temperature": temperature}
        self._parameters: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
        self._client = openai.OpenAI(base_url=self.base_url, api_key=self._key or "none", max_retries=retries)

    def settings(self) -> dict[str, Any]:
        url = urlsplit(str(self._client.base_url))
        return {"base_url": f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}", **self._parameters}

    def chat(self, messages: Sequence[Message], attempt: int = 0) -> Reply:
        import openai

        request: dict[str, Any] = {"model": self.name, "messages": list(messages), **self._parameters}
        try:
            response = self._client.chat.completions.create(**request)
            choice, usage = response.choices[0], response.usage
            text, refusal = choice.message.content, choice.message.refusal
        except openai.APIStatusError as error:
            reason = self._without_key(f"the server answered {error.status_code}: {error.body or error.message}")
            if error.status_code in (400, 401, 403, 404, 422) and not _TOO_LONG.search(reason):
                raise InputError(reason) from None
            raise ChatError(reason) from None
        except openai.APIError as error:
            raise ChatError(self._without_key(f"{self.settings()['base_url']}: {error}")) from None
        except (AttributeError, IndexError, TypeError, ValueError):
            raise ChatError("the server's answer is not a chat completion") from None
        tokens = {"input_tokens": usage.prompt_tokens, "output_tokens": usage.completion_tokens} if usage else {}
        return Reply(text or refusal, "refused" if refusal else _LAPSES.get(choice.finish_reason), tokens)

    def _without_key(self, text: str) -> str:
        return (text.replace(self._key, "[key]") if self._key else text)[:500]
