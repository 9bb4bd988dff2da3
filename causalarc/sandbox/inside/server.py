"""A warm process that forks once for each program.

It never reads a program, a grid or a result: it hands each fork's socket to the harness. So a fork inherits nothing
of earlier programs, and the server's memory does not grow.
"""

import gc
import os
import signal
import socket
from dataclasses import dataclass
from typing import Any, NoReturn

import orjson

from . import environment, guards, program, wire

_NO_LANDLOCK = (
    "this kernel has no Landlock, so programs can open no file at all, and can import only the modules that "
    "the sandbox loads in advance"
)


@dataclass(frozen=True)
class _Fork:
    pid: int
    channel: socket.socket


class _Server:
    def __init__(self, settings: dict[str, Any]) -> None:
        self._settings = settings
        self._pid = os.getpid()
        # Libraries add hooks that mend threads and reseed after a fork. Those cost as much as the fork itself,
        # and are not needed: there are no threads here, all forks are to have one seed, and a program cannot fork.
        os.register_at_fork = lambda **hooks: None
        environment.reset_signals()
        may_read = guards.has_landlock()
        self._filter = guards.SyscallFilter(may_read=may_read)
        environment.preload(scipy=settings["scipy"], wide=not may_read)
        environment.hide_other_packages(settings["folders"])
        in_force = ["seccomp", *["landlock"] * may_read, "cpu", "memory"]
        self._ready = orjson.dumps({"guards": in_force, "notices": [] if may_read else [_NO_LANDLOCK]})
        self._null = os.open(os.devnull, os.O_RDWR)
        self._mapped = environment.mapped_bytes()
        environment.limit_files()
        if may_read:
            guards.restrict_reading()
        # Where the others raise, os.system would return a status that hides the refusal.
        os.system = _refuse_command
        program.warm_up()
        gc.freeze()  # or a fork's first collection would copy every page
        self._host = program.ProgramHost(guards.CHANNEL, guards.CHANNEL, settings["output_kb"])  # only forks use it

    def serve(self, control: socket.socket) -> None:
        """Answer the harness until it hangs up, which it also does by dying."""
        os.dup2(self._null, 2)
        spare: _Fork | None = self._fork()
        taken: _Fork | None = None
        try:
            while request := control.recv(1):
                if request == wire.TAKE and spare:
                    socket.send_fds(control, [wire.PROCESS_ID.pack(spare.pid)], [spare.channel.fileno()])
                    spare.channel.close()
                    # The program already runs while the last one is cleared away and the next is prepared.
                    last, taken, spare = taken, spare, None
                    if last:
                        _reap(last)
                    spare = self._fork()
                elif request == wire.KILL and taken:
                    os.kill(taken.pid, signal.SIGKILL)
                elif request == wire.REAP and taken:
                    ending, taken = _reap(taken), None
                    control.sendall(ending)
        finally:
            for fork in filter(None, (taken, spare)):
                _reap(fork)

    def _fork(self) -> _Fork:
        ours, theirs = socket.socketpair()
        if not (pid := os.fork()):
            self._become_program(theirs.fileno())
        theirs.close()
        return _Fork(pid, ours)

    def _become_program(self, channel: int) -> NoReturn:
        try:
            os.dup2(self._null, 0)
            os.dup2(channel, guards.CHANNEL)
            os.closerange(guards.CHANNEL + 1, environment.MAX_FILES)
            try:
                guards.die_with(self._pid)
                environment.limit_cpu(self._settings["cpu_seconds"])
                environment.limit_memory(self._settings["memory_mb"], self._mapped)
                self._filter.install()
            except Exception as error:
                self._host.send(wire.BROKEN, f"{type(error).__name__}: {error}".encode())
            else:
                self._host.serve(self._ready)
        finally:
            os._exit(1)


def _reap(fork: _Fork) -> bytes:
    os.kill(fork.pid, signal.SIGKILL)  # this leaves the status of a process that was already ending as it is
    _, status, usage = os.wait4(fork.pid, 0)
    return wire.ENDING.pack(os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime)


def _refuse_command(command: object) -> NoReturn:
    raise PermissionError("a program cannot start a process")


def main(settings: dict[str, Any]) -> NoReturn:
    _Server(settings).serve(socket.socket(fileno=0))
    os._exit(0)
