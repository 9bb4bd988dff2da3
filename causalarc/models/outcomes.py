"""Decides what a response is, for live requests and for files of replies alike.

Only what the model finished is an answer, and comes back as a Reply. All else is raised: a TransientError is sent
again, any other ChatError leaves its problem to be resumed, and an InputError stops the run.
"""

import math
import re
import time
from collections.abc import Mapping, Sequence
from email.utils import parsedate_to_datetime
from typing import Any

from causalarc.errors import InputError, brief
from causalarc.models.chat import ChatError, CrowdedError, Reply, StopReason, TransientError, encodable

_FINISHED = (
    "stop", "stop_sequence", "end_turn", "eos", "eos_token", "complete", "completed", "tool_calls", "tool_use",
    "function_call",
)  # fmt: skip
_CUT_OFF = "length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded"
_FILTERED = (
    "content_filter", "content_filtered", "refusal", "safety", "recitation", "blocklist", "prohibited_content", "spii",
    "guardrail_intervened",
)  # fmt: skip
_ENDINGS: dict[str, StopReason | None] = {
    **dict.fromkeys(_FINISHED),
    **dict.fromkeys(_CUT_OFF, "truncated"),
    **dict.fromkeys(_FILTERED, "refused"),
}

_NO_CREDIT = re.compile(
    r"insufficient[ _](quota|balance|credits?)|credit[ _]balance|spend[ _]limit[ _]exceeded|billing_hard_limit",
    re.IGNORECASE,
)
_CROWDED = re.compile(r"context size has been exceeded|KV cache is full", re.IGNORECASE)  # llama.cpp's slots share one
_TOO_LONG = re.compile(
    r"context[ _](length|window|size|limit)|(prompt|input|request|messages?) (is |are )?too (long|large)"
    r"|the prompt has \d+ tokens|input token count|longer than the maximum|above_max_length|`inputs` tokens",
    re.IGNORECASE,
)
_NO_IMAGES = re.compile(
    r"(not|n't) (support|accept|allow|take)s? (any )?(image|vision|multi-?modal)|not an? (multi-?modal|vision)"
    r"|(image|vision)(s|_url| inputs?| content)?\W{0,3}(is|are) (not|only) (supported|enabled|allowed)"
    r"|no endpoints found that support image|required for image input|unknown variant\W{1,3}image_url"
    r"|content\W{0,3}must be a string|at most 0 image",
    re.IGNORECASE,
)
_BAD_IMAGE = re.compile(
    r"(invalid|unsupported|corrupt\w*|truncated|too many|at most \d+|maximum of \d+)[ _]image|image_parse_error"
    r"|(identify|process|decode|load|read|parse) (the )?image|image\b.{0,60}(too (large|big|small)|exceed|truncated)",
    re.IGNORECASE,
)
_NO_TOOLS = re.compile(
    r"(not|n't|no endpoints found that) supports?\W{1,3}(tool|function)"
    r"|(tool|function[ _]call).{0,60}(not (supported|enabled|allowed|permitted)|unsupported|requires --)"
    r"|(unsupported|unknown|unrecognized|unexpected|extra).{0,60}\btools\b",
    re.IGNORECASE,
)
_POLICY = re.compile(r"content_filter|content_policy|invalid_prompt", re.IGNORECASE)
_MODERATION = re.compile(r"moderation|flagged", re.IGNORECASE)
_BAD_SETTING = re.compile(
    r"(unsupported|unexpected|unknown|unrecognized)[ _](request )?(parameter|value|field|argument)"
    r"|max_(\w+_)?tokens|temperature|reasoning[_.]effort|api[ _]key",
    re.IGNORECASE,
)
_BLIND = "Choose a model that can; only a reasoner can do without, given --perceiver and --descriptions-only"


class BadRequestError(ChatError):
    """The fault is in this prompt, or else in a setting that every request has. `of_settings`: the server says so."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.of_settings = bool(_BAD_SETTING.search(cause))


class OnlyReasoningError(ChatError):
    """A finished reply that is all in the reasoning field. Only a server's other replies can tell whose fault it is."""

    def __init__(self, reply: Reply) -> None:
        super().__init__(
            "the whole reply came in the reasoning field; check the server's reasoning parser "
            "(--reasoning-parser in vLLM and SGLang, --reasoning-format in llama.cpp)"
        )
        self.reply = reply


