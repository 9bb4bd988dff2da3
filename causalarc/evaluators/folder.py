"""Holds a run's folder for one process, and says whether a run may begin or resume there."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from causalarc.errors import InputError, brief
from causalarc.evaluators.images import IMAGES
from causalarc.evaluators.records import CALLS, MANIFEST, PROBLEMS, RESULTS, Manifest
from causalarc.evaluators.runs import Run
from causalarc.files import atomic_write, read_text

LOCK = ".lock"
_WAYS_OUT = "choose another name, or pass --overwrite"


@contextmanager
def held(path: Path, wait: bool = False) -> Iterator[None]:
    """The system drops the lock when its process dies. A new run that fails with nothing logged leaves no trace."""
    existed = path.exists()
    taken = (path.is_symlink() or existed) and not (path.is_dir() and not any(map(_foreign, path.iterdir())))
    if taken and not _is_run(path):
        raise InputError(f"{path}: it already exists and is not a run, so it will not be overwritten")
    path.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path / LOCK)
    try:
        lock.acquire(timeout=-1 if wait else 0)
    except Timeout:
        raise InputError(f"{path}: another process is writing this run") from None
    is_run, abandoned = _is_run(path), False
    try:
        for leftover in path.glob(".*.part"):
            leftover.unlink()
        yield
    except BaseException:
        logs = [path / RESULTS, path / CALLS]
        abandoned = not is_run and not any(log.exists() and log.stat().st_size for log in logs)
        for file in (*logs, path / PROBLEMS, path / IMAGES, path / MANIFEST) if abandoned else ():
            file.unlink(missing_ok=True)
        raise
    finally:
        lock.release()
        if abandoned:
            with suppress(OSError):
                (path / LOCK).unlink(missing_ok=True)
                if not existed:
                    path.rmdir()


def _is_run(path: Path) -> bool:
    return (path / MANIFEST).is_file() and "causalarc-run/" in read_text(path / MANIFEST)


def _foreign(file: Path) -> bool:
    return file.name not in (LOCK, ".DS_Store") and not file.match(".*.part")


def install(path: Path, manifest: Manifest, problems: Path, fresh: bool) -> None:
    """In this order, no crash can leave old results under a new manifest."""
    for log in (RESULTS, CALLS) if fresh else ():
        (path / log).unlink(missing_ok=True)
    with atomic_write(path / MANIFEST, overwrite=True) as file:
        file.write(manifest.model_dump_json(indent=2).encode() + b"\n")
    problems.replace(path / PROBLEMS)


def refuse_other(run: Run, new: Manifest) -> None:
    """A run resumes only with all the same that could change a result."""
    before, now = _identity(run.manifest), _identity(new)
    for name in dict.fromkeys([*before, *now]):
        if name == "templates" and run.manifest.digest == new.digest:  # those that differ are not in use
            continue
        if before.get(name) != now.get(name):
            values = f" ({brief(before.get(name))}, not {brief(now.get(name))})" if name != "templates" else ""
            raise InputError(f"{run.path}: it already exists, and that run differs in its {name}{values}; {_WAYS_OUT}")


def _identity(manifest: Manifest) -> dict[str, Any]:
    stored = manifest.model_dump(mode="json")  # a tuple comes back from the file as a list
    solver = stored["solver"]
    return {
        "solver": solver["name"],
        "access": solver["access"],
        **_named(solver["settings"]),
        "attempts": manifest.attempts,
        **stored["prompts"],
        **({"use of the sandbox": sandbox.confined, **sandbox.limits} if (sandbox := manifest.sandbox) else {}),
        "tasks' fingerprint": manifest.fingerprint,
        "release of causalarc": manifest.rescored_by or manifest.version,
        "problems' digest": manifest.digest,
    }


def _named(settings: dict[str, Any], of: str = "") -> dict[str, Any]:
    """Each member's settings stand apart, so that a message can name the one that differs."""
    named = {f"setting {name}{of}": value for name, value in settings.items() if name != "member_settings"}
    for number, own in enumerate(settings.get("member_settings", ()), 1):
        named |= _named(own, f" of member {number}{of}")
    return named
