"""A log of JSON lines that outlives a kill or a full disk."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

import orjson
from pydantic import ValidationError

from causalarc.errors import InputError
from causalarc.files import atomic_write
from causalarc.models.chat import encodable

T = TypeVar("T")
_OPTIONS = orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS


class Journal:
    """Each row goes to the system at once and whole, from whichever thread."""

    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, Lock()
        self._file = path.open("ab", buffering=0)
        self._fault: str | None = None

    def append(self, row: object) -> None:
        line = memoryview(journal_line(row))
        with self._lock:
            try:
                # After a failure the last line may be torn, and whatever followed it would be lost with it.
                while line and not self._fault:
                    line = line[self._file.write(line) :]
            except OSError as error:
                self._fault = f"cannot write it: {error.strerror}; the same command will resume"
            if self._fault:
                raise InputError(f"{self.path}: {self._fault}")

    def close(self) -> None:
        with self._lock, self._file:
            self._fault = "the run has ended"
            os.fsync(self._file.fileno())


def journal_line(row: object) -> bytes:
    try:
        return orjson.dumps(row, option=_OPTIONS, default=repr)
    except orjson.JSONEncodeError:
        return orjson.dumps(_storable(row), option=_OPTIONS, default=repr)


def _storable(value: Any) -> Any:
    """A solver's evidence may be anything, and must not cost the run its result."""
    if isinstance(value, dict):
        return {encodable(str(key)): _storable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_storable(item) for item in value]
    if isinstance(value, int) and abs(value) >= 2**63:
        return hex(value)
    return encodable(value) if isinstance(value, str) else value


def read_journal(path: Path, parse: Callable[[bytes], T]) -> Iterator[tuple[bytes, T | None]]:
    """Each line with its row, or None if it is damaged. Only a line feed ends a line."""
    if not path.exists():
        return
    with path.open("rb") as file:
        yield from ((line, parse_row(line, parse)) for line in file if line.strip())


def parse_row(line: bytes, parse: Callable[[bytes], T]) -> T | None:
    try:
        return parse(line.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError:
        return None


def mend_journal(
    path: Path, parse: Callable[[bytes], T], keep: Callable[[T], bool], notice: Callable[[str], None]
) -> None:
    """Drop the lines that are damaged or not to be kept, so that the next row starts a line of its own."""
    dropped, damaged, ends_well = set(), 0, True
    for number, (line, row) in enumerate(read_journal(path, parse)):
        damaged += row is None
        ends_well = line.endswith(b"\n")
        if row is None or not keep(row):
            dropped.add(number)
    if damaged:
        notice(f"Warning: {path}: {damaged} torn or damaged line{'s' * (damaged > 1)} dropped; that work is redone.")
    if dropped or not ends_well:
        with atomic_write(path, overwrite=True) as file:
            lines = enumerate(line for line, _ in read_journal(path, bytes))
            file.writelines(line.rstrip(b"\r\n") + b"\n" for number, line in lines if number not in dropped)
