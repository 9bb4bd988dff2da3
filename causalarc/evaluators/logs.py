"""Logs of JSON lines that outlive a kill or a full disk, and ways to look things up in them in little memory."""

import os
from array import array
from collections.abc import Callable, Iterator
from hashlib import blake2b
from io import BytesIO
from pathlib import Path
from threading import Lock
from typing import IO, Any, TypeVar

import numpy as np
import orjson
from pydantic import ValidationError

from causalarc.errors import InputError
from causalarc.evaluators.records import ProblemResult
from causalarc.files import atomic_write
from causalarc.models.chat import encodable

T = TypeVar("T")
_OPTIONS = orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS


class LogWriter:
    """Each row goes to the system at once and whole, from whichever thread."""

    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, Lock()
        self._file = path.open("ab", buffering=0)
        self._fault: str | None = None

    def append(self, row: object) -> None:
        line = memoryview(log_line(row))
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


def log_line(row: object) -> bytes:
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


def read_log(path: Path, parse: Callable[[bytes], T]) -> Iterator[tuple[bytes, T | None]]:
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


def mend_log(path: Path, parse: Callable[[bytes], T], keep: Callable[[T], bool], notice: Callable[[str], None]) -> None:
    """Drop the lines that are damaged or not to be kept, so that the next row starts a line of its own."""
    dropped, damaged, ends_well = set(), 0, True
    for number, (line, row) in enumerate(read_log(path, parse)):
        damaged += row is None
        ends_well = line.endswith(b"\n")
        if row is None or not keep(row):
            dropped.add(number)
    if damaged:
        notice(f"Warning: {path}: {damaged} torn or damaged line{'s' * (damaged > 1)} dropped; that work is redone.")
    if dropped or not ends_well:
        with atomic_write(path, overwrite=True) as file:
            lines = enumerate(line for line, _ in read_log(path, bytes))
            file.writelines(line.rstrip(b"\r\n") + b"\n" for number, line in lines if number not in dropped)


def number_of(name: str) -> int:
    """Stands for a name, in 8 bytes. Two of a million names share one about once in 40 million runs."""
    return int.from_bytes(blake2b(name.encode(), digest_size=8).digest())


class NameSet:
    """A set of names that keeps only their numbers."""

    def __init__(self) -> None:
        self._numbers: set[int] = set()

    def add(self, name: str) -> None:
        self._numbers.add(number_of(name))

    def __contains__(self, name: object) -> bool:
        return number_of(str(name)) in self._numbers

    def __len__(self) -> int:
        return len(self._numbers)


class ResultIndex:
    """The file stays open, so a run that is resumed meanwhile cannot move its lines."""

    def __init__(self, path: Path) -> None:
        self._file: IO[bytes] = path.open("rb") if path.exists() else BytesIO()
        names, offsets, offset = array("Q"), array("Q"), 0
        for line in self._file:
            if result := parse_row(line, ProblemResult.model_validate_json):
                names.append(number_of(result.id))
                offsets.append(offset)
            offset += len(line)
        order = np.argsort(names, kind="stable")
        self._names, self._offsets = np.array(names)[order], np.array(offsets)[order]

    def get(self, name: str) -> ProblemResult | None:
        """The first whole line with this id."""
        number = np.uint64(number_of(name))
        for offset in self._offsets[self._names.searchsorted(number) : self._names.searchsorted(number, "right")]:
            self._file.seek(int(offset))
            result = parse_row(self._file.readline(), ProblemResult.model_validate_json)
            if result and result.id == name:
                return result
        return None

    def close(self) -> None:
        self._file.close()
