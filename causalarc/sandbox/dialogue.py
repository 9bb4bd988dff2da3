"""Takes one program through its grids, and trusts nothing that it says.

An input is sent only when the result before it has arrived, so no result can depend on a later input.
"""

from collections.abc import Sequence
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
        results: list[Result] = []
        self._process.allow(self._wall_seconds)
        start = 0  # where the text of the current input begins
        try:
            fatal = self._load(b"%b\n%b" % (function.encode(), source))
            for grid in () if fatal else inputs:
                start = len(self._printed)
                results.append(self._call(grid, start))
        except TimeoutError:
            fatal = OUT_OF_TIME
        except EOFError:
            fatal = self._process.cause_of_death()
        except wire.GarbledError:
            fatal = _TAMPERED
        if len(results) < len(inputs):
            results.append(Result(failure=fatal, printed=self._text(start)))
            results += [Result(failure=fatal)] * (len(inputs) - len(results))
        return Execution(tuple(results), self._text(0))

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
        tag, payload = self._exchange(wire.SOURCE, source, wire.LOADED)
        return self._failure(payload) if tag == wire.FAILED else None

    def _call(self, grid: bytes, start: int) -> Result:
        tag, payload = self._exchange(wire.GRID, grid, wire.GRID)
        if tag == wire.FAILED:
            return Result(failure=self._failure(payload), printed=self._text(start))
        return Result(_grid(payload), printed=self._text(start))

    def _exchange(self, tag: bytes, payload: bytes, expected: bytes) -> tuple[bytes, bytes]:
        self._process.write(wire.frame(tag, payload))
        while True:
            tag, payload = self._frames.next()
            if tag in (expected, wire.FAILED):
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

    def _text(self, start: int) -> str:
        if start == len(self._printed):
            return ""
        text = self._printed[start:].decode(errors="replace")
        return "\n".join(line if line.isprintable() else printable(line.expandtabs()) for line in text.split("\n"))


def _grid(payload: bytes) -> "Grid":
    """Rectangular, not empty and of integers. ARC's limits on sides and colours are left to the scorer."""
    rows: Grid = _parse(payload)
    if type(rows) is not list or set(map(type, rows)) != {list} or len(set(map(len, rows))) != 1 or not rows[0]:
        raise wire.GarbledError
    # Where every cell is one digit, the text proves it at once.
    plain = b"[" + b",".join([b"[" + b"0," * (len(rows[0]) - 1) + b"0]"] * len(rows)) + b"]"
    if payload.translate(_DIGITS_AS_ZERO) != plain and set(map(type, chain.from_iterable(rows))) != {int}:
        raise wire.GarbledError
    return rows


def _parse(payload: bytes) -> Any:
    try:
        return orjson.loads(payload)
    except orjson.JSONDecodeError:
        raise wire.GarbledError from None
