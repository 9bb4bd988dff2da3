"""Reading files as people save them, within limits, and writing them so that no half of one is ever left."""

import gzip
import io
import json
import os
import re
import secrets
import shutil
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, cast

import orjson
from filelock import FileLock, Timeout

from causalarc.errors import InputError

MAX_DOCUMENT = 64 * 2**20  # characters in one JSON file, or in one line of JSON Lines
# Deflate cannot pass 1,032, and a bomb comes close to that. Grids and sparse matrices stay far below.
MAX_RATIO = 600
FREE_OF_RATIO = 16 * 2**20
MAX_BLANK_LINES = 100_000

_GZIP = b"\x1f\x8b"
_LOCK, _PARTIAL = ".lock", ".*.part"
# Where the list separator is a semicolon, a spreadsheet starts a new cell at each one, and at each new line.
_FORMULA = re.compile(r"""(\A|[;\t\r\n])((?:[^\S\t\r\n]|")*+[=+\-@\uff1d\uff0b\uff0d\uff20])""")
MAX_NESTING = 1024  # orjson's own limit


def check_ratio(unpacked: int, packed: int, place: str) -> None:
    if unpacked > FREE_OF_RATIO and unpacked > MAX_RATIO * packed:
        raise InputError(f"{place}: it unpacks to more than the limit of {MAX_RATIO} times its size")


class _Gunzipped(io.RawIOBase):
    """gzip states no size that can be trusted, so the ratio is watched as it is read."""

    def __init__(self, packed: IO[bytes], place: str) -> None:
        self._packed, self._place, self._file = packed, place, gzip.GzipFile(fileobj=packed)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._file.read1(min(len(buffer), 2**20))
        except EOFError:
            raise InputError(f"{self._place}: the gzip file is cut off") from None
        except (gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"{self._place}: the gzip file is damaged ({error})") from None
        check_ratio(self._file.tell(), self._packed.tell(), self._place)
        buffer[: len(data)] = data
        return len(data)


def _head(stream: IO[bytes]) -> bytes:
    return cast(io.BufferedReader, stream).peek(4)[:4]


def gunzipped(stream: IO[bytes], place: str) -> IO[bytes]:
    """The stream itself, unless its content is gzip. It must be buffered."""
    return io.BufferedReader(_Gunzipped(stream, place), 2**16) if _head(stream).startswith(_GZIP) else stream


@contextmanager
def open_file(path: Path) -> Iterator[IO[bytes]]:
    """A file's bytes, unpacked if it is gzipped."""
    try:
        if not path.is_file():
            raise InputError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
        with path.open("rb") as raw:
            yield gunzipped(raw, str(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


@contextmanager
def decoded(stream: IO[bytes], place: str) -> Iterator[IO[str]]:
    try:
        with io.TextIOWrapper(stream, json.detect_encoding(_head(stream))) as text:
            yield text
    except UnicodeError:
        raise InputError(f"{place}: not text in UTF-8, UTF-16 or UTF-32") from None


def whole_text(file: IO[str], place: str, limit: int | None = None) -> str:
    limit = limit or MAX_DOCUMENT
    return _bounded(file.read(limit + 1), place, limit)


def lines_of(file: IO[str], place: str) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, with its number from 1."""
    last = 0
    for number, line in enumerate(iter(lambda: file.readline(MAX_DOCUMENT + 1), ""), 1):
        # Files that were joined end to end keep their marks.
        line = _bounded(line, f"{place}, line {number}", MAX_DOCUMENT).removeprefix("\ufeff")
        if line and not line.isspace():
            last = number
            yield number, line
        elif number - last > MAX_BLANK_LINES:
            raise InputError(
                f"{place}, line {last + 1}: more than the limit of {MAX_BLANK_LINES:,} blank lines in a row"
            )


def _bounded(text: str, place: str, limit: int) -> str:
    if len(text) > limit:
        raise InputError(f"{place}: larger than the limit of {limit // 2**20} MiB")
    return text


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    """Open a file in UTF-8, UTF-16 or UTF-32. It may be gzipped."""
    with open_file(path) as raw, decoded(raw, str(path)) as text:
        yield text


def read_text(path: Path) -> str:
    with open_text(path) as file:
        return whole_text(file, str(path))


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, with its number from 1."""
    with open_text(path) as file:
        yield from lines_of(file, str(path))


def parse_json(text: str, path: Path | str, line: int | None = None) -> Any:
    """Parse a whole file's text, or that of one line."""
    text = text.rstrip()
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        cause = "the JSON is cut off" if error.pos >= len(text) else f"not valid JSON ({error.msg})"
        if text.startswith("version https://git-lfs"):
            cause = "a Git LFS pointer, not the data; run `git lfs pull`"
        elif text.startswith(("```", "//", "#", "/*"), error.pos):
            cause = "JSON allows no comment or Markdown fence; remove it"
        elif text.startswith(("NaN", "Infinity", "-Infinity"), error.pos):
            cause = "JSON allows neither NaN nor Infinity"
        elif "depth" in error.msg or "recursion" in error.msg:
            cause = f"lists or objects are nested past the limit of {MAX_NESTING} levels"
        place = f"{path}, line {line or error.lineno}, column {error.colno}"
        raise InputError(f"{place}: {cause}" if text else f"{path}: the file is empty") from None


def json_line(value: object) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY)


def inert_cell(text: str) -> str:
    """For a CSV file: a spreadsheet would run text that starts like a formula."""
    return _FORMULA.sub(r"\1'\2", text)


def refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path}: it already exists; choose another name, or pass --overwrite")