def stop_reason(ending: object) -> StopReason | None:
    """None for a reply that the model finished. Takes any spelling, such as `FinishReason.MAX_TOKENS`."""
    word = str(ending).partition(":")[0].rpartition(".")[2].strip().lower()
    if word not in _ENDINGS:
        raise TransientError(f"the server broke off its reply ({brief(ending)})")
    return _ENDINGS[word]


def accepted(reply: Reply) -> Reply:
    """A reply whose ending is known, unless its words never came."""
    if reply.lapse or reply.tool_calls or (reply.text and not reply.text.isspace()):
        return reply
    if reply.reasoning and not reply.reasoning.isspace():
        raise OnlyReasoningError(reply)
    if not reply.usage.get("output_tokens"):  # else the model itself chose to say nothing
        raise TransientError("the server sent an empty reply, and counted no tokens for it")
    return reply


def refusal_in(status: int, body: Any, headers: Mapping[str, str], images: Sequence[tuple[int, int]] = ()) -> Reply:
    """Of all failures only a content filter's counts as a reply. The others are raised."""
    error = _error_in(body)
    reason = encodable(_reason(error))
    cause = f"the server answered {status}: {reason[:400]}"
    if status == 200:  # a gateway had sent its own status by the time that the provider failed
        code = error.get("code") if isinstance(error, Mapping) else None
        status = code if isinstance(code, int) and 400 <= code < 600 else 500
    if images:
        width, height = max(images, key=math.prod)
        cause += f"; the request held {len(images)} image{'s' * (len(images) > 1)} of up to {width}x{height} pixels"
    wait = _retry_delay(error) if (asked := retry_after(headers)) is None else asked
    if status == 402 and wait is not None:  # credit is held for requests in flight
        raise TransientError(cause, wait)
    if _NO_CREDIT.search(reason):
        raise InputError(cause)
    if status in (400, 422) and _POLICY.search(reason):
        return Reply(cause, "refused")
    if status == 403 and (_MODERATION.search(reason) or _POLICY.search(reason)):
        raise ChatError(cause)
    if status not in (401, 403, 429):  # some servers say what follows with 500, though no retry can help
        if images and _NO_IMAGES.search(reason):
            raise InputError(f"it cannot take images: {cause}. {_BLIND}")
        if status >= 500 and _CROWDED.search(reason):
            raise CrowdedError(cause)
        if status == 413 or (images and _BAD_IMAGE.search(reason)) or (status != 404 and _TOO_LONG.search(reason)):
            raise ChatError(cause)
    if status in (408, 409, 429) or status >= 500:
        raise TransientError(cause, wait)
    raise BadRequestError(cause) if status in (400, 422) else InputError(cause)


def refuses_tools(status: int, body: Any) -> bool:
    return status in (400, 404, 422, 500, 501) and bool(_NO_TOOLS.search(reason_in(body)[:2000]))


def reason_in(body: Any) -> str:
    """The server's own words, with the codes that it gives and the cause that a gateway passes on."""
    return _reason(_error_in(body))


def _error_in(body: Any) -> Any:
    body = body[0] if isinstance(body, list) and body else body
    return body["error"] if isinstance(body, Mapping) and isinstance(body.get("error"), Mapping | str) else body


def _reason(error: Any) -> str:
    if not isinstance(error, Mapping):
        return " ".join(str(error or "no reason given").split())
    details = [error.get(name) for name in ("code", "type", "param")]
    if isinstance(metadata := error.get("metadata"), Mapping):
        details += [metadata.get("raw"), metadata.get("reasons")]
    words = error.get("message") or error.get("detail") or dict(error)
    listed = ", ".join(dict.fromkeys(str(detail) for detail in details if detail))
    return " ".join((f"{words} ({listed})" if listed else str(words)).split())


def _retry_delay(error: Any) -> float | None:
    """Google gives the wait in the body, as "39s"."""
    details = error.get("details") if isinstance(error, Mapping) else None
    for detail in details if isinstance(details, list) else ():
        if isinstance(detail, Mapping) and re.fullmatch(r"\d+(\.\d+)?s", delay := str(detail.get("retryDelay"))):
            return float(delay[:-1])
    return None


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that the server asks us to wait, given as milliseconds, seconds or a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        try:
            seconds = float(headers.get(name, "")) * unit
        except ValueError:
            continue
        if 0 <= seconds < math.inf:
            return seconds
    try:
        return max(0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None
