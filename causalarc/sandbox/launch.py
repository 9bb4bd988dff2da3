"""Starts the sandbox's processes: by exec and with a bare environment, so that they hold nothing of the harness."""

import importlib.util
import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Literal

from causalarc.sandbox.limits import Limits
from causalarc.sandbox.results import ProcessLostError

START_SECONDS = 120  # only a broken machine takes this long, and no program is charged for it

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


def launch(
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


def kill_group(process: subprocess.Popen[bytes]) -> None:
    # Once a process has been waited for, its id may be another's.
    if process.returncode is None:
        with suppress(OSError):
            if hasattr(os, "killpg"):
                os.killpg(process.pid, signal.SIGKILL)
            else:
                process.kill()


def last_words(process: subprocess.Popen[bytes]) -> str:
    """Why a process that has ended did so. It lets go of stderr before it reads a program."""
    assert process.stderr
    lines = [] if process.stderr.closed else process.stderr.read().decode(errors="replace").strip().splitlines()
    return lines[-1][:300] if lines else f"its process ended with status {process.returncode}"


def _folders() -> list[str]:
    specs = [spec for name in _NEEDED if (spec := importlib.util.find_spec(name))]
    folders = [Path(spec.origin).parents[bool(spec.submodule_search_locations)] for spec in specs if spec.origin]
    return list(dict.fromkeys(str(folder.absolute()) for folder in [*folders, Path(__file__).parent]))
