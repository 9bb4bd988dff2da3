"""What the sandbox's tests share."""

import ctypes.util
import sys
import time
from collections.abc import Callable

import pytest

from causalarc.sandbox import processes

needs_sandbox = pytest.mark.skipif(
    sys.platform != "linux" or not ctypes.util.find_library("seccomp"), reason="needs Linux with libseccomp2"
)

IDENTITY = "def transform(grid):\n    return grid\n"
LOOP = "def transform(grid):\n    while True: pass\n"

_BOOTSTRAP = processes.BOOTSTRAP


def refusing(call: str) -> str:
    """Code that makes the kernel answer as if it did not have this system call."""
    return (
        "import errno, pyseccomp as s\n"
        f"f = s.SyscallFilter(s.ALLOW); f.add_rule(s.ERRNO(errno.ENOSYS), {call}); f.load()"
    )


NO_LANDLOCK = refusing("'landlock_create_ruleset'")


def bootstrap_with(fault: str) -> str:
    """The start-up code of the sandbox's processes, with a fault of the platform put in."""
    *setup, start = _BOOTSTRAP.splitlines()
    return "\n".join([*setup, fault, start])


def has_landlock() -> bool:
    return sys.platform == "linux" and ctypes.CDLL(None).syscall(444, None, 0, 1) > 0


def eventually(condition: Callable[[], object], seconds: float = 20) -> bool:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return bool(condition())
