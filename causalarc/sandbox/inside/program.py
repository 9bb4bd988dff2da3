"""Loads one program and calls it on each grid that arrives. This runs beside the program, so it guards nothing."""

import ast
import errno
import inspect
import io
import math
import mmap
import os
import re
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import chain
from socket import SHUT_WR, gaierror, socketpair
from types import ModuleType
from typing import Any, cast

import numpy as np
import orjson

from . import wire
from .wire import MAX_MESSAGE, FailureKind

_FILENAME = "<program>"
_ENTRIES = {"transform", "solve", "solver", "solution", "main", "predict", "program", "rule"}
_MODULE = "program"  # not __main__, whose block holds examples that may not run
_RESERVE = 2 * 2**20
_INTEGERS = {np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)}  # in the machine's byte order
_LOW_BYTE_FIRST = {dtype.newbyteorder("<") for dtype in _INTEGERS}


Function = Callable[[Any], object]


class ProgramError(Exception):
    """A failure that the host found, and that the program did not raise."""

    def __init__(self, kind: FailureKind, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.kind = kind
        self.line = line


class ProgramHost:
    """Takes turns with the harness: first the source, then one grid at a time."""

    def __init__(self, incoming: int, outgoing: int, output_kb: int) -> None:
        self._frames = wire.FrameReader(partial(os.read, incoming, 2**16))
        self._outgoing = outgoing
        self._max_bytes = output_kb * 1024
        printer = _Printer(self.send, self._max_bytes)
        self._reserve: mmap.mmap | None = None
        self._stdout = io.TextIOWrapper(printer, "utf-8", "backslashreplace", newline="\n", line_buffering=True)

    def serve(self, ready: bytes) -> None:
        sys.stdout = sys.stderr = self._stdout
        self.send(wire.READY, ready)
        try:
            self.take_turns()
        except MemoryError:
            os._exit(wire.NO_MEMORY_LEFT)

    def send(self, tag: bytes, payload: bytes) -> None:
        data = wire.frame(tag, payload)
        while data:
            data = data[os.write(self._outgoing, data) :]

    def take_turns(self) -> None:
        name, _, source = self._frames.next()[1].partition(b"\n")
        try:
            function = _load(source.decode(), name.decode())
        except BaseException as error:
            self._reply(wire.FAILED, _describe(error))
            return
        self._reply(wire.LOADED, b"")
        while True:
            self._reply(*self._call(function, *self._frames.next()))

    def _call(self, function: Function, tag: bytes, payload: bytes) -> tuple[bytes, bytes]:
        """Digits need no JSON, so the reserve is kept from one grid to the next until something does."""
        try:
            if tag == wire.DIGITS:
                given = wire.unpack_digits(payload, math.inf)
            else:
                self._free_reserve()
                given = orjson.loads(payload)
            self._reserve = self._reserve or _reserve()
            value = function(given)
            if digits := _as_digits(value, self._max_bytes):
                return wire.DIGITS, digits
            self._free_reserve()
            return wire.GRID, _as_json(value, self._max_bytes)
        except BaseException as error:
            self._free_reserve()
            return wire.FAILED, _describe(error)

    def _free_reserve(self) -> None:
        self._reserve = None

    def _reply(self, tag: bytes, payload: bytes) -> None:
        try:  # noqa: SIM105, since `suppress` costs as much as the rest of a reply
            self._stdout.flush()
        except ValueError:  # the program may have closed it
            pass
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
    source = b"\nimport numpy as np\ndef transform(grid):\n    return np.array([row[::-1] for row in grid])"
    grids = wire.frame(wire.DIGITS, wire.pack_digits(b"\0\1", 2)) + wire.frame(wire.GRID, b"[[0,10]]")
    for _ in range(20):
        ours, theirs = socketpair()
        with ours, theirs, suppress(EOFError):
            ours.sendall(wire.frame(wire.SOURCE, source) + grids * 4)
            ours.shutdown(SHUT_WR)
            ProgramHost(theirs.fileno(), theirs.fileno(), 4).take_turns()
    del sys.modules[_MODULE]


def _reserve() -> mmap.mmap:
    """Memory that is held while the program runs and freed for its result, since orjson crashes without any."""
    return mmap.mmap(-1, _RESERVE, access=mmap.ACCESS_COPY)


def _load(source: str, name: str = "") -> Function:
    try:
        code = compile(source, _FILENAME, "exec", dont_inherit=True)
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
    if not name:
        return _find_function(source, vars(module))
    if not callable(named := vars(module).get(name)):
        raise ProgramError(FailureKind.NO_PROGRAM, f"there is no function {name}")
    return lambda arguments: named(*arguments)


# Which function to call: `transform`, or else the only one that could be meant


def _find_function(source: str, namespace: dict[str, object]) -> Function:
    if callable(function := namespace.get("transform")):
        return cast(Function, function)
    definitions = _definitions(source)
    fitting = [name for name in definitions if _takes_one_argument(namespace.get(name))]
    # One that returns nothing, such as a printer, counts only where there is no other.
    fitting = [name for name in fitting if _returns_a_value(definitions[name])] or fitting
    helpers = {helper for name in fitting for helper in _reached_from(name, definitions) - {name}}
    # Only its name tells the entry from a helper that is never called.
    ranks = {name: (name[0] != "_", name in _ENTRIES, not _ENTRIES.isdisjoint(name.split("_"))) for name in fitting}
    candidates = [name for name in fitting if name not in helpers]
    best = max(map(ranks.__getitem__, candidates), default=None)
    candidates = [name for name in candidates if ranks[name] == best]
    if len(candidates) == 1:
        return cast(Function, namespace[candidates[0]])
    doubt = f", and any of {', '.join(candidates)} could be meant" if candidates else ""
    raise ProgramError(FailureKind.NO_PROGRAM, f"there is no function transform(grid){doubt}")


def _definitions(source: str) -> dict[str, ast.AST]:
    definitions: dict[str, ast.AST] = {}
    for statement in ast.parse(source).body:
        match statement:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                definitions[name] = statement
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Lambda() as function):
                definitions[name] = function
    return definitions


