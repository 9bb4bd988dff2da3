"""Runs each program in a fresh Python process. It needs no fork, signal or rlimit, and it confines nothing."""

import os
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from causalarc.sandbox.backend import OUT_OF_CPU, Process, crash
from causalarc.sandbox.launch import kill_group, last_words, launch
from causalarc.sandbox.limits import Limits
from causalarc.sandbox.results import Failure, ProcessLostError


class FreshProcesses:
    def __init__(self, limits: Limits, *, scipy: bool) -> None:
        self._limits = limits
        self._scipy = scipy
        self._lock = threading.Lock()
        self._closed = False
        self._current: _Child | None = None

    @contextmanager
    def process(self) -> Iterator[Process]:
        # A careless program's files land here, and not in the user's folder.
        with tempfile.TemporaryDirectory(prefix="causalarc-", ignore_cleanup_errors=True) as folder:
            with self._lock:
                if self._closed:
                    raise ProcessLostError("the sandbox is closed")
                pipe = subprocess.PIPE
                popen = launch("standalone", self._limits, scipy=self._scipy, stdin=pipe, stdout=pipe, cwd=folder)
                child = self._current = _Child(popen)
            try:
                yield child
            finally:
                child.release()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._current:
                self._current.end()


class _Child:
    """Pipes have no portable timeout, so a timer kills the process, which ends any read or write."""

    def __init__(self, popen: subprocess.Popen[bytes]) -> None:
        assert popen.stdin
        assert popen.stdout
        self._popen, self._stdin, self._stdout = popen, popen.stdin, popen.stdout
        self._timer: threading.Timer | None = None
        self._expired = self._heard_from = False

    def allow(self, seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = threading.Timer(seconds, self._expire)
        self._timer.daemon = True
        self._timer.start()

    def write(self, data: bytes) -> None:
        with suppress(OSError):  # the next read finds that it has ended
            self._stdin.write(data)
            self._stdin.flush()

    def read(self) -> bytes:
        data = os.read(self._stdout.fileno(), 2**16)
        if not data and self._expired:
            raise TimeoutError
        self._heard_from |= bool(data)
        return data

    def cause_of_death(self) -> Failure:
        code = self._popen.wait() if not self._heard_from else self.end()
        if not self._heard_from:
            raise ProcessLostError(last_words(self._popen))
        if hasattr(signal, "SIGPROF") and code == -signal.SIGPROF:
            return OUT_OF_CPU
        return crash(code)

    def end(self) -> int:
        kill_group(self._popen)
        return self._popen.wait()

    def release(self) -> None:
        if self._timer:
            self._timer.cancel()
        with suppress(OSError), self._popen:  # closing stdin flushes it, into a pipe that may be broken
            self.end()

    def _expire(self) -> None:
        self._expired = True
        kill_group(self._popen)
