"""Prepares a process for programs: its libraries, its signals and its limits.

A program may import the standard library, numpy and scipy, the same on every machine.
"""

import importlib.util
import math
import mmap
import os
import signal
import site
import sys
from contextlib import suppress
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

PACKAGES = ("numpy", "scipy")

_COMMON = """
    bisect collections collections.abc copy dataclasses enum functools heapq itertools json math operator random re
    string typing numpy numpy.ma numpy.random
"""
# Without Landlock no file can be opened, so whatever a program might want has to be loaded already.
_WIDE = """
    __future__ abc argparse array ast base64 cmath contextlib csv datetime decimal difflib doctest encodings.ascii
    encodings.latin_1 encodings.unicode_escape fractions graphlib hashlib io logging numbers os.path pathlib pickle
    pprint queue socket statistics struct subprocess textwrap threading time traceback types unicodedata unittest uuid
    warnings weakref zlib numpy.char numpy.fft numpy.lib.stride_tricks numpy.polynomial numpy.rec numpy.testing
    numpy.typing scipy.cluster scipy.linalg scipy.optimize scipy.signal scipy.sparse.csgraph scipy.spatial scipy.stats
"""
MAX_FILES = 32
_RECURSION_LIMIT = 5000  # a recursive flood fill of 30x30 cells must fit, at a few frames a cell


def preload(*, scipy: bool, wide: bool = False) -> None:
    """Import once what most programs want. Each module makes every fork slower, so the rest is imported late."""
    for name in _COMMON.split():
        import_module(name)
    if scipy or wide:
        import_module("scipy.ndimage")
    for name in _WIDE.split() if wide else ():
        import_module(name)

    import numpy as np

    # OpenBLAS maps its buffer on first use, and ends the process if the memory limit refuses.
    np.ones((300, 300)) @ np.ones((300, 300))
    np.random.seed(0)
    import_module("random").seed(0)
    site.setquit()
    sys.setrecursionlimit(_RECURSION_LIMIT)


def package_folders() -> list[Path]:
    specs = [importlib.util.find_spec(name) for name in PACKAGES]
    return [Path(spec.origin).parent for spec in specs if spec and spec.origin]


def hide_other_packages(folders: list[str]) -> None:
    """Take the folders of installed packages off the path, so that a score does not depend on what they hold."""
    sys.meta_path.append(_PackageFinder(folders))
    for folder in folders:
        with suppress(ValueError):
            sys.path.remove(folder)
    sys.dont_write_bytecode = True
    sys.argv[:] = ["program"]


class _PackageFinder:
    def __init__(self, folders: list[str]) -> None:
        self._folders = folders

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, self._folders) if name in PACKAGES else None


# Limits that a process puts on itself. Each raises where the system does not have it.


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
