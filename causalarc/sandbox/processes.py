"""The two sources of a new process for each program: a fork server, or a fresh and unconfined Python.

Either serves one thread at a time. Any thread may close it, also while a program runs.
"""

import importlib.util
import json
import os
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from time import monotonic
from typing import Literal, Protocol, TypeVar

from causalarc.sandbox.inside import wire
from causalarc.sandbox.limits import Limits
from causalarc.sandbox.results import Failure, FailureKind, ProcessLostError

START_SECONDS = 120  # only a broken machine takes this long, and no program is charged for it
_EXIT_SECONDS = 2
_SLICE_SECONDS, _LEAST_REFUND = 0.25, 0.01
_T = TypeVar("_T")
OUT_OF_CPU = Failure(FailureKind.TIMEOUT, "the program used up its CPU time")
OUT_OF_TIME = Failure(FailureKind.TIMEOUT, "the program ran past its wall-clock limit")


class Process(Protocol):
    """Runs one program. Reading and writing raise TimeoutError once the time allowed has passed."""

    def allow(self, seconds: float) -> None: ...

    def write(self, data: bytes) -> None: ...

    def read(self) -> bytes:
        """Some bytes, or none if the process has ended."""

    def cause_of_death(self) -> Failure:
        """Raises ProcessLostError if the program is not to blame."""


def _crash(code: int) -> Failure:
    """A program ended its own process, as by os._exit or a stack overflow."""
    if code == wire.NO_MEMORY_LEFT:
        return Failure(FailureKind.MEMORY, "the program used up its memory")
    how = f"crashed with signal {-code}" if code < 0 else f"ended its process with status {code}"
    return Failure(FailureKind.EXCEPTION, f"the program {how}")


class ForkServer:
    """The harness's side of a server, which forks a confined process for each program."""

    def __init__(self, limits: Limits, *, scipy: bool) -> None:
        self.limits = limits
        self._closing = threading.Lock()
        self._last_words = ""
        self._control, theirs = socket.socketpair()
        self._control.settimeout(START_SECONDS)
        with theirs:
            try:
                self._server = _launch(
                    "server", limits, scipy=scipy, stdin=theirs.fileno(), stdout=subprocess.DEVNULL, cwd="/"
                )
            except ProcessLostError:
                self._control.close()
                raise

    @contextmanager
    def process(self) -> Iterator[Process]:
        answer, (descriptor,) = self._ask(wire.TAKE)
        with socket.socket(fileno=descriptor) as channel:
            channel.set_inheritable(False)
            try:
                yield _ForkedProcess(wire.PROCESS_ID.unpack(answer)[0], channel, self)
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
                _kill_group(self._server)
            with self._server, self._control:
                self._server.wait()
                self._last_words = _why_it_ended(self._server)

    def _ask(self, request: bytes) -> tuple[bytes, list[int]]:
        with suppress(OSError):
            self._control.sendall(request)
            answer, descriptors, _, _ = socket.recv_fds(self._control, wire.ENDING.size, 1)
            if answer and len(descriptors) == (request == wire.TAKE):
                return answer, descriptors
        self.close()
        raise ProcessLostError(self._last_words)


class _ForkedProcess:
    def __init__(self, pid: int, channel: socket.socket, server: ForkServer) -> None:
        self._pid = pid
        self._channel = channel
        self._server = server
        self._at_once = int(socket.MSG_NOSIGNAL | socket.MSG_DONTWAIT)
        channel.settimeout(None)
        self._seconds_left = self._refunded = self._patience = 0.0

    def allow(self, seconds: float) -> None:
        self._seconds_left = seconds

    def write(self, data: bytes) -> None:
        try:
            while data:
                try:
                    data = data[self._channel.send(data, self._at_once) :]
                except BlockingIOError:
                    data = data[self._wait_for(self._channel.send, data, socket.MSG_NOSIGNAL) :]
        except ConnectionError:  # the next read finds that it has ended
            return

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
        return _crash(code)

    def _wait_for(self, transfer: Callable[..., _T], *arguments: object) -> _T:
        """Charge the program for the wait, in slices, so that a harness that was paused does not time it out."""
        while self._seconds_left > 0 or self._refund():
            if (patience := min(self._seconds_left, _SLICE_SECONDS)) != self._patience:
                self._wait_at_most(patience)
            start = monotonic()
            try:
                return transfer(*arguments)
            except BlockingIOError:
                continue
            finally:
                self._seconds_left -= min(monotonic() - start, patience)
        raise TimeoutError

    def _wait_at_most(self, seconds: float) -> None:
        """The kernel keeps this timeout. Python's own would poll before every transfer."""
        self._patience, interval = seconds, struct.pack("ll", 0, max(1, int(seconds * 1e6)))
        for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
            self._channel.setsockopt(socket.SOL_SOCKET, option, interval)

    def _refund(self) -> bool:
        """Give back the time that it queued for a core: a busy machine is not its fault, and its CPU time is capped."""
        with suppress(OSError):
            queued = int(Path(f"/proc/{self._pid}/schedstat").read_text().split()[1]) / 1e9
            self._seconds_left, self._refunded = queued - self._refunded, queued
        return self._seconds_left > _LEAST_REFUND


