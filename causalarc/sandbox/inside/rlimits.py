"""Limits that a process puts on itself. Each raises where the system does not have it."""

import math
import mmap
import os
import signal

MAX_FILES = 32


def limit_cpu(seconds: float) -> None:
    import resource

    # The timer is exact, but a program can ignore its signal. The rlimit is whole seconds, and kills.
    used = sum(resource.getrusage(resource.RUSAGE_SELF)[:2])
    backstop = math.ceil(used + seconds) + 1
    resource.setrlimit(resource.RLIMIT_CPU, (backstop, backstop))
    signal.setitimer(signal.ITIMER_PROF, seconds)


def mapped_bytes() -> int:
    statm = os.open("/proc/self/statm", os.O_RDONLY)
    try:
        return int(os.read(statm, 100).split()[0]) * mmap.PAGESIZE
    finally:
        os.close(statm)


def limit_memory(megabytes: int, mapped: int) -> None:
    import resource

    total = mapped + megabytes * 2**20
    resource.setrlimit(resource.RLIMIT_AS, (total, total))


def limit_files() -> None:
    import resource

    resource.setrlimit(resource.RLIMIT_NOFILE, (MAX_FILES, MAX_FILES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def reset_signals() -> None:
    """Undo what was inherited through exec: an ignored SIGPROF or SIGCHLD would hide how a program ended."""
    for name in ("SIGPROF", "SIGCHLD", "SIGINT"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_DFL)
    if hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
