"""Proves, before any model is paid for, that honest programs work here and that the guards hold."""

import tempfile
from pathlib import Path

from causalarc.sandbox.results import FailureKind, unavailable
from causalarc.sandbox.worker import Worker

# Where late imports are possible, that of fractions is one, and it loads an extension module.
_HONEST = (
    b"import fractions, numpy as np\ndef transform(grid): return np.unique(np.array(grid))[None]",
    b"from scipy import ndimage\ndef transform(grid): return 7 * ndimage.label(grid)[0][:, :2]",
)
_INPUT, _OUTPUT = b"[[0,7,7]]", [[0, 7]]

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


def check_honest_programs(worker: Worker, *, unconfined: bool) -> None:
    for source in _HONEST:
        (result,) = worker.run(source, [_INPUT]).results
        if result.grid != _OUTPUT:
            raise unavailable(f"a correct program failed ({result.failure or result.grid})", unconfined=unconfined)


def check_guards(worker: Worker) -> None:
    with tempfile.TemporaryDirectory(prefix="causalarc-") as folder:
        canary = Path(folder, "canary")
        canary.touch()
        actions = ", ".join(f"lambda: {action.format(canary=str(canary))}" for action in _FORBIDDEN.values())
        inputs = [b"[[%d]]" % index for index in range(len(_FORBIDDEN))]
        execution = worker.run(_TRESPASSER.format(actions=actions).encode(), inputs)
    for action, result in zip(_FORBIDDEN, execution.results, strict=True):
        if not result.failure or result.failure.kind != FailureKind.FORBIDDEN:
            raise unavailable(f"a program was not forbidden to {action}", unconfined=False)
