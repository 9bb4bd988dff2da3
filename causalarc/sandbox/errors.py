"""Faults of the sandbox itself. None of them says anything about a program."""

from causalarc.errors import InputError, printable


class SandboxError(InputError):
    """The sandbox cannot run programs here. It must never be scored as a wrong answer."""


class ProcessLostError(Exception):
    """A process of the sandbox failed to start, or was ended from outside. A new one may do better."""


def unavailable(cause: str, *, unconfined: bool) -> SandboxError:
    if unconfined:
        return SandboxError(f"cannot run programs, even without the sandbox: {printable(cause)}")
    return SandboxError(
        f"cannot sandbox programs: {printable(cause)}; use a Linux container or WSL2, "
        "or pass --no-sandbox to run them with limits only and full access to your files"
    )
