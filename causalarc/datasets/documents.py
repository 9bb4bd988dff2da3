"""The JSON in a file, before it is checked: anything may stand anywhere in it."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from causalarc.datasets.tree import File
from causalarc.errors import InputError, brief
from causalarc.files import parse_json

_BY_LINES = (".jsonl", ".ndjson")
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')

_OLD_SPELLINGS = {None: 0} | {str(digit): digit for digit in range(10)}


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


def by_id(file: File, limit: int | None = None, in_splits: bool = False) -> Any:
    """A document with tasks' ids as its keys, or its splits' keys. A parser drops a repeated key unnoticed."""
    text = file.read_text(limit)
    value = parse_json(text, file.place)
    if not isinstance(value, dict):
        return value
    names = set(value).union(*values_of(value, dict) if in_splits else ())

    def refuse_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        seen: dict[str, Any] = {}
        for name, content in pairs:
            if seen.setdefault(name, content) != content and name in names:
                raise InputError(f"{file.place}: the id {brief(name)} is there twice, with different content")
        return seen

    # The parser that shows each key is slow, so it runs only if an id is written twice anywhere.
    written = Counter(json.loads(string[0]) for string in _STRING.finditer(text))
    if any(written[name] > 1 for name in names):
        with suppress(RecursionError):
            json.loads(text, object_pairs_hook=refuse_repeats)
    return value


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


def items(value: Any, kind: type) -> list[Any]:
    return [item for item in value if isinstance(item, kind)] if isinstance(value, list) else []


def has_pairs(value: Any) -> bool:
    """Whether it is an ARC task, sound or not. A list of names under `train` is a split file."""
    return isinstance(value, dict) and any(items(value.get(key), dict) for key in ("train", "test"))


def grids_of(record: dict[str, Any]) -> Iterator[Any]:
    for pair in items(record.get("train"), dict) + items(record.get("test"), dict):
        yield from (pair[side] for side in ("input", "output") if side in pair)


def round_whole_numbers(grid: Any) -> bool:
    """A grid that was saved from an array of floats has 3.0 for 3. Says whether this one had any float."""
    rows = [row for row in items(grid, list) if float in map(type, row)]
    for row in rows:
        row[:] = [int(cell) if type(cell) is float and cell.is_integer() else cell for cell in row]
    return bool(rows)


def respell(grid: Any) -> bool:
    """Mini-ARC's files of 2022 have "3" for 3, and null for 0. Says whether this grid had either."""
    rows = [row for row in items(grid, list) if any(cell is None or type(cell) is str for cell in row)]
    for row in rows:
        row[:] = [_OLD_SPELLINGS.get(cell, cell) if cell is None or type(cell) is str else cell for cell in row]
    return bool(rows)


def looks_like_a_grid(value: Any) -> bool:
    """By its first cell alone, since the rest may be cut off."""
    first = value[0][0] if isinstance(value, list) and value and isinstance(value[0], list) and value[0] else None
    return isinstance(first, int | float)


def first_value(value: Any) -> Any:
    """Of an object or a list; None where there is none."""
    values = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return next(iter(values), None)


def values_of(value: Any, kind: type) -> list[Any]:
    """Those of an object that are of this kind. A loader looks at all, or a fault in the first would hide the file."""
    return items(list(value.values()), kind) if isinstance(value, dict) else []
