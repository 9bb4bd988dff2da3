"""What a label is asked of: a scene of ACRE, or a drawing of Bongard-LOGO."""

from dataclasses import dataclass
from typing import Literal, TypeAlias


@dataclass(frozen=True)
class Thing:
    shape: str
    color: str
    material: str


@dataclass(frozen=True)
class Scene:
    """Objects on a machine. `light` is None where the picture leaves the machine out, as a query's does."""

    things: tuple[Thing, ...]
    light: Literal["on", "off"] | None = None


@dataclass(frozen=True)
class Drawing:
    """Each shape's actions, or None where only the image is known."""

    shapes: tuple[tuple[str, ...], ...] | None = None


Subject: TypeAlias = Scene | Drawing


@dataclass(frozen=True)
class Labelled:
    """A demonstration in the setting `classify`."""

    subject: Subject
    label: str
