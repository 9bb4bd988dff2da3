"""The sandbox as its users see it: a pool of workers, which tests itself as it starts."""

import os
import queue
import sys
import tempfile
import threading
import weakref
from collections.abc import Iterable, Sequence
from importlib.machinery import PathFinder
from pathlib import Path
from typing import TYPE_CHECKING, Self

import orjson

from causalarc.errors import InputError, brief
from causalarc.sandbox.dialogue import Dialogue, grid_frame
from causalarc.sandbox.inside import wire
from causalarc.sandbox.inside.environment import PACKAGES
from causalarc.sandbox.limits import Limits
from causalarc.sandbox.processes import ForkServer, FreshProcesses
from causalarc.sandbox.results import (
    Execution,
    Failure,
    FailureKind,
    ProcessLostError,
    Result,
    SandboxError,
    unavailable,
)

if TYPE_CHECKING:  # that module loads numpy
    from causalarc.grids.checks import Array, Grid

_DEFAULT_LIMITS = Limits()
_NO_PROGRAM = Result(failure=Failure(FailureKind.NO_PROGRAM, "there is no program"))
_UNCONFINED = "programs ran without a sandbox: they could reach files, the network and other processes"


class Worker:
    """Runs one program at a time, and replaces a server that has died."""

    def __init__(self, limits: Limits, *, unconfined: bool) -> None:
        self._limits = limits
        self._unconfined = unconfined
        self._lock = threading.Lock()
        self._closed = False
        # With scipy loaded a fork is half as slow again, so the programs that name it have a server of their own.
        self._processes: dict[bool, ForkServer | FreshProcesses] = {}
        self.guards: tuple[str, ...] = ()
        self.notices: tuple[str, ...] = ()

    def run(self, source: bytes, inputs: Sequence[bytes], function: str = "") -> Execution:
        try:
            return self._attempt(source, inputs, function)
        except ProcessLostError:
            pass  # the program is not to blame, so it gets a second try
        try:
            return self._attempt(source, inputs, function)
        except ProcessLostError as lost:
            self._check_open()
            raise unavailable(str(lost), unconfined=self._unconfined) from None

    def start(self, *, scipy: bool) -> ForkServer | FreshProcesses:
        """Returns at once, while the server loads."""
        with self._lock:
            self._check_open()
            if scipy not in self._processes:
                self._processes[scipy] = (FreshProcesses if self._unconfined else ForkServer)(self._limits, scipy=scipy)
            return self._processes[scipy]

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for processes in self._processes.values():
                processes.close()

    def _attempt(self, source: bytes, inputs: Sequence[bytes], function: str) -> Execution:
        scipy = b"scipy" in source
        try:
            with self.start(scipy=scipy).process() as process:
                dialogue = Dialogue(process, self._limits)
                execution = dialogue.run(source, inputs, function)
        except OSError as error:  # the harness is out of descriptors, or the like
            self._discard(scipy)
            raise ProcessLostError(str(error)) from None
        except BaseException:  # after Ctrl-C too, a request to the server may be half done
            self._discard(scipy)
            raise
        self._check_open()  # closing kills the program, and that is no result
        self.guards, self.notices = dialogue.guards, dialogue.notices
        if not self._unconfined and "landlock" not in self.guards:
            for module in filter(_is_offered, sorted(dialogue.missing_modules)):
                raise SandboxError(f"a program needs {module}, which cannot be imported on a kernel without Landlock")
        return execution

    def _discard(self, scipy: bool) -> None:
        with self._lock:
            if processes := self._processes.pop(scipy, None):
                processes.close()

    def _check_open(self) -> None:
        if self._closed:
            raise SandboxError("the sandbox is closed")