def _takes_one_argument(function: object) -> bool:
    if not callable(function) or isinstance(function, type):
        return False
    try:
        inspect.signature(function).bind(None)
    except (TypeError, ValueError):
        return False
    return True


def _returns_a_value(definition: ast.AST) -> bool:
    returns = (node for node in ast.walk(definition) if isinstance(node, ast.Return))
    return isinstance(definition, ast.Lambda) or any(node.value for node in returns)


def _reached_from(start: str, definitions: dict[str, ast.AST]) -> set[str]:
    reached, waiting = {start}, [start]
    while waiting:
        used = {node.id for node in ast.walk(definitions[waiting.pop()]) if isinstance(node, ast.Name)}
        waiting += (new := (used & definitions.keys()) - reached)
        reached |= new
    return reached


# What it returned, as digits or JSON. The harness checks that again, since a program can forge it.


def _as_digits(value: object, max_bytes: int) -> bytes | None:
    """The usual array, of whole numbers from 0 to 9. It is checked as bytes, which pages in none of numpy's code."""
    if type(value) is np.ndarray and value.ndim == 2 and value.dtype in _LOW_BYTE_FIRST and value.size < max_bytes:
        try:
            whole = value.copy().tobytes()
            cells = whole[:: value.itemsize]
            fit_a_byte = len(whole) - whole.count(0) == len(cells) - cells.count(0)
            if fit_a_byte and wire.are_digits(cells, value.shape[1], max_bytes):
                return wire.pack_digits(cells, value.shape[1])
        except MemoryError:  # the reserve may yet make room
            return None
    return None


def _as_json(value: object, max_bytes: int) -> bytes:
    """Accept lists, tuples and arrays in any mix, holding integers or floats that are whole."""
    max_cells = max_bytes // 2  # each takes a digit and a comma
    if type(value) is np.ndarray and value.ndim == 2 and value.dtype in _INTEGERS and 0 < value.size <= max_cells:
        encoded = orjson.dumps(value.copy(), option=orjson.OPT_SERIALIZE_NUMPY)  # it takes only C order
        if len(encoded) <= max_bytes:
            return encoded
    rows = _items(value, max_cells, "the result")
    if set(map(type, rows)) != {list}:
        rows = [_items(row, max_cells, f"row {index}") for index, row in enumerate(rows)]
    if not any(rows):
        raise _not_a_grid("the grid is empty")
    width = len(rows[0])
    if set(map(len, rows)) != {width}:
        index = next(index for index, row in enumerate(rows) if len(row) != width)
        raise _not_a_grid(f"the grid is ragged: row {index} has {len(rows[index])} cells, but row 0 has {width}")
    if len(rows) * width <= max_cells:
        if set(map(type, chain.from_iterable(rows))) != {int}:
            rows = [[_integer(cell, y, x) for x, cell in enumerate(row)] for y, row in enumerate(rows)]
        try:
            encoded = orjson.dumps(rows)
        except orjson.JSONEncodeError:
            raise _not_a_grid("a cell does not fit in 64 bits") from None
        if len(encoded) <= max_bytes:
            return encoded
    raise _not_a_grid(f"the grid is {len(rows)}x{width}, which is over the output limit")


