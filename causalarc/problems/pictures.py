"""An image in a prompt."""

from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, Literal, TypeAlias

from causalarc.grids.checks import Grid
from causalarc.problems.subjects import Subject

Kind: TypeAlias = Literal["grid", "acre", "logo"]
Side: TypeAlias = Literal["input", "output"]

_DATA_URL = "data:image/png;base64,"


@dataclass(frozen=True)
class PromptImage:
    """It has no name, label or place in a task, so whoever is handed one alone can learn nothing else."""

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
