"""A run's images. Each is kept once, in a zip and under a name made from its content, and messages hold that name."""

import shutil
import zlib
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, ZipInfo

from causalarc.errors import InputError
from causalarc.files import atomic_write, beside
from causalarc.problems.pictures import MOST_BYTES, data_url, image_name, png_in, url_in
from causalarc.problems.problem import Message

IMAGES = "images.zip"
_PREFIX = f"{IMAGES}/"


def name_in(url: str) -> str | None:
    """The name of the stored image that an address stands for."""
    return url.removeprefix(_PREFIX) if url.startswith(_PREFIX) else None


class ImageWriter:
    """Writes beside the run's own file, which `install` then replaces. Without a folder, it keeps nothing."""

    def __init__(self, folder: Path | None = None) -> None:
        self._path = folder and folder / IMAGES
        self._partial = self._path and beside(self._path)
        self._zip: ZipFile | None = None
        self._names: set[str] = set()

    def stored(self, messages: Iterable[Message]) -> list[Message]:
        return _with_urls(messages, self._store)

    def _store(self, url: str) -> str:
        if (png := png_in(url)) is None:
            return url
        name = image_name(png)
        if self._partial and name not in self._names:
            self._names.add(name)
            self._zip = self._zip or ZipFile(self._partial, "x")
            entry = ZipInfo(name)  # with a fixed date, so that the same run gives the same file
            entry.external_attr = 0o644 << 16
            self._zip.writestr(entry, png)
        return _PREFIX + name

    def install(self) -> None:
        if self._path and self._zip and self._partial:
            self._zip.close()
            self._partial.replace(self._path)
        elif self._path:
            self._path.unlink(missing_ok=True)  # that of a run which is being overwritten

    def close(self) -> None:
        if self._zip and self._partial:
            try:
                self._zip.close()
            finally:
                self._partial.unlink(missing_ok=True)


class ImageReader:
    """The file is opened when the first image is wanted, so scores can be read without it."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / IMAGES

    def __reduce__(self) -> tuple[Any, ...]:
        return ImageReader, (self.path.parent,)

    @cached_property
    def _zip(self) -> ZipFile:
        return ZipFile(self.path)

    def png(self, name: str) -> bytes:
        try:
            with self._zip.open(name) as file:
                png = file.read(4 * MOST_BYTES)
        except KeyError:
            raise InputError(f"{self.path}: it lacks the image {name[:100]}") from None
        except OSError as error:
            raise InputError(f"{self.path}: cannot read the run's images: {error.strerror}") from None
        except (BadZipFile, EOFError, RuntimeError, zlib.error) as error:
            raise InputError(f"{self.path}: it is damaged: {error}") from None
        if image_name(png) != name:
            raise InputError(f"{self.path}: the image {name[:100]} is not the one that the run stored")
        return png

    def restored(self, messages: Iterable[Message]) -> list[Message]:
        """As they were sent, with each image in a data URL."""
        return _with_urls(messages, lambda url: data_url(self.png(name)) if (name := name_in(url)) else url)


def copy_images(source: Path, folder: Path) -> None:
    """For a run that is made from the problems of another."""
    if not (source / IMAGES).exists():
        (folder / IMAGES).unlink(missing_ok=True)
        return
    with (source / IMAGES).open("rb") as old, atomic_write(folder / IMAGES, overwrite=True) as new:
        shutil.copyfileobj(old, new)


def _with_urls(messages: Iterable[Message], change: Callable[[str], str]) -> list[Message]:
    def changed(part: dict[str, Any]) -> dict[str, Any]:
        url = url_in(part)
        return part | {"image_url": part["image_url"] | {"url": change(url)}} if url else part

    return [m if isinstance(m["content"], str) else m | {"content": [*map(changed, m["content"])]} for m in messages]
