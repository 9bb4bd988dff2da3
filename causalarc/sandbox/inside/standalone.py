"""A fresh process for one program, with whatever limits the system has and no confinement."""

import faulthandler
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

import orjson

from . import environment, program

_GRACE_SECONDS = 10


def main(settings: dict[str, Any]) -> NoReturn:
    environment.reset_signals()
    environment.preload(scipy=settings["scipy"])
    environment.hide_other_packages(settings["folders"])

    incoming, outgoing, null = os.dup(0), os.dup(1), os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1, 2):
        os.dup2(null, standard)
    if hasattr(os, "register_at_fork"):
        # A fork of the program that kept the pipe open would keep the harness waiting.
        os.register_at_fork(after_in_child=lambda: os.closerange(outgoing, outgoing + 1))
    # Ends an endless loop even if the harness has died.
    faulthandler.dump_traceback_later(settings["wall_seconds"] + _GRACE_SECONDS, file=null, exit=True)

    limits: dict[str, Callable[[], None]] = {
        "cpu": lambda: environment.limit_cpu(settings["cpu_seconds"]),
        "memory": lambda: environment.limit_memory(settings["memory_mb"], environment.mapped_bytes()),
    }
    guards, notices = [], []
    for name, apply in limits.items():
        try:
            apply()
            guards.append(name)
        except (AttributeError, ImportError, OSError, ValueError) as error:
            notices.append(f"the {name} limit is not in force ({type(error).__name__}: {error})")

    with suppress(EOFError):
        host = program.ProgramHost(incoming, outgoing, settings["output_kb"])
        host.serve(orjson.dumps({"guards": guards, "notices": notices}))
    os._exit(1)
