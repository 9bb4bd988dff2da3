"""Reading text as people save it, and writing files so that no half of one is ever left."""

import codecs
import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import orjson

from causalarc.errors import InputError

MAX_DOCUMENT = 64 * 2**20  # characters in one JSON file, or in one line of JSON Lines

# UTF-32 comes first, because its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    """Open a file in UTF-8, or in any Unicode encoding that has a byte order mark."""
    try:
        if not path.is_file():
            raise InputError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
        with path.open("rb") as raw:
            head = raw.read(4)
        encoding = next((name for mark, name in _MARKS if head.startswith(mark)), "utf-8-sig")
        with path.open(encoding=encoding) as text:
            yield text
    except UnicodeError:
        raise InputError(f"{path}: not text in UTF-8, nor in UTF-16 or UTF-32 with a byte order mark") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def read_text(path: Path) -> str:
    with open_text(path) as file:
        return _bounded(file.read(MAX_DOCUMENT + 1), str(path))


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, with its number from 1."""
    with open_text(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_DOCUMENT + 1), ""), 1):
            # Files that were joined end to end keep their marks.
            line = _bounded(line, f"{path}, line {number}").removeprefix("\ufeff")
            if line and not line.isspace():
                yield number, line


def _bounded(text: str, place: str) -> str:
    if len(text) > MAX_DOCUMENT:
        raise InputError(f"{place}: larger than the limit of {MAX_DOCUMENT // 2**20} MiB")
    return text


def parse_json(text: str, path: Path, line: int | None = None) -> Any:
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
        place = f"{path}, line {line or error.lineno}, column {error.colno}"
        raise InputError(f"{place}: {cause}" if text else f"{path}: the file is empty") from None


def json_line(value: object) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY)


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
