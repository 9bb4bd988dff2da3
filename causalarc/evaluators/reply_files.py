"""Reads files of replies: rows of `{"id", "reply"}`, or the output and error files of an OpenAI batch."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from causalarc.errors import InputError
from causalarc.files import parse_json, read_lines, read_text
from causalarc.models.chat import ChatError, Reply, encodable
from causalarc.models.outcomes import reason_in, stop_reason
from causalarc.models.protocols import batch_reply

_ENDING_KEYS = "finish_reason", "finishReason", "stop_reason", "done_reason"  # as each provider names it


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
    name, reply = row["id"].strip(), row["reply"]
    if row.get("error"):  # whatever text came with it is a draft
        return Row(name, place, error=reason_in(row["error"])[:400])
    ending = next((row[key] for key in _ENDING_KEYS if row.get(key) and isinstance(row[key], str)), None)
    if isinstance(reply, list) and any(isinstance(item, str) and not item.replace(" ", "").isdigit() for item in reply):
        raise InputError(f"{place}: the reply is a list of texts; give each a row, with the ids ID, ID#2, ID#3...")
    if isinstance(reply, dict) and ("choices" in reply or reply.get("error") or reply.get("object") == "response"):
        # A whole response: its reasoning, or a text that was cut off, must not be searched for a grid.
        return _row({"custom_id": name, "response": {"body": reply}}, place)
    if isinstance(reply, dict) and "content" in reply:
        choice = {"message": reply, "finish_reason": ending or reply.get("stop_reason") or "stop"}
        return _row({"custom_id": name, "response": {"body": {"choices": [choice]}}}, place)
    try:
        text = reply if reply is None or isinstance(reply, str) else json.dumps(reply)
    except RecursionError:
        raise InputError(f"{place}: the reply is nested too deeply") from None
    try:
        return Row(name, place, Reply(text, stop_reason(ending or "stop")))
    except ChatError as error:
        return Row(name, place, error=str(error))
