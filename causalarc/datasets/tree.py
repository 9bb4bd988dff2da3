"""The files of a source, read alike from a folder, a zip or one named file.

A zip is read in place. Nothing is extracted, so no name in it can lead outside a folder.
"""

import os
import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import IO, Any

from pydantic_core import from_json

from causalarc.errors import InputError, brief
from causalarc.files import MAX_DOCUMENT, check_ratio, decoded, gunzipped, lines_of, open_file, parse_json, whole_text

MAX_MEMBERS = 1_000_000
MAX_UNPACKED = 64 * 2**30

# zipfile unpacks bzip2 and LZMA without a bound on each step, so that no limit here could hold for them.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)

PEEK = 2**16  # characters
_LITTER = {"__macosx", "__pycache__", "node_modules", "thumbs.db", "desktop.ini", "$recycle.bin"}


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


@dataclass(frozen=True, slots=True)
class File:
    """A file that a `Loader` is asked about. It reads alike from a folder, a zip or gzip.

    It holds no handle and no content, so it can be kept for later, or pickled. Each reader raises `InputError`.
    """

    root: Path  # a folder, or a zip
    name: str  # below the root, with / between its parts
    zipped: bool = False

    @property
    def place(self) -> str:
        """What messages call it."""
        return os.path.normpath(self.root / self.name)

    @property
    def suffix(self) -> str:
        """In lower case, and without `.gz`."""
        return self._stem_and_suffix()[1].lower()

    @property
    def stem(self) -> str:
        return self._stem_and_suffix()[0]

    def _stem_and_suffix(self) -> tuple[str, str]:
        """Without pathlib, which is slow for a folder of 168,000 files."""
        name = self.name.rpartition("/")[2]
        name = name[:-3] if name[-3:].lower() == ".gz" else name
        dot = name.rfind(".")
        return (name[:dot], name[dot:]) if 0 < dot < len(name) - 1 else (name, "")

    @property
    def folders(self) -> tuple[str, ...]:
        """The names of all folders above it, the nearest last. A zip counts as one, without its suffix."""
        root = self.root.with_suffix("") if self.zipped else self.root
        return Path(os.path.abspath(root / self.name)).parent.parts[1:]  # noqa: PTH100 (links keep their names)

    def open(self) -> AbstractContextManager[IO[bytes]]:
        if self.zipped:
            return archive_at(self.root).open(self.name, self.place)
        return open_file(self.root / self.name)

    def read_bytes(self, limit: int = MAX_DOCUMENT) -> bytes:
        with self.open() as stream:
            data = stream.read(limit + 1)
        if len(data) > limit:
            raise InputError(f"{self.place}: larger than the limit of {limit / 2**20:g} MiB")
        return data

    def read_text(self, limit: int | None = None) -> str:
        with self.open() as stream, decoded(stream, self.place) as text:
            return whole_text(text, self.place, limit)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line that is not blank, with its number from 1."""
        with self.open() as stream, decoded(stream, self.place) as text:
            yield from lines_of(text, self.place)

    def json(self, limit: int | None = None) -> Any:
        return parse_json(self.read_text(limit), self.place)

    def head(self, size: int = 8) -> bytes:
        """The first bytes, to recognise a format by; none if the file cannot be read."""
        try:
            with self.open() as stream:
                return stream.read(size)
        except InputError:
            return b""

    def peek(self) -> Any:
        """As much of its first JSON value as the first 64 KiB hold, with open brackets closed; or None."""
        try:
            with self.open() as stream, decoded(stream, self.place) as text:
                return _partial_json(text.read(PEEK))
        except InputError:
            return None

    def near(self, relative: str) -> "File | None":
        """The file at a path from this one's folder, such as `../images/0.png`, in any letter case, or gzipped."""
        name = posixpath.normpath(posixpath.join(posixpath.dirname(self.name), relative))
        for spelling in (name, f"{name}.gz"):
            found = _in_zip(self.root, spelling) if self.zipped else _on_disk(self.root, spelling)
            if found:
                return File(self.root, found, self.zipped)
        return None

    def siblings(self) -> "list[File]":
        """The other files in its folder, whether or not they were named."""
        folder = posixpath.dirname(self.name)
        if self.zipped:
            names = [name for name in archive_at(self.root).members if posixpath.dirname(name) == folder]
        else:
            names = [posixpath.join(folder, path.name) for path in (self.root / folder).glob("*") if path.is_file()]
        others = (name for name in sorted(names) if name != self.name and not _is_stray(posixpath.basename(name)))
        return [File(self.root, name, self.zipped) for name in others]


@lru_cache(maxsize=1)  # every loader asks about the same file in turn
def _partial_json(text: str) -> Any:
    try:
        return from_json(text.lstrip("\ufeff"), allow_partial=True)
    except ValueError:
        return None


def _in_zip(root: Path, name: str) -> str | None:
    archive = archive_at(root)
    return name if name in archive.members else archive.by_lower_case.get(name.lower())


def _on_disk(root: Path, name: str) -> str | None:
    found = PurePosixPath()
    try:
        for part in name.split("/"):
            folder = root / found
            if not (folder / part).exists():
                part = _by_lower_case(folder, folder.stat().st_mtime_ns)[part.lower()]
            found /= part
        return str(found) if (root / found).is_file() else None
    except (OSError, KeyError, ValueError):
        return None


@lru_cache(maxsize=16)
def _by_lower_case(folder: Path, _modified: int) -> dict[str, str]:
    return {path.name.lower(): path.name for path in folder.iterdir()}


class Tree:
    """The files at a path, in order of name. Hidden files and an operating system's litter are left out."""

    def __init__(self, path: Path | str) -> None:
        self.path = path = Path(path)
        self.single = False  # one file was named, so it is read whatever its name
        if not os.path.exists(path):  # noqa: PTH110 (it never raises, even for a name that is too long)
            raise InputError(f"{path}: no such file or folder")
        if path.is_dir():
            files = [File(path, name) for name in _walk(path, "", ())]
        elif path.is_file() and is_archive(path):
            names = (name for name in archive_at(path).members if not any(map(_is_stray, name.split("/"))))
            files = [File(path, name, zipped=True) for name in names]
        else:
            files, self.single = [File(path.parent, path.name)], True
        self.files = sorted(files, key=lambda file: file.name.split("/"))

    def __iter__(self) -> Iterator[File]:
        return iter(self.files)


def _is_stray(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _LITTER


def _walk(folder: Path, prefix: str, above: tuple[str, ...]) -> Iterator[str]:
    """Links are followed, except back to a folder above. One that cannot be listed must not pass for empty."""
    real = os.path.realpath(folder)
    if real in above:
        return
    try:
        with os.scandir(folder) as listing:
            children = [(entry.name, entry.is_dir()) for entry in listing if not _is_stray(entry.name)]
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None
    for name, is_folder in children:
        yield from _walk(folder / name, f"{prefix}{name}/", (*above, real)) if is_folder else [prefix + name]
