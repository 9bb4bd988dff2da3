"""What the harness and the sandbox's processes say to each other.

A program's process and the harness take turns, in frames of a tag, a length and a payload:

    process: READY     harness: SOURCE     process: PRINTED..., then LOADED or FAILED
                       harness: GRID       process: PRINTED..., then GRID or FAILED      (once for each input)

SOURCE is a line and then the program. If the line names a function, each input is a list of its arguments.
A GRID is JSON. Either side may send DIGITS in its place: a width, and then a byte for each cell, from 0 to 9.

Only READY is trusted, because it is sent before the process has seen the program.
"""

import struct
from collections.abc import Callable
from enum import StrEnum

READY, BROKEN, SOURCE, LOADED, GRID, FAILED, PRINTED = b"R", b"B", b"S", b"L", b"G", b"F", b"P"
DIGITS = b"D"

# What the harness asks of a server. It answers TAKE with a process's id and socket, and REAP with how it ended.
TAKE, KILL, REAP = b"T", b"K", b"W"
PROCESS_ID = struct.Struct("<i")
ENDING = struct.Struct("<id")  # exit code, or minus the signal; CPU seconds

NO_MEMORY_LEFT = 112  # the exit status of a process that had not even the memory to say so
MAX_MESSAGE = 300  # characters that describe a failure
_HEADER, _WIDTH = struct.Struct("<cI"), struct.Struct("<I")
_DIGITS = bytes(range(10))


class FailureKind(StrEnum):
    NO_PROGRAM = "no_program"
    SYNTAX_ERROR = "syntax_error"
    EXCEPTION = "exception"
    TIMEOUT = "timeout"
    MEMORY = "memory"
    FORBIDDEN = "forbidden"
    NOT_A_GRID = "not_a_grid"


class GarbledError(Exception):
    """The other side broke the protocol."""


def frame(tag: bytes, payload: bytes = b"") -> bytes:
    return _HEADER.pack(tag, len(payload)) + payload


def pack_digits(cells: bytes, width: int) -> bytes:
    return _WIDTH.pack(width) + cells


def are_digits(cells: bytes, width: int, max_bytes: float) -> bool:
    """Whether these are whole rows of digits, which as JSON would be within the limit."""
    rows, left_over = divmod(len(cells), width or 1)
    fits = rows * (2 * width + 2) < max_bytes
    return width * rows > 0 and not left_over and fits and not cells.translate(None, _DIGITS)


def unpack_digits(payload: bytes, max_bytes: float) -> list[list[int]]:
    width, cells = int.from_bytes(payload[: _WIDTH.size], "little"), payload[_WIDTH.size :]
    if not are_digits(cells, width, max_bytes):
        raise GarbledError
    return memoryview(cells).cast("B", (len(cells) // width, width)).tolist()  # type: ignore[return-value]


class FrameReader:
    """Cuts a stream into frames, and refuses an oversized one before reading it."""

    def __init__(self, read: Callable[[], bytes], max_payload: int = 2**32) -> None:
        self._read = read
        self._max_payload = max_payload
        self._buffer = bytearray()

    def next(self) -> tuple[bytes, bytes]:
        if not self._buffer:
            chunk = self._read()
            size = len(chunk) - _HEADER.size
            if 0 <= size <= self._max_payload and _HEADER.unpack_from(chunk)[1] == size:  # one whole frame, as usual
                return chunk[:1], chunk[_HEADER.size :]
            if not chunk:
                raise EOFError
            self._buffer += chunk
        self._fill(_HEADER.size)
        tag, size = _HEADER.unpack_from(self._buffer)
        if size > self._max_payload:
            raise GarbledError
        end = _HEADER.size + size
        self._fill(end)
        payload = bytes(self._buffer[_HEADER.size : end])
        del self._buffer[:end]
        return tag, payload

    def _fill(self, size: int) -> None:
        while len(self._buffer) < size:
            if not (chunk := self._read()):
                raise EOFError
            self._buffer += chunk
