"""The Landlock guard: only Python's library, numpy, scipy and the system's shared libraries can be read."""

import ctypes
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import landlock  # type: ignore[import-untyped]

from .libraries import package_folders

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
