"""The JSON values in a file: its one document, or one to a line."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from causalarc.datasets.tree import File
from causalarc.errors import InputError
from causalarc.files import parse_json

_BY_LINES = (".jsonl", ".ndjson")


class Document(NamedTuple):
    place: str
    value: Any = None
    fault: str | None = None
    ordinal: int | None = None  # how many lines with a value came before; None for a whole file


def documents(file: File) -> Iterator[Document]:
    """It goes on past a broken line."""
    try:
        if not _has_a_value_per_line(file):
            yield Document(file.place, file.json())
            return
        for count, (number, line) in enumerate(file.lines()):
            place = f"{file.place}, line {number}"
            try:
                value = parse_json(line, file.place, number)
            except InputError as error:
                yield Document(place, fault=str(error), ordinal=count)
            else:
                yield Document(place, value, ordinal=count)
    except InputError as error:
        yield Document(file.place, fault=_better(file) or str(error))


def _has_a_value_per_line(file: File) -> bool:
    """Two lines are looked at, so that a broken first line does not hide the rest."""
    lines = [line for _, line in islice(file.lines(), 2)]
    if len(lines) < 2:
        return bool(lines) and file.suffix in _BY_LINES
    return lines[0].strip() != "[" and any(map(_is_an_object, lines))


def _is_an_object(line: str) -> bool:
    try:
        value = parse_json(line, "")
    except InputError:
        return False
    return isinstance(value, dict) and "input" not in value  # a lone pair is part of a longer document


def _better(file: File) -> str | None:
    """A plainer cause, for files that are often named by mistake."""
    head = file.head(262)
    if head.endswith(b"ustar"):
        return f"{file.place}: a tar archive; unpack it, and name the folder"
    if head.lstrip().lower().startswith((b"<!doctype html", b"<html")):
        return f"{file.place}: a web page, not the data; download the raw file"
    if b"output_id" in head[:20]:
        return f"{file.place}: a submission, which holds no tasks; pass it to score --submission"
    return None
