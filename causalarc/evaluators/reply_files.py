"""Reads files of replies: rows of `{"id", "reply"}`, or the output and error files of an OpenAI batch."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import orjson

from causalarc.errors import InputError
from causalarc.files import parse_json, read_lines, read_text
from causalarc.models.chat import ChatError, Reply, StopReason, encodable
from causalarc.models.outcomes import reason_in, stop_reason
from causalarc.models.protocols import batch_reply

_ENDING_KEYS = "finishreason", "stopreason", "donereason"  # as each provider names it
# Marks of a server's response or of a chat, as JSON. An answer that is an object has none.
_ENVELOPE = re.compile(
    r'"(?:(?:finish|stop|done)_?reason|role)": |"type": "(?:(?:output_)?text|thinking|reasoning)"', re.IGNORECASE
)


@dataclass(frozen=True)
class Row:
    id: str
    place: str
    reply: Reply | None = None
    error: str | None = None


def rows_in(path: Path) -> Iterator[Row]:
    count = 0
    for place, row in _objects(path):
        count += 1
        yield _row(row, place)
    if not count:
        raise InputError(f"{path}: it holds no replies")


def _objects(path: Path) -> Iterator[tuple[str, Any]]:
    """A row to a line, or one JSON array of rows."""
    first = next((line for _, line in read_lines(path)), "")
    if first.lstrip().startswith("["):
        rows = _parse(read_text(path), path)
        yield from ((f"{path}, row {number}", row) for number, row in enumerate(rows, 1))
    else:
        yield from ((f"{path}, line {number}", _parse(line, path, number)) for number, line in read_lines(path))


def _parse(text: str, path: Path, line: int | None = None) -> Any:
    try:
        return parse_json(text, path, line)
    except InputError as error:
        # Python itself writes NaN and half of a surrogate pair, which are not JSON.
        try:
            return orjson.loads(
                encodable(json.dumps(json.loads(text, parse_constant=lambda _: None), ensure_ascii=False))
            )
        except (ValueError, RecursionError):
            raise error from None


def _row(row: Any, place: str) -> Row:
    if isinstance(row, dict) and isinstance(row.get("custom_id"), str):
        if "response" not in row and "error" not in row:
            raise InputError(f'{place}: this is a batch\'s request, not its output: it has no "response"')
        try:
            return Row(row["custom_id"].strip(), place, batch_reply(row))
        except ChatError as error:
            return Row(row["custom_id"].strip(), place, error=str(error))
    if not isinstance(row, dict) or not isinstance(row.get("id"), str) or "reply" not in row:
        raise InputError(f'{place}: a row must be an object with a string "id" and a "reply"')
    try:
        return Row(row["id"].strip(), place, _reply_of(row, place))
    except ChatError as error:
        return Row(row["id"].strip(), place, error=str(error))


def _reply_of(row: dict[str, Any], place: str) -> Reply:
    """What went wrong counts wherever it is said: in the row, or in an object that stands as its reply."""
    lapse, saved = _lapse_of(row), row["reply"]
    if isinstance(saved, dict) and ("choices" in saved or saved.get("error") or saved.get("object") == "response"):
        reply = batch_reply({"response": {"body": saved}})
    elif isinstance(saved, dict) and ("content" in saved or isinstance(saved.get("message"), dict)):
        lapse = _lapse_of(saved) or lapse
        ending = "length" if lapse else "stop"  # one that lapsed may have no text
        choice = {"message": saved if "content" in saved else saved["message"], "finish_reason": ending}
        reply = batch_reply({"response": {"body": {"choices": [choice]}}})
    elif saved is None and not lapse:
        raise ChatError("the reply is null, so the request gave none")
    else:
        reply = Reply(saved if saved is None or isinstance(saved, str) else _written(saved, place))
    return replace(reply, lapse=lapse or reply.lapse)


def _lapse_of(fields: dict[str, Any]) -> StopReason | None:
    """Raises ChatError if the request failed. Whatever text came with it is then a draft."""
    said = {re.sub("[ _-]", "", key.lower()): value for key, value in fields.items() if value}
    if "error" in said:
        raise ChatError(reason_in(said["error"])[:400])
    ending = next((said[key] for key in _ENDING_KEYS if key in said), "stop")
    return stop_reason(ending.get("type") if isinstance(ending, dict) else ending)  # SGLang's is an object


def _written(answer: Any, place: str) -> str:
    """An answer that was saved as data, such as a grid."""
    if isinstance(answer, list) and any(isinstance(it, str) and not it.replace(" ", "").isdigit() for it in answer):
        raise InputError(f"{place}: the reply is a list of texts; give each a row, with the ids ID, ID#2, ID#3...")
    try:
        text = json.dumps(answer)
    except RecursionError:
        raise InputError(f"{place}: the reply is nested too deeply") from None
    if _ENVELOPE.search(text):  # its reasoning, or a text that was cut off, must not be searched for an answer
        raise InputError(
            f"{place}: the reply is a chat, or a response in another format than OpenAI's; "
            'give the model\'s final text as "reply", and its ending as "finish_reason"'
        )
    return text
