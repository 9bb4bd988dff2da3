"""The harness's side of a fork server."""

import signal
import socket
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from time import monotonic
from typing import TypeVar

from causalarc.sandbox.backend import OUT_OF_CPU, Process, crash
from causalarc.sandbox.inside import wire
from causalarc.sandbox.launch import START_SECONDS, kill_group, last_words, launch
from causalarc.sandbox.limits import Limits
from causalarc.sandbox.results import Failure, FailureKind, ProcessLostError

_EXIT_SECONDS = 2
_SLICE_SECONDS = 0.25
_T = TypeVar("_T")


class ForkServer:
    def __init__(self, limits: Limits, *, scipy: bool) -> None:
        self.limits = limits
        self._closing = threading.Lock()
        self._last_words = ""
        self._control, theirs = socket.socketpair()
        self._control.settimeout(START_SECONDS)
        with theirs:
            try:
                self._server = launch(
                    "server", limits, scipy=scipy, stdin=theirs.fileno(), stdout=subprocess.DEVNULL, cwd="/"
                )
            except ProcessLostError:
                self._control.close()
                raise

    @contextmanager
    def process(self) -> Iterator[Process]:
        _, (descriptor,) = self._ask(wire.TAKE)
        with socket.socket(fileno=descriptor) as channel:
            channel.set_inheritable(False)
            try:
                yield _Fork(channel, self)
            finally:
                with suppress(OSError):
                    self._control.sendall(wire.KILL)

    def reap(self) -> tuple[int, float]:
        """The exit code and the CPU seconds of the last process."""
        answer, _ = self._ask(wire.REAP)
        return wire.ENDING.unpack(answer)

    def close(self) -> None:
        with self._closing:
            if self._last_words:
                return
            # Asked this way, the server waits for its forks, and leaves no zombie where no init collects them.
            with suppress(OSError):
                self._control.shutdown(socket.SHUT_RDWR)
            try:
                self._server.wait(_EXIT_SECONDS)
            except subprocess.TimeoutExpired:
                kill_group(self._server)
            with self._server, self._control:
                self._server.wait()
                self._last_words = last_words(self._server)

    def _ask(self, request: bytes) -> tuple[bytes, list[int]]:
        with suppress(OSError):
            self._control.sendall(request)
            answer, descriptors, _, _ = socket.recv_fds(self._control, wire.ENDING.size, 1)
            if answer and len(descriptors) == (request == wire.TAKE):
                return answer, descriptors
        self.close()
        raise ProcessLostError(self._last_words)


class _Fork:
    def __init__(self, channel: socket.socket, server: ForkServer) -> None:
        self._channel = channel
        self._server = server
        self._seconds_left = 0.0

    def allow(self, seconds: float) -> None:
        self._seconds_left = seconds

    def write(self, data: bytes) -> None:
        with suppress(ConnectionError):  # the next read finds that it has ended
            while data:
                data = data[self._wait_for(self._channel.send, data, socket.MSG_NOSIGNAL) :]

    def read(self) -> bytes:
        try:
            return self._wait_for(self._channel.recv, 2**16)
        except ConnectionError:
            return b""

    def cause_of_death(self) -> Failure:
        code, cpu_seconds = self._server.reap()
        if code == -signal.SIGPROF or cpu_seconds >= self._server.limits.cpu_seconds:
            return OUT_OF_CPU
        if code == -signal.SIGSYS:
            return Failure(FailureKind.FORBIDDEN, "the program made a system call of another processor type")
        # A confined program cannot send a signal, so these came from a person or from the kernel's OOM killer.
        if -code in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            raise ProcessLostError(f"a program's process was ended from outside, by {signal.Signals(-code).name}")
        return crash(code)

    def _wait_for(self, transfer: Callable[..., _T], *arguments: object) -> _T:
        """Charge the program for the wait, in slices, so that a harness that was paused does not time it out."""
        while self._seconds_left > 0:
            if (patience := min(self._seconds_left, _SLICE_SECONDS)) != self._channel.gettimeout():
                self._channel.settimeout(patience)
            start = monotonic()
            try:
                return transfer(*arguments)
            except TimeoutError:
                continue
            finally:
                self._seconds_left -= min(monotonic() - start, patience)
        raise TimeoutError