def beside(path: Path) -> Path:
    """A hidden name in the same folder, from which a rename to `path` is atomic."""
    return path.with_name(f".{path.name[:100]}.{secrets.token_hex(4)}.part")


@contextmanager
def atomic_write(path: Path, overwrite: bool = False) -> Iterator[IO[bytes]]:
    """A file that takes its name only once it is whole."""
    if path.exists() and not stat.S_ISREG(path.stat().st_mode):
        raise InputError(f"{path}: it is {'a folder' if path.is_dir() else 'not a regular file'}; name a file")
    if not overwrite:
        refuse_existing(path)
    target = Path(os.path.realpath(path))
    partial = beside(target)
    try:
        with suppress(FileExistsError):  # a file in the folder's place, which opening will name better
            target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if not overwrite:
                refuse_existing(path)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror}") from None


@contextmanager
def atomic_folder(path: Path, overwrite: bool = False) -> Iterator[Path]:
    """A folder that takes its name only once it is whole. It replaces only one that holds nothing but JSON files."""
    target = Path(os.path.realpath(path))
    try:
        _refuse_taken(path, overwrite)
        partial, old = beside(target), beside(target)
        partial.mkdir(parents=True)
        try:
            yield partial
            _refuse_taken(path, overwrite)
            if target.exists():
                target.rename(old)
            partial.rename(target)
        finally:
            if old.exists() and not target.exists():
                old.rename(target)
            for leftover in (partial, old):
                shutil.rmtree(leftover, ignore_errors=True)
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror}") from None


def _refuse_taken(path: Path, overwrite: bool) -> None:
    if not os.path.lexists(path):
        return
    if not path.is_dir():
        raise InputError(f"{path}: it is not a folder, and this format is a folder of files")
    if path.samefile(Path.cwd()):
        raise InputError(f"{path}: it is the working folder; name a new folder")
    for entry in path.iterdir():
        if not overwrite:
            refuse_existing(path)
        if not entry.is_file() or not (entry.suffix.lower() == ".json" or entry.name == ".DS_Store"):
            raise InputError(f"{path}: it holds {entry.name}, which no export wrote; name another folder")


@contextmanager
def locked(folder: Path, refusal: str | None = None) -> Iterator[None]:
    """For one process at a time. It waits its turn, or raises the `refusal`. The lock ends when its process dies."""
    try:
        lock = FileLock(folder / _LOCK).acquire(timeout=0 if refusal else -1)
    except Timeout:
        raise InputError(refusal) from None
    with lock:
        yield


@contextmanager
def held_folder(folder: Path, refusal: str | None = None) -> Iterator[None]:
    """Makes and locks a folder, and clears it of half-written files. Failing with nothing written leaves no trace."""
    existed, ours = folder.exists(), False
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with locked(folder, refusal):
            ours = True
            for leftover in folder.glob(_PARTIAL):
                leftover.unlink()
            yield
    except BaseException:
        with suppress(OSError):
            if ours and is_vacant(folder):
                (folder / _LOCK).unlink(missing_ok=True)
                if not existed:
                    folder.rmdir()
        raise


def is_vacant(path: Path) -> bool:
    """Whether nothing is there, or a folder with nothing that anyone would miss."""
    if not path.is_dir():
        return not os.path.lexists(path)
    return all(entry.name in (_LOCK, ".DS_Store") or entry.match(_PARTIAL) for entry in path.iterdir())
