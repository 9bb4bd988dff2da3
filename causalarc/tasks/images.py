"""An image that came with a dataset. It is read only when it is needed."""

import binascii
from base64 import b64decode, b64encode
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Protocol, TypeAlias

from pydantic import PlainSerializer, PlainValidator

from causalarc.errors import InputError
from causalarc.problems.pictures import MOST_BYTES, sound_png


class StoredImage:
    """`place` is for messages. It can give a label away, so a solver is handed only what `png` returns."""

    def __init__(self, read: Callable[[], bytes] | bytes, place: str = "an image in the record") -> None:
        self._read, self.place = read, place

    def data(self) -> bytes:
        return self._read if isinstance(self._read, bytes) else self._read()

    def png(self) -> bytes:
        """Its pixels, and nothing else that the file held."""
        data = self.data()
        if data.startswith(b"version https://git-lfs"):
            raise InputError(f"{self.place}: a Git LFS pointer, not the image; run `git lfs pull`")
        return sound_png(data, self.place)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, StoredImage) and self.data() == other.data()

    def __hash__(self) -> int:
        return hash(self.data())

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process may not see the file."""
        return StoredImage, (self.data(), self.place)


class _ImageFile(Protocol):
    @property
    def place(self) -> str: ...

    def read_bytes(self, limit: int) -> bytes: ...


def image_in(file: _ImageFile) -> StoredImage:
    return StoredImage(partial(file.read_bytes, MOST_BYTES), file.place)


def _stored(value: Any) -> StoredImage:
    if isinstance(value, StoredImage):
        return value
    try:
        return StoredImage(value if isinstance(value, bytes) else b64decode(value, validate=True))
    except (binascii.Error, TypeError, ValueError):
        raise ValueError("an image must be a file's bytes in base64") from None


# A record holds the whole file, so that it can be saved, and so that a run's fingerprint covers it.
InlineImage: TypeAlias = Annotated[
    StoredImage, PlainValidator(_stored), PlainSerializer(lambda image: b64encode(image.data()).decode())
]
