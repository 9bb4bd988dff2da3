"""Reading text as people save it, and writing files so that no half of one is ever left."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import orjson

from causalarc.errors import InputError
from causalarc.streams import MAX_DOCUMENT, decoded, lines_of, open_file, whole_text

MAX_NESTING = 1024  # orjson's own limit

__all__ = [
    "MAX_DOCUMENT", "atomic_write", "beside", "json_line", "open_text", "parse_json", "read_lines", "read_text",
    "refuse_existing",
]  # fmt: skip


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    """Open a file in UTF-8, or in any Unicode encoding that has a byte order mark. It may be gzipped."""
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
