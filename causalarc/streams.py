"""From stored bytes to text: gzip, byte order marks, and the limits that stop a file from filling the memory."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

from causalarc.errors import InputError

MAX_DOCUMENT = 64 * 2**20  # characters in one JSON file, or in one line of JSON Lines
# Deflate cannot pass 1,032, and a bomb comes close to that. Grids and sparse matrices stay far below.
MAX_RATIO = 600
FREE_OF_RATIO = 16 * 2**20
MAX_BLANK_LINES = 100_000

_GZIP = b"\x1f\x8b"
# UTF-32 comes first, because its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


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


def _begins(stream: IO[bytes], mark: bytes) -> bool:
    return cast(io.BufferedReader, stream).peek(len(mark)).startswith(mark)


def gunzipped(stream: IO[bytes], place: str) -> IO[bytes]:
    """The stream itself, unless its content is gzip. It must be buffered."""
    return io.BufferedReader(_Gunzipped(stream, place), 2**16) if _begins(stream, _GZIP) else stream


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
    encoding = next((name for mark, name in _MARKS if _begins(stream, mark)), "utf-8-sig")
    try:
        with io.TextIOWrapper(stream, encoding) as text:
            yield text
    except UnicodeError:
        raise InputError(f"{place}: not text in UTF-8, nor in UTF-16 or UTF-32 with a byte order mark") from None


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
