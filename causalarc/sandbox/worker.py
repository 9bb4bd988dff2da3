"""Runs one program at a time, and replaces a server that has died."""

import sys
import threading
from collections.abc import Sequence
from importlib.machinery import PathFinder

from causalarc.sandbox.backend import Backend
from causalarc.sandbox.confined import ForkServer
from causalarc.sandbox.dialogue import Dialogue
from causalarc.sandbox.inside.libraries import PACKAGES
from causalarc.sandbox.limits import Limits
from causalarc.sandbox.results import Execution, ProcessLostError, SandboxError, unavailable
from causalarc.sandbox.unconfined import FreshProcesses


class Worker:
    def __init__(self, limits: Limits, *, unconfined: bool) -> None:
        self._limits = limits
        self._unconfined = unconfined
        self._lock = threading.Lock()
        self._closed = False
        # With scipy loaded a fork is half as slow again, so the programs that name it have a server of their own.
        self._backends: dict[bool, Backend] = {}
        self.guards: tuple[str, ...] = ()
        self.notices: tuple[str, ...] = ()

    def run(self, source: bytes, inputs: Sequence[bytes]) -> Execution:
        try:
            return self._attempt(source, inputs)
        except ProcessLostError:
            pass  # the program is not to blame, so it gets a second try
        try:
            return self._attempt(source, inputs)
        except ProcessLostError as lost:
            self._check_open()
            raise unavailable(str(lost), unconfined=self._unconfined) from None

    def start(self, *, scipy: bool) -> Backend:
        """Returns at once, while the server loads."""
        with self._lock:
            self._check_open()
            if scipy not in self._backends:
                self._backends[scipy] = (FreshProcesses if self._unconfined else ForkServer)(self._limits, scipy=scipy)
            return self._backends[scipy]

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for backend in self._backends.values():
                backend.close()

    def _attempt(self, source: bytes, inputs: Sequence[bytes]) -> Execution:
        scipy = b"scipy" in source
        try:
            with self.start(scipy=scipy).process() as process:
                dialogue = Dialogue(process, self._limits)
                execution = dialogue.run(source, inputs)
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
            if backend := self._backends.pop(scipy, None):
                backend.close()

    def _check_open(self) -> None:
        if self._closed:
            raise SandboxError("the sandbox is closed")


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
