"""Takes one program through its grids, and trusts nothing that it says.

An input is sent only when the result before it has arrived, so no result can depend on a later input.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING, Any

import orjson

from causalarc.errors import printable
from causalarc.sandbox.inside import wire
from causalarc.sandbox.limits import Limits
from causalarc.sandbox.processes import OUT_OF_TIME, START_SECONDS, Process
from causalarc.sandbox.results import Execution, Failure, FailureKind, ProcessLostError, Result

if TYPE_CHECKING:  # that module loads numpy
    from causalarc.grids.checks import Grid

_DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
_DIGITS_AS_BYTES = bytes.maketrans(b"0123456789", bytes(range(10)))
_RESULTS = (wire.DIGITS, wire.GRID, wire.FAILED)
_TAMPERED = Failure(FailureKind.FORBIDDEN, "the program wrote to the sandbox's own channel")


class Dialogue:
    def __init__(self, process: Process, limits: Limits) -> None:
        """Wait until the process is locked down, and note what it says is in force."""
        self._process = process
        self._wall_seconds = limits.wall_seconds
        self._max_bytes = limits.output_kb * 1024
        self._frames = wire.FrameReader(process.read, self._max_bytes)
        self._printed = bytearray()
        self.missing_modules: set[str] = set()
        ready = self._greeting()
        self.guards: tuple[str, ...] = (*ready["guards"], "wall-clock", "output")
        self.notices: tuple[str, ...] = tuple(ready["notices"])

    def run(self, source: bytes, inputs: Sequence[bytes], function: str) -> Execution:
        """Each input is a whole frame."""
        replies: list[tuple[bytes, bytes, int]] = []
        self._process.allow(self._wall_seconds)
        start = 0  # where the text of the next result begins
        try:
            fatal = self._load(b"%b\n%b" % (function.encode(), source))
            start = 0 if fatal else len(self._printed)
            # Code runs several times slower just after a switch of process, so the replies are read later, together.
            for grid in () if fatal else inputs:
                replies.append((*self._exchange(grid, _RESULTS), len(self._printed)))
        except TimeoutError:
            fatal = OUT_OF_TIME
        except EOFError:
            fatal = self._process.cause_of_death()
        except wire.GarbledError:
            fatal = _TAMPERED
        results: list[Result] = []
        try:
            for tag, payload, end in replies:
                results.append(self._result(tag, payload, self._text(start, end)))
                start = end
        except wire.GarbledError:
            fatal, last = _TAMPERED, end
        else:
            last = len(self._printed)
        if len(results) < len(inputs):
            results.append(Result(failure=fatal, printed=self._text(start, last)))
            results += [Result(failure=fatal)] * (len(inputs) - len(results))
        return Execution(tuple(results), self._text(0, last))

    def _greeting(self) -> Any:
        self._process.allow(START_SECONDS)
        try:
            tag, payload = self._frames.next()
        except EOFError:
            raise ProcessLostError(f"a process ended as it started: {self._process.cause_of_death().message}") from None
        except (TimeoutError, wire.GarbledError):
            raise ProcessLostError("a process did not report that it had started") from None
        if tag != wire.READY:
            raise ProcessLostError(payload.decode(errors="replace"))
        return orjson.loads(payload)

    def _load(self, source: bytes) -> Failure | None:
        tag, payload = self._exchange(wire.frame(wire.SOURCE, source), (wire.LOADED, wire.FAILED))
        return self._failure(payload) if tag == wire.FAILED else None

    def _result(self, tag: bytes, payload: bytes, printed: str) -> Result:
        if tag == wire.FAILED:
            return Result(failure=self._failure(payload), printed=printed)
        rows = wire.unpack_digits(payload, self._max_bytes) if tag == wire.DIGITS else _grid(payload)
        return Result(rows, printed=printed)

    def _exchange(self, frame: bytes, replies: tuple[bytes, ...]) -> tuple[bytes, bytes]:
        self._process.write(frame)
        while True:
            tag, payload = self._frames.next()
            if tag in replies:
                return tag, payload
            if tag != wire.PRINTED or not 0 < len(payload) <= self._max_bytes - len(self._printed):
                raise wire.GarbledError
            self._printed += payload

    def _failure(self, payload: bytes) -> Failure:
        match _parse(payload):
            case {"kind": str(kind), "message": str(message), "line": None | int() as line, "module": str(module)} if (
                kind in list(FailureKind)
            ):
                self.missing_modules.add(module[: wire.MAX_MESSAGE])
                line = int(line) if line and line > 0 else None
                return Failure(FailureKind(kind), printable(message)[: wire.MAX_MESSAGE], line)
        raise wire.GarbledError

    def _text(self, start: int, end: int) -> str:
        if start == end:
            return ""
        text = self._printed[start:end].decode(errors="replace")
        return "\n".join(line if line.isprintable() else printable(line.expandtabs()) for line in text.split("\n"))


def grid_frame(encoded: bytes) -> bytes:
    """From a grid as JSON without spaces."""
    cells, width = encoded.translate(_DIGITS_AS_BYTES, b"[],"), encoded.index(b"]") // 2
    if _is_plain(encoded, len(cells) // width, width):
        return wire.frame(wire.DIGITS, wire.pack_digits(cells, width))
    return wire.frame(wire.GRID, encoded)


def _is_plain(encoded: bytes, height: int, width: int) -> bool:
    """Where every cell is one digit, the text proves it at once."""
    return encoded.translate(_DIGITS_AS_ZERO) == _zeros(height, width)


@lru_cache(maxsize=64)
def _zeros(height: int, width: int) -> bytes:
    return b"[%b]" % b",".join([b"[%b0]" % (b"0," * (width - 1))] * height)


def _grid(payload: bytes) -> "Grid":
    """Rectangular, not empty and of integers. ARC's limits on sides and colours are left to the scorer."""
    rows: Grid = _parse(payload)
    if type(rows) is not list or set(map(type, rows)) != {list} or len(set(map(len, rows))) != 1 or not rows[0]:
        raise wire.GarbledError
    if not _is_plain(payload, len(rows), len(rows[0])) and set(map(type, chain.from_iterable(rows))) != {int}:
        raise wire.GarbledError
    return rows


def _parse(payload: bytes) -> Any:
    try:
        return orjson.loads(payload)
    except orjson.JSONDecodeError:
        raise wire.GarbledError from None
