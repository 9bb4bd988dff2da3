"""Reads the members of a zip in place. Nothing is extracted, so no name in it can lead outside a folder."""

import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO

from causalarc.errors import InputError, brief
from causalarc.streams import check_ratio, gunzipped

MAX_MEMBERS = 1_000_000
MAX_UNPACKED = 64 * 2**30

# zipfile unpacks bzip2 and LZMA without a bound on each step, so that no limit here could hold for them.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def is_archive(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(4) in (b"PK\x03\x04", b"PK\x05\x06")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


class Archive:
    def __init__(self, path: Path) -> None:
        try:
            self._zip = zipfile.ZipFile(path)
        except (zipfile.BadZipFile, NotImplementedError, OSError, ValueError):
            raise InputError(f"{path}: the zip is cut off or damaged") from None
        listed = [info for info in self._zip.infolist() if not info.filename.endswith(("/", "\\"))]
        unpacked = sum(info.file_size for info in listed)
        if len(listed) > MAX_MEMBERS:
            raise InputError(f"{path}: it holds more than the limit of {MAX_MEMBERS:,} files")
        if unpacked > MAX_UNPACKED:
            raise InputError(f"{path}: it unpacks to more than the limit of {MAX_UNPACKED // 2**30} GiB")
        check_ratio(unpacked, path.stat().st_size, str(path))
        self.members: dict[str, zipfile.ZipInfo] = {}
        for info in listed:
            parts = [part for part in info.filename.replace("\\", "/").split("/") if part != "."]
            if ".." in parts or not parts or not parts[0]:
                raise InputError(f"{path}: the name {brief(info.filename)} leads outside the zip")
            name = "/".join(filter(None, parts))
            if self.members.setdefault(name, info) is not info:
                raise InputError(f"{path}: it holds two files named {brief(name)}")
        self.by_lower_case = {name.lower(): name for name in self.members}

    @contextmanager
    def open(self, name: str, place: str) -> Iterator[IO[bytes]]:
        """zipfile stops at the size that a member states, which has been checked."""
        info = self.members.get(name)
        if info is None:
            raise InputError(f"{place}: no such file")
        if info.flag_bits & 1:
            raise InputError(f"{place}: it is encrypted; unpack the zip, and name the folder")
        if info.compress_type not in _METHODS:
            raise InputError(f"{place}: it is not packed with deflate; unpack the zip, and name the folder")
        check_ratio(info.file_size, info.compress_size, place)
        try:
            with self._zip.open(info) as member:
                yield gunzipped(member, place)
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError):
            raise InputError(f"{place}: the zip is cut off or damaged") from None


def archive_at(path: Path) -> Archive:
    """One open zip serves all threads, since listing it is slow. A forked process must not share its position."""
    try:
        status = path.stat()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    return _opened(path, status.st_ino, status.st_mtime_ns, status.st_size, os.getpid())


@lru_cache(maxsize=4)
def _opened(path: Path, *_: int) -> Archive:
    return Archive(path)