class FreshProcesses:
    """Starts Python anew for each program. It needs no fork, signal or rlimit, and it confines nothing."""

    def __init__(self, limits: Limits, *, scipy: bool) -> None:
        self._limits = limits
        self._scipy = scipy
        self._lock = threading.Lock()
        self._closed = False
        self._current: _FreshProcess | None = None

    @contextmanager
    def process(self) -> Iterator[Process]:
        # A careless program's files land here, and not in the user's folder.
        with tempfile.TemporaryDirectory(prefix="causalarc-", ignore_cleanup_errors=True) as folder:
            with self._lock:
                if self._closed:
                    raise ProcessLostError("the sandbox is closed")
                pipe = subprocess.PIPE
                popen = _launch("standalone", self._limits, scipy=self._scipy, stdin=pipe, stdout=pipe, cwd=folder)
                child = self._current = _FreshProcess(popen)
            try:
                yield child
            finally:
                child.release()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._current:
                self._current.end()


class _FreshProcess:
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
            raise ProcessLostError(_why_it_ended(self._popen))
        if hasattr(signal, "SIGPROF") and code == -signal.SIGPROF:
            return OUT_OF_CPU
        return _crash(code)

    def end(self) -> int:
        _kill_group(self._popen)
        return self._popen.wait()

    def release(self) -> None:
        if self._timer:
            self._timer.cancel()
        with suppress(OSError), self._popen:  # closing stdin flushes it, into a pipe that may be broken
            self.end()

    def _expire(self) -> None:
        self._expired = True
        _kill_group(self._popen)


# Both start by exec and with a bare environment, so that they hold nothing of the harness.

BOOTSTRAP = """
import importlib, json, sys
settings = json.loads(sys.argv[2])
sys.path += settings["folders"]
importlib.import_module("inside." + sys.argv[1]).main(settings)
"""
_NEEDED = ("numpy", "scipy", "orjson", "pyseccomp", "landlock")
_PASSED_ON = ("LD_LIBRARY_PATH", "PYTHONHOME", "SYSTEMROOT")  # without these, some Pythons do not start
_FIXED = {
    "PYTHONHASHSEED": "0",
    # A locked process cannot start threads, and the libraries would wait for them for ever.
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
}


def _launch(
    module: Literal["server", "standalone"], limits: Limits, *, scipy: bool, stdin: int, stdout: int, cwd: str
) -> subprocess.Popen[bytes]:
    settings = {**asdict(limits), "scipy": scipy, "folders": _folders()}
    environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ} | _FIXED
    try:
        # -I would be stricter, but it ignores PYTHONHASHSEED. Its own session keeps Ctrl-C from ending a program.
        return subprocess.Popen(
            [sys.executable, "-S", "-P", "-X", "utf8", "-W", "ignore", "-c", BOOTSTRAP, module, json.dumps(settings)],
            stdin=stdin,
            stdout=stdout,
            stderr=subprocess.PIPE,
            env=environment,
            cwd=cwd,
            start_new_session=True,
        )
    except OSError as error:
        raise ProcessLostError(f"Python did not start: {error}") from None


def _kill_group(process: subprocess.Popen[bytes]) -> None:
    # Once a process has been waited for, its id may be another's.
    if process.returncode is None:
        with suppress(OSError):
            if hasattr(os, "killpg"):
                os.killpg(process.pid, signal.SIGKILL)
            else:
                process.kill()


def _why_it_ended(process: subprocess.Popen[bytes]) -> str:
    """Why a process that has ended did so. It lets go of stderr before it reads a program."""
    assert process.stderr
    lines = [] if process.stderr.closed else process.stderr.read().decode(errors="replace").strip().splitlines()
    return lines[-1][:300] if lines else f"its process ended with status {process.returncode}"


def _folders() -> list[str]:
    specs = [spec for name in _NEEDED if (spec := importlib.util.find_spec(name))]
    folders = [Path(spec.origin).parents[bool(spec.submodule_search_locations)] for spec in specs if spec.origin]
    return list(dict.fromkeys(str(folder.absolute()) for folder in [*folders, Path(__file__).parent]))