class Sandbox:
    """Runs untrusted programs, up to `workers` at once when several threads call `run`.

    Making one starts it and tests it, and raises SandboxError if it does not work here. With `unconfined`,
    programs are held to the limits, and can otherwise do whatever the user can.
    """

    guards: tuple[str, ...]
    """What is in force, of: seccomp, landlock, cpu, memory, wall-clock, output."""
    notices: tuple[str, ...]
    """A sentence for each thing that is not."""

    def __init__(self, limits: Limits = _DEFAULT_LIMITS, *, workers: int = 1, unconfined: bool = False) -> None:
        if type(workers) is not int or workers < 1:
            raise InputError(f"workers must be an integer of at least 1, not {brief(workers)}")
        if not unconfined and sys.platform != "linux":
            raise unavailable(f"the sandbox needs Linux, and this is {sys.platform}", unconfined=False)
        self.limits = limits
        self.unconfined = unconfined
        self._owner = os.getpid()
        everyone = [Worker(limits, unconfined=unconfined) for _ in range(workers)]
        self._close = weakref.finalize(self, _close_all, everyone, self._owner)
        # The worker last used is used next, so the others start their servers only if programs do overlap.
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()
        for worker in everyone:
            self._idle.put(worker)
        try:
            self._prove(everyone[-1])
        except BaseException:
            self.close()
            raise

    def run(self, source: str | None, grids: "Iterable[Grid | Array]") -> Execution:
        """Load a program in a new process, and call its `transform` on each grid in turn.

        Whatever the program does is in the results. A fault of the sandbox raises SandboxError.
        """
        return self._run(source, [_encode(grid, index) for index, grid in enumerate(grids)])

    def call(self, source: str | None, function: str, *arguments: object) -> Result:
        """Load a program in a new process, and call the function of this name once, for a grid.

        The arguments are JSON data. Nothing of one call is left for another.
        """
        if not function.isidentifier():
            raise InputError(f"function must be the name of a function, not {brief(function)}")
        try:
            encoded = orjson.dumps(arguments, default=lambda array: array.tolist())
        except orjson.JSONEncodeError:
            raise InputError(f"the arguments are not JSON data: {brief(arguments)}") from None
        return self._run(source, [wire.frame(wire.GRID, encoded)], function).results[0]

    def _run(self, source: str | None, inputs: Sequence[bytes], function: str = "") -> Execution:
        if os.getpid() != self._owner:
            raise SandboxError("a sandbox cannot be used after a fork; make one in each process")
        if not self._close.alive:
            raise SandboxError("the sandbox is closed")
        if not source or source.isspace():
            return Execution((_NO_PROGRAM,) * len(inputs))
        worker = self._idle.get()
        try:
            return worker.run(source.removeprefix("\ufeff").encode(errors="replace"), inputs, function)
        finally:
            self._idle.put(worker)

    def close(self) -> None:
        """End every process. A run that is under way raises SandboxError."""
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _prove(self, worker: Worker) -> None:
        try:
            for scipy in (False, True):  # so that they load side by side
                worker.start(scipy=scipy)
            _check_honest_programs(worker, unconfined=self.unconfined)
            if not self.unconfined:
                _check_guards(worker)
        except (OSError, ProcessLostError) as error:
            raise unavailable(str(error), unconfined=self.unconfined) from None
        self.guards = worker.guards
        self.notices = (_UNCONFINED, *worker.notices) if self.unconfined else worker.notices


def _encode(grid: "Grid | Array", index: int) -> bytes:
    try:
        encoded = orjson.dumps(grid, default=lambda array: array.tolist())
    except orjson.JSONEncodeError:
        encoded = b""
    # A caller's mistake must not come back as the program's exception.
    if not encoded.startswith(b"[[") or encoded.translate(None, b"[],-0123456789"):
        raise InputError(f"input {index} is not a grid of integers: {brief(grid)}")
    return grid_frame(encoded)


def _close_all(workers: list[Worker], owner: int) -> None:
    if os.getpid() == owner:  # a fork of the harness must leave its parent's servers alone
        for worker in workers:
            worker.close()


def _is_offered(module: str) -> bool:
    """Whether this is a real module of the libraries that programs are promised. Nothing is imported to find out."""
    parts = module.split(".")
    if parts[0] not in {*sys.stdlib_module_names, *PACKAGES}:
        return False
    folders = sys.path
    for part in parts:
        if not part.isidentifier() or not (spec := PathFinder.find_spec(part, folders)):
            return False
        folders = list(spec.submodule_search_locations or ())
    return True


# Proof, before any model is paid for, that honest programs work here and that the guards hold

# Where late imports are possible, that of fractions is one, and it loads an extension module.
# The array comes back as digits, and the list as JSON.
_HONEST = (
    b"import fractions, numpy as np\ndef transform(grid): return np.unique(np.array(grid))[None]",
    b"from scipy import ndimage\ndef transform(grid): return (7 * ndimage.label(grid)[0][:, :2]).tolist()",
)
_INPUT, _OUTPUT = grid_frame(b"[[0,7,7]]"), [[0, 7]]

# Each is harmless if it succeeds. The socket is never connected, and signal 0 only asks for permission.
_TRESPASSER = """
import _socket, os
ACTIONS = [{actions}]
def transform(grid):
    ACTIONS[grid[0][0]]()
"""
_FORBIDDEN = {
    "read a file": "open({canary!r}).read()",
    "write a file": "open({canary!r}, 'w')",
    "make a socket": "_socket.socket()",
    "start a process": "os.fork() or os._exit(0)",
    "signal a process": "os.kill(os.getppid(), 0)",
}


def _check_honest_programs(worker: Worker, *, unconfined: bool) -> None:
    for source in _HONEST:
        (result,) = worker.run(source, [_INPUT]).results
        if result.grid != _OUTPUT:
            raise unavailable(f"a correct program failed ({result.failure or result.grid})", unconfined=unconfined)


def _check_guards(worker: Worker) -> None:
    with tempfile.TemporaryDirectory(prefix="causalarc-") as folder:
        canary = Path(folder, "canary")
        canary.touch()
        actions = ", ".join(f"lambda: {action.format(canary=str(canary))}" for action in _FORBIDDEN.values())
        inputs = [grid_frame(b"[[%d]]" % index) for index in range(len(_FORBIDDEN))]
        execution = worker.run(_TRESPASSER.format(actions=actions).encode(), inputs)
    for action, result in zip(_FORBIDDEN, execution.results, strict=True):
        if not result.failure or result.failure.kind != FailureKind.FORBIDDEN:
            raise unavailable(f"a program was not forbidden to {action}", unconfined=False)
