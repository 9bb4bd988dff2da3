"""Writes a folder of JSON files so that no half of one is ever left."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from causalarc.errors import InputError
from causalarc.files import beside, refuse_existing


@contextmanager
def atomic_folder(path: Path, overwrite: bool = False) -> Iterator[Path]:
    """A folder that takes its name only once it is whole. It replaces only one that holds nothing but JSON files."""
    target = Path(os.path.realpath(path))
    try:
        _refuse_taken(path, overwrite)
        partial, old = beside(target), beside(target)
        partial.mkdir(parents=True)
        try:
            yield partial
            _refuse_taken(path, overwrite)
            if target.exists():
                target.rename(old)
            partial.rename(target)
        finally:
            if old.exists() and not target.exists():
                old.rename(target)
            for leftover in (partial, old):
                shutil.rmtree(leftover, ignore_errors=True)
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror}") from None


def _refuse_taken(path: Path, overwrite: bool) -> None:
    if not os.path.lexists(path):
        return
    if not path.is_dir():
        raise InputError(f"{path}: it is not a folder, and this format is a folder of files")
    if path.samefile(Path.cwd()):
        raise InputError(f"{path}: it is the working folder; name a new folder")
    for entry in path.iterdir():
        if not overwrite:
            refuse_existing(path)
        if not entry.is_file() or not (entry.suffix.lower() == ".json" or entry.name == ".DS_Store"):
            raise InputError(f"{path}: it holds {entry.name}, which no export wrote; name another folder")
