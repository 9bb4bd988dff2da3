"""An image in a prompt, and how one is made of a file, which may hold anything."""

import warnings
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from io import BytesIO
from typing import Any, Literal, TypeAlias

from PIL import Image, UnidentifiedImageError

from causalarc.errors import InputError
from causalarc.grids.checks import Grid
from causalarc.grids.render import LONGEST_SIDE
from causalarc.problems.subjects import Subject

Kind: TypeAlias = Literal["grid", "acre", "logo"]
Side: TypeAlias = Literal["input", "output"]

_DATA_URL = "data:image/png;base64,"


@dataclass(frozen=True)
class PromptImage:
    """One picture in a prompt. It has no name, label or place in a task, so a perceiver learns nothing else from it."""

    png: bytes = field(repr=False)
    kind: Kind
    content: Grid | Subject  # what is drawn, as data
    side: Side = "input"

    def part(self) -> dict[str, Any]:
        """As a part of a message."""
        return image_part(data_url(self.png))


def image_part(url: str) -> dict[str, Any]:
    return {"type": "image_url", "image_url": {"url": url}}


def url_in(part: Mapping[str, Any]) -> str | None:
    """None for a part that is not an image."""
    return part["image_url"]["url"] if part.get("type") == "image_url" else None


def image_urls(messages: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    for message in messages:
        if not isinstance(message["content"], str):
            yield from filter(None, map(url_in, message["content"]))


def data_url(png: bytes) -> str:
    return _DATA_URL + b64encode(png).decode()


def png_in(url: str) -> bytes | None:
    """None for an address that does not hold a PNG itself."""
    try:
        return b64decode(url.removeprefix(_DATA_URL)) if url.startswith(_DATA_URL) else None
    except ValueError:  # the server is the judge of an address that a user wrote
        return None


def image_name(png: bytes) -> str:
    """What a run calls an image. It tells nothing but which images are the same."""
    return f"{sha256(png).hexdigest()[:32]}.png"


MOST_BYTES = 20_000_000
_SIGNATURE, _AROUND_CHUNK = 8, 12  # bytes
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")


def sound_png(data: bytes, place: str) -> bytes:
    """The image as a PNG that holds its pixels and nothing else, since a comment in a file could name its label."""
    if len(data) > MOST_BYTES:
        raise InputError(f"{place}: the image has {len(data):,} bytes, and may have at most {MOST_BYTES:,}")
    too_large = f"and a side may be at most {LONGEST_SIDE} pixels"
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(BytesIO(data), formats=_FORMATS)
        if max(image.size) > LONGEST_SIDE:
            raise InputError(f"{place}: the image is {image.width}x{image.height}, {too_large}")
        image.load()
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(f"{place}: the image is huge, {too_large}") from None
    except UnidentifiedImageError:
        raise InputError(f"{place}: it is damaged, or is not a PNG, JPEG, GIF or WebP image") from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise InputError(f"{place}: the image is damaged: {error}") from None
    if image.format == "PNG" and image.mode == "RGB" and _bare(data):
        return data
    # Servers differ in what they put behind a transparent pixel, and black strokes on black are no picture.
    paper = Image.new("RGBA", image.size, "white")
    file = BytesIO()
    Image.alpha_composite(paper, image.convert("RGBA")).convert("RGB").save(file, "PNG")
    return file.getvalue()


def _bare(png: bytes) -> bool:
    """Whether it has only the chunks that hold pixels, and nothing after its end."""
    place, kind = _SIGNATURE, b""
    while kind != b"IEND":
        length, kind = int.from_bytes(png[place : place + 4]), png[place + 4 : place + 8]
        if kind not in (b"IHDR", b"IDAT", b"IEND"):
            return False
        place += length + _AROUND_CHUNK
    return place == len(png) and length == 0
