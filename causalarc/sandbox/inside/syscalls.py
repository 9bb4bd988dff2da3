"""The seccomp guard: a short list of system calls is allowed, and every other fails with EPERM."""

import ctypes
import errno
import mmap
import os
import signal

from .rlimits import MAX_FILES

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
        _call(_SET_NO_NEW_PRIVS, 1)

    def install(self) -> None:
        _call(_SET_DUMPABLE, 0)  # a core handler outside the sandbox ignores RLIMIT_CORE
        _call(_SET_SECCOMP, _MODE_FILTER, ctypes.addressof(self._program))


def die_with(parent: int) -> None:
    _call(_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        raise ChildProcessError("the server is gone")


def _call(option: int, first: int, second: int = 0) -> None:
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
