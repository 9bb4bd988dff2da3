"""Reads tasks from a file or a folder, recognising the format by content."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from causalarc.errors import InputError, brief
from causalarc.files import parse_json, read_lines, read_text
from causalarc.tasks.record import FORMAT, Task
from causalarc.tasks.schema import parse_task

_SUFFIXES = (".json", ".jsonl")
_OUR_KEYS = {"format", "world", "origin", "questions", "interventional"}


@dataclass(frozen=True)
class Entry:
    """One task as it was read, before any check; or the fault that kept it from being read."""

    place: str
    format: str | None = None
    record: Any = None
    fault: str | None = None


class Source:
    """Tasks on disk. It can be gone through many times, and holds one task in memory at a time."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        if not self.path.exists():
            raise InputError(f"{self.path}: no such file or folder")
        self._files = _task_files(self.path) if self.path.is_dir() else [self.path]
        if not self._files:
            raise InputError(f"{self.path}: the folder holds no .json or .jsonl file")

    def __iter__(self) -> Iterator[Task]:
        for entry in self.entries():
            if entry.fault:
                raise InputError(entry.fault)
            try:
                task = parse_task(entry.record)
            except InputError as error:
                raise InputError(f"{entry.place}: {error}") from None
            yield task

    def entries(self) -> Iterator[Entry]:
        """Every task or fault in order. It goes on past a fault, so that all can be listed."""
        places: dict[str, str] = {}
        for path in self._files:
            for entry in _entries_of(path, path.stem):
                name = entry.record and entry.record.get("id")
                if isinstance(name, str) and places.setdefault(name, entry.place) != entry.place:
                    yield Entry(entry.place, fault=f"{entry.place}: the id {name!r} is already used at {places[name]}")
                else:
                    yield entry


def _task_files(folder: Path) -> list[Path]:
    def wanted(path: Path) -> bool:
        stray = any(part.startswith(".") or part == "__MACOSX" for part in path.relative_to(folder).parts)
        return path.suffix.lower() in _SUFFIXES and not stray and not path.is_dir()

    return sorted(filter(wanted, folder.rglob("*")))


def _entries_of(path: Path, name: str) -> Iterator[Entry]:
    try:
        if not _has_a_task_per_line(path):
            yield from _entries_in(parse_json(read_text(path), path), str(path), name)
            return
        for count, (number, line) in enumerate(read_lines(path)):
            place = f"{path}, line {number}"
            try:
                yield from _entries_in(parse_json(line, path, number), place, f"{name}-{count}")
            except InputError as error:
                yield Entry(place, fault=str(error))
    except InputError as error:
        yield Entry(str(path), fault=str(error))


def _has_a_task_per_line(path: Path) -> bool:
    """Two lines are looked at, so that a broken first line does not hide the rest."""
    lines = [line for _, line in islice(read_lines(path), 2)]
    if len(lines) < 2:
        return bool(lines) and path.suffix.lower() == ".jsonl"
    return lines[0].strip() != "[" and any(_is_an_object(line, path) for line in lines)


def _is_an_object(line: str, path: Path) -> bool:
    try:
        value = parse_json(line, path)
    except InputError:
        return False
    return isinstance(value, dict) and "input" not in value  # a lone pair is part of a longer document


def _entries_in(document: Any, place: str, name: str) -> Iterator[Entry]:
    """One task, or a list of them."""
    if isinstance(document, list) and any(map(_is_a_task, document)):
        yield from (_entry(item, f"{place}, item {k}", f"{name}-{k}") for k, item in enumerate(document))
    else:
        yield _entry(document, place, name)


def _is_a_task(record: Any) -> bool:
    return isinstance(record, dict) and not record.keys().isdisjoint({"format", "train", "test"})


def _entry(record: Any, place: str, name: str) -> Entry:
    if not _is_a_task(record):
        return Entry(place, fault=f"{place}: not a task: a task is a JSON object with the keys train and test")
    if record.keys().isdisjoint(_OUR_KEYS):
        own_id = record.get("id")
        for grid in _grids_of(record):
            _round_whole_numbers(grid)
        return Entry(place, "arc", {**record, "format": FORMAT, "id": own_id if isinstance(own_id, str) else name})
    if record.get("format") != FORMAT:
        found = f"its format is {brief(record['format'])}" if "format" in record else "it names no format"
        return Entry(place, fault=f"{place}: {found}, and this release reads {FORMAT}")
    return Entry(place, FORMAT, record)


def _items(value: Any, kind: type) -> list[Any]:
    """The record is not checked yet, so anything may stand where a list belongs."""
    return [item for item in value if isinstance(item, kind)] if isinstance(value, list) else []


def _grids_of(record: dict[str, Any]) -> list[Any]:
    pairs = _items(record.get("train"), dict) + _items(record.get("test"), dict)
    return [pair.get(side) for pair in pairs for side in ("input", "output")]


def _round_whole_numbers(grid: Any) -> None:
    """A grid that was saved from an array of floats has 3.0 for 3."""
    for row in _items(grid, list):
        if float in map(type, row):
            row[:] = [int(cell) if type(cell) is float and cell.is_integer() else cell for cell in row]
