"""Holds a run's folder for one process, and says whether a run may begin or resume there."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from causalarc.errors import InputError, brief
from causalarc.evaluators.images import IMAGES
from causalarc.evaluators.records import CALLS, MANIFEST, PROBLEMS, RESULTS, Manifest
from causalarc.evaluators.runs import Run
from causalarc.files import atomic_write, held_folder, is_vacant, read_text


@contextmanager
def held(path: Path, wait: bool = False) -> Iterator[None]:
    """A new run that fails with nothing logged leaves no trace."""
    if not is_vacant(path) and not _is_run(path):
        raise InputError(f"{path}: it already exists and is not a run, so it will not be overwritten")
    with held_folder(path, None if wait else f"{path}: another process is writing this run"):
        was_run, logs = _is_run(path), [path / RESULTS, path / CALLS]
        try:
            yield
        except BaseException:
            if not was_run and not any(log.exists() and log.stat().st_size for log in logs):
                for file in (*logs, path / PROBLEMS, path / IMAGES, path / MANIFEST):
                    file.unlink(missing_ok=True)
            raise


def _is_run(path: Path) -> bool:
    return (path / MANIFEST).is_file() and "causalarc-run/" in read_text(path / MANIFEST)


def install(path: Path, manifest: Manifest, problems: Path, fresh: bool) -> None:
    """In this order, no crash can leave old results under a new manifest."""
    for log in (RESULTS, CALLS) if fresh else ():
        (path / log).unlink(missing_ok=True)
    with atomic_write(path / MANIFEST, overwrite=True) as file:
        file.write(manifest.model_dump_json(indent=2).encode() + b"\n")
    problems.replace(path / PROBLEMS)


def refuse_other(run: Run, new: Manifest, remedy: str = "pass --overwrite") -> None:
    """A run resumes, in any release, with the same solver and settings, sending and expecting the same."""
    old = run.manifest
    differences = _differences(_settings(old), _settings(new))
    if old.fingerprint != new.fingerprint or (old.digest != new.digest and run.digest != new.digest):
        differences += _differences(_choice_of_problems(old), _choice_of_problems(new))
        differences.append("templates" if old.prompts.get("templates") != new.prompts.get("templates") else "problems")
    if differences:
        raise InputError(
            f"{run.path}: it already exists, and that run differs in its {differences[0]}; "
            f"choose another name, or {remedy}"
        )


def _differences(before: dict[str, Any], now: dict[str, Any]) -> list[str]:
    names = (name for name in before | now if before.get(name) != now.get(name))
    return [f"{name} ({brief(before.get(name))}, not {brief(now.get(name))})" for name in names]


def _settings(manifest: Manifest) -> dict[str, Any]:
    solver = manifest.solver.model_dump(mode="json")  # a tuple comes back from the file as a list
    return {
        "solver": solver["name"],
        "access": solver["access"],
        **_named(solver["settings"]),
        "attempts": manifest.attempts,
        **manifest.model_dump(mode="json", include={"prompts"})["prompts"].get("setting_options", {}),
        **({"seed of tasks": search.seed, "options": search.options} if (search := manifest.adaptive) else {}),
        **({"use of the sandbox": sandbox.confined, **sandbox.limits} if (sandbox := manifest.sandbox) else {}),
    }


def _choice_of_problems(manifest: Manifest) -> dict[str, Any]:
    options = {name: value for name, value in manifest.prompts.items() if name != "templates"}
    return options | {"tasks' fingerprint": manifest.fingerprint}


def _named(settings: dict[str, Any], of: str = "") -> dict[str, Any]:
    """Each member's settings stand apart, so that a message can name the one that differs."""
    named = {f"setting {name}{of}": value for name, value in settings.items() if name != "member_settings"}
    for number, own in enumerate(settings.get("member_settings", ()), 1):
        named |= _named(own, f" of member {number}{of}")
    return named
