"""Loads one program and calls it on each grid that arrives. This runs beside the program, so it guards nothing."""

import io
import mmap
import os
import random
import sys
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import Any

import orjson

from . import wire
from .entry import find_function
from .failures import FILENAME, ProgramError, describe
from .returned import as_json
from .wire import FailureKind

_MODULE = "program"  # not __main__, whose block holds examples that may not run
_RESERVE = 2 * 2**20


class Runner:
    def __init__(self, incoming: int, outgoing: int, output_kb: int) -> None:
        self._frames = wire.FrameReader(lambda: os.read(incoming, 2**16))
        self._outgoing = outgoing
        self._max_bytes = output_kb * 1024
        printer = _Printer(self.send, self._max_bytes)
        self._stdout = io.TextIOWrapper(printer, "utf-8", "backslashreplace", newline="\n", line_buffering=True)
        random.seed(0)

    def serve(self, ready: bytes) -> None:
        sys.stdout = sys.stderr = self._stdout
        self.send(wire.READY, ready)
        try:
            self._take_turns()
        except MemoryError:
            os._exit(wire.NO_MEMORY_LEFT)

    def send(self, tag: bytes, payload: bytes) -> None:
        data = wire.frame(tag, payload)
        while data:
            data = data[os.write(self._outgoing, data) :]

    def _take_turns(self) -> None:
        _, source = self._frames.next()
        try:
            function = _load(source.decode())
        except BaseException as error:
            self._reply(wire.FAILED, describe(error))
            return
        self._reply(wire.LOADED, b"")
        while True:
            _, grid = self._frames.next()
            self._reply(*_call(function, grid, self._max_bytes))

    def _reply(self, tag: bytes, payload: bytes) -> None:
        with suppress(ValueError):  # the program may have closed it
            self._stdout.flush()
        self.send(tag, payload)


class _Printer(io.BytesIO):
    """Sends each line as it is printed, so that it outlives a kill, and drops what is over the limit."""

    def __init__(self, send: Callable[[bytes, bytes], None], room: int) -> None:
        self._send = send
        self._room = room

    def write(self, data: Any, /) -> int:
        if kept := bytes(data[: self._room]):
            self._room -= len(kept)
            self._send(wire.PRINTED, kept)
        return len(data)

    def fileno(self) -> int:
        return 1


def warm_up() -> None:
    """Go once through everything that a fork will, so that each need not pay for the first time."""
    function = _load("import numpy as np\ndef transform(grid):\n    return np.array([row[::-1] for row in grid])")
    for _ in range(20):
        _call(function, b"[[0,1]]", 1024)
    del sys.modules[_MODULE]


def _reserve() -> mmap.mmap:
    """Memory that is held while the program runs and freed for its result, since orjson crashes without any."""
    return mmap.mmap(-1, _RESERVE)


def _load(source: str) -> Callable[[Any], object]:
    try:
        code = compile(source, FILENAME, "exec", dont_inherit=True)
    except SyntaxError as error:
        raise ProgramError(FailureKind.SYNTAX_ERROR, error.msg, error.lineno) from None
    except (ValueError, RecursionError, MemoryError) as error:  # a null byte, or nesting too deep for the parser
        raise ProgramError(FailureKind.SYNTAX_ERROR, str(error) or "the source is too complex to parse") from None
    module = sys.modules[_MODULE] = ModuleType(_MODULE)  # dataclasses and pickle look a class's module up
    try:
        with _reserve():
            exec(code, vars(module))
    except SystemExit as stop:
        if stop.code not in (None, 0):
            raise
    return find_function(source, vars(module))


def _call(function: Callable[[Any], object], grid: bytes, max_bytes: int) -> tuple[bytes, bytes]:
    try:
        rows = orjson.loads(grid)
        with _reserve():
            value = function(rows)
        return wire.GRID, as_json(value, max_bytes)
    except BaseException as error:
        return wire.FAILED, describe(error)
