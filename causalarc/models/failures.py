"""What a server's error means: try again, fail this problem, count a refusal, or stop the run."""

import math
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any, Literal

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
_POLICY = re.compile(r"content_filter|content_policy|invalid_prompt", re.IGNORECASE)


def meaning(status: int, reason: str, proven: bool) -> Literal["transient", "problem", "refusal", "fatal"]:
    """`proven`: these settings have had a reply already, so a request that is now called bad is bad in its prompt."""
    if "insufficient_quota" in reason:
        return "fatal"
    if status == 413 or (status not in (401, 403, 404, 429) and _TOO_LONG.search(reason)):
        return "problem"
    if status in (408, 409, 429) or status >= 500:
        return "transient"
    if status not in (400, 422):
        return "fatal"
    return "refusal" if _POLICY.search(reason) else "problem" if proven else "fatal"


def image_fault(status: int, reason: str) -> Literal["takes none", "these"] | None:
    """Of a request that held images. Some servers say either with status 500, though no retry can help."""
    if status in (401, 403, 429) or _POLICY.search(reason):
        return None
    if _NO_IMAGES.search(reason):
        return "takes none"
    return "these" if status == 413 or _BAD_IMAGE.search(reason) else None


def reason_in(body: Any) -> str:
    """The server's own words, with the code and the parameter that it names."""
    if isinstance(body, Mapping) and isinstance(body.get("error"), Mapping | str):
        body = body["error"]
    if not isinstance(body, Mapping):
        return " ".join(str(body or "no reason given").split())
    details = [str(body[name]) for name in ("code", "param") if body.get(name)]
    words = " ".join(str(body.get("message") or body.get("detail") or dict(body)).split())
    return f"{words} ({', '.join(details)})" if details else words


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
