"""The rows of OpenAI's batch files."""

from collections.abc import Mapping
from typing import Any

from causalarc.models.chat import ChatError, Reply
from causalarc.models.failures import meaning, reason_in
from causalarc.models.wire import PROTOCOLS, Protocol, whole_number

MOST_REQUESTS, MOST_BYTES = 50_000, 200_000_000  # in one file


def request_row(name: str, protocol: Protocol, body: Mapping[str, Any]) -> dict[str, Any]:
    return {"custom_id": name, "method": "POST", "url": f"/v1{protocol.path}", "body": body}


def reply_in(row: Mapping[str, Any]) -> Reply:
    """The reply in a row of an output file or an error file. A request that failed raises ChatError."""
    response = row.get("response")
    if row.get("error") or not isinstance(response, dict):
        raise ChatError(f"the batch did not run it: {reason_in(row.get('error'))[:400]}")
    status, body = whole_number(response.get("status_code", 200)), response.get("body")
    if status != 200:
        cause = f"the server answered {status}: {reason_in(body)[:400]}"
        if status == 400 and meaning(status, cause, proven=True) == "refusal":
            return Reply(cause, "refused")
        raise ChatError(cause)
    return PROTOCOLS["responses" if isinstance(body, dict) and "output" in body else "chat"].read(body)
