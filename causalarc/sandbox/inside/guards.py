"""What confines a program on Linux: seccomp limits its system calls, and Landlock what it can read."""

import ctypes
import errno
import mmap
import os
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import landlock  # type: ignore[import-untyped]

from .environment import MAX_FILES, package_folders

# seccomp: a short list of system calls is allowed, and every other fails with EPERM.

CHANNEL = 3  # a program's socket to the harness

_ALLOWED = """
    read readv write writev lseek fstat fstat64 mmap mmap2 munmap mremap mprotect brk futex exit exit_group
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall alarm getrandom getpid getppid gettid
    getuid geteuid getgid getegid uname sysinfo sched_yield sched_getaffinity getrusage times time gettimeofday
    clock_gettime clock_getres nanosleep clock_nanosleep
"""
# For late imports, and only where Landlock limits them to the libraries.
_ALLOWED_WITH_LANDLOCK = "pread64 stat lstat newfstatat statx getdents64 getcwd"
_NOT_READ_ONLY = os.O_ACCMODE | os.O_CREAT | os.O_TRUNC | os.O_PATH

_SET_PDEATHSIG, _SET_DUMPABLE, _SET_SECCOMP, _SET_NO_NEW_PRIVS, _MODE_FILTER = 1, 4, 22, 38, 2
_prctl = ctypes.CDLL(None, use_errno=True).prctl
_prctl.argtypes = (ctypes.c_int, *[ctypes.c_ulong] * 4)


class _BpfProgram(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


class SyscallFilter:
    """Compiled once by the server, so that each fork installs it with a single call."""

    def __init__(self, *, may_read: bool) -> None:
        code = _compile(may_read)
        self._program = _BpfProgram(len(code) // 8, code)
        _set(_SET_NO_NEW_PRIVS, 1)

    def install(self) -> None:
        _set(_SET_DUMPABLE, 0)  # a core handler outside the sandbox ignores RLIMIT_CORE
        _set(_SET_SECCOMP, _MODE_FILTER, ctypes.addressof(self._program))


def die_with(parent: int) -> None:
    _set(_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        raise ChildProcessError("the server is gone")


def _set(option: int, first: int, second: int = 0) -> None:
    if _prctl(option, first, second, 0, 0):
        raise OSError(f"the kernel refused prctl({option}): {os.strerror(ctypes.get_errno())}")


def _compile(may_read: bool) -> bytes:
    try:
        import pyseccomp as seccomp  # type: ignore[import-untyped]
    except RuntimeError:
        raise OSError("libseccomp is not installed (Debian and Ubuntu call it libseccomp2)") from None

    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))

    def allow(name: str, *conditions: object) -> None:
        # Some names exist only on other processors, or only in a newer libseccomp.
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:
            rules.add_rule(seccomp.ALLOW, name, *conditions)

    for name in _ALLOWED.split():
        allow(name)
    # The channel cannot be closed, so when the harness reads its end, the process has died.
    for descriptor in set(range(MAX_FILES)) - {CHANNEL}:
        allow("close", seccomp.Arg(0, seccomp.EQ, descriptor))
    # Other advice would let root poison pages that it shares with the server.
    for advice in (mmap.MADV_DONTNEED, mmap.MADV_HUGEPAGE):
        allow("madvise", seccomp.Arg(2, seccomp.EQ, advice))
    allow("setitimer", seccomp.Arg(0, seccomp.EQ, signal.ITIMER_REAL))
    if may_read:
        for name in _ALLOWED_WITH_LANDLOCK.split():
            allow(name)
        allow("open", seccomp.Arg(1, seccomp.MASKED_EQ, _NOT_READ_ONLY, 0))
        allow("openat", seccomp.Arg(2, seccomp.MASKED_EQ, _NOT_READ_ONLY, 0))

    with os.fdopen(os.memfd_create("filter"), "w+b") as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()


# Landlock: only Python's library, numpy, scipy and the system's shared libraries can be read.

# Other installed packages may hold datasets, with their answers.
_NOT_STANDARD = {"site-packages", "dist-packages"}
_SHARED_LIBRARY = re.compile(r"lib.*\.so(\.\d+)*")


def has_landlock() -> bool:
    ctypes.set_errno(0)  # the package judges a call by errno, and not by what it returns
    try:
        return bool(landlock.landlock_abi_version())
    except (OSError, ValueError):  # the ValueError comes from its parsing of the kernel's version for the message
        return False


def restrict_reading() -> None:
    """Confine this process and all its forks, for good."""
    read, scan = landlock.FSAccess.READ_FILE, landlock.FSAccess.READ_DIR
    standard = Path(os.__file__).parent
    rules = [(standard, scan), *((path, read | scan if path.is_dir() else read) for path in _libraries(standard))]
    ctypes.set_errno(0)
    ruleset = landlock.Ruleset()
    for path, access in rules:
        with suppress(FileNotFoundError, PermissionError):
            ruleset.allow(path, rules=access)
    ruleset.apply()


def _libraries(standard: Path) -> Iterator[Path]:
    yield from (path for path in standard.iterdir() if path.name not in _NOT_STANDARD)
    yield from (Path(folder) for folder in sys.path if folder.endswith(("lib-dynload", ".zip")))
    for folder in package_folders():
        yield folder
        yield folder.with_name(f"{folder.name}.libs")  # what a wheel bundles
    yield Path("/etc/ld.so.cache")
    # An extension module that is imported late needs its libraries, which lie beside the ones already loaded.
    mapped = {Path(line.split(maxsplit=5)[-1]) for line in Path("/proc/self/maps").read_text().splitlines()}
    folders = {path.parent for path in mapped if path.is_absolute() and _SHARED_LIBRARY.fullmatch(path.name)}
    for folder in {*folders, standard.parent}:
        yield from (path for path in folder.glob("lib*.so*") if _SHARED_LIBRARY.fullmatch(path.name) and path.is_file())