def _items(value: Any, max_cells: int, what: str) -> Any:
    is_array = isinstance(value, np.ndarray) and value.ndim > 0
    if not is_array and not isinstance(value, (list, tuple)):
        found = "None" if value is None else f"of type {type(value).__name__}"
        raise _not_a_grid(f"{what} is {found}, not a list")
    if (value.size if is_array else len(value)) > max_cells:
        raise _not_a_grid(f"{what} is over the output limit")
    if is_array:
        return value.tolist()
    return value if type(value) is list else list(value)


def _integer(cell: Any, row: int, column: int) -> int:
    if isinstance(cell, (np.generic, np.ndarray)) and cell.ndim == 0:
        cell = cell.item()
    # np.zeros makes floats, so 3.0 is the colour 3. Nothing is rounded, and a mask of booleans is not colours.
    if (isinstance(cell, int) and not isinstance(cell, bool)) or (isinstance(cell, float) and cell.is_integer()):
        return int(cell)
    found = repr(cell) if isinstance(cell, (bool, float, str, type(None))) else f"a {type(cell).__name__}"
    raise _not_a_grid(f"row {row}, column {column} holds {found[:40]}, not an integer")


def _not_a_grid(message: str) -> ProgramError:
    return ProgramError(FailureKind.NOT_A_GRID, message)


# What kind of failure an exception is, and on which line of the program it arose


def _describe(error: BaseException) -> bytes:
    # After a MemoryError, the frames' variables hold the room that is needed here.
    traceback.clear_frames(error.__traceback__)
    if isinstance(error, ProgramError):
        kind, message, line = error.kind, str(error), error.line
    else:
        message = _message(error)
        kind, line = _kind(error, message), _innermost_line(error)
    return orjson.dumps({"kind": kind, "message": _cut(message), "line": line, "module": _cut(_missing(error))})


def _kind(error: BaseException, message: str) -> FailureKind:
    no_room_for_library = isinstance(error, ImportError) and "failed to map segment" in message
    code = error.errno if isinstance(error, OSError) else None
    if isinstance(error, MemoryError) or code == errno.ENOMEM or no_room_for_library:
        return FailureKind.MEMORY
    # urllib and others wrap the refusal in an error of their own.
    if any(map(_is_refusal, (error, error.__context__))) or message == "RuntimeError: can't start new thread":
        return FailureKind.FORBIDDEN
    return FailureKind.EXCEPTION


def _is_refusal(error: BaseException | None) -> bool:
    # A host's name cannot be looked up without a socket, and the resolver does not say why it failed.
    return isinstance(error, (PermissionError, gaierror)) or (isinstance(error, OSError) and error.errno == errno.EPERM)


def _message(error: BaseException) -> str:
    name = "MemoryError" if isinstance(error, MemoryError) else type(error).__name__
    try:
        return f"{name}: {error}".removesuffix(": ")
    except Exception:  # the program's own __str__
        return name


def _innermost_line(error: BaseException) -> int | None:
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == _FILENAME]
    return lines[-1] if lines else None


def _missing(error: BaseException) -> str:
    """The module that an import did not find, if that is what went wrong."""
    if not isinstance(error, ImportError):
        return ""
    member = re.match(r"cannot import name '(\w+)'", str(error.msg))
    return f"{error.name}.{member[1]}" if member else str(error.name)


def _cut(text: str) -> str:
    return text[:MAX_MESSAGE].encode(errors="replace").decode()  # JSON cannot hold a lone surrogate
