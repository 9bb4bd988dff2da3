"""Says what kind of failure an exception is, and on which line of the program it arose."""

import errno
import re
import traceback
from socket import gaierror

import orjson

from .wire import MAX_MESSAGE, FailureKind

FILENAME = "<program>"


class ProgramError(Exception):
    """A failure that the runner found, and that the program did not raise."""

    def __init__(self, kind: FailureKind, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.kind = kind
        self.line = line


def describe(error: BaseException) -> bytes:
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
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == FILENAME]
    return lines[-1] if lines else None


def _missing(error: BaseException) -> str:
    """The module that an import did not find, if that is what went wrong."""
    if not isinstance(error, ImportError):
        return ""
    member = re.match(r"cannot import name '(\w+)'", str(error.msg))
    return f"{error.name}.{member[1]}" if member else str(error.name)


def _cut(text: str) -> str:
    return text[:MAX_MESSAGE].encode(errors="replace").decode()  # JSON cannot hold a lone surrogate
