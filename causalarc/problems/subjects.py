"""What a label is asked of: a scene of ACRE, or a drawing of Bongard-LOGO."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import product, starmap
from typing import Literal, TypeAlias

SHAPES, MATERIALS = ("cube", "cylinder", "sphere"), ("rubber", "metal")
COLORS = {
    "gray": (87, 87, 87),
    "red": (173, 35, 35),
    "blue": (42, 75, 215),
    "green": (29, 105, 20),
    "brown": (129, 74, 25),
    "purple": (129, 38, 192),
    "cyan": (41, 208, 208),
    "yellow": (255, 238, 51),
}


@dataclass(frozen=True)
class Thing:
    """One object in a scene of ACRE."""

    shape: str
    color: str
    material: str

    def __str__(self) -> str:
        return f"{self.color} {self.material} {self.shape}"


# By name, in the order of ACRE's ids.
THINGS = {str(thing): thing for thing in starmap(Thing, product(SHAPES, COLORS, MATERIALS))}


@dataclass(frozen=True)
class Scene:
    """A trial or query of ACRE: objects on a machine. `light` is None where the picture leaves the machine out."""

    things: tuple[Thing, ...]
    light: Literal["on", "off"] | None = None


@dataclass(frozen=True)
class Drawing:
    """A picture of Bongard-LOGO. `shapes` has each shape's strokes, or is None where only the image is known."""

    shapes: tuple[tuple[str, ...], ...] | None = None


Subject: TypeAlias = Scene | Drawing


@dataclass(frozen=True)
class Labelled:
    """A demonstration in the setting `classify`."""

    subject: Subject
    label: str


def light_for(trials: Iterable[tuple[Iterable[Hashable], str]], query: Iterable[Hashable]) -> str:
    """ACRE's rule, on trials of some objects and their light: the machine lights if any object on it is a cause."""
    seen = [(set(things), light) for things, light in trials]
    cleared = {thing for things, light in seen if light == "off" for thing in things}
    asked = set(query)
    if asked <= cleared:
        return "off"
    return "on" if any(light == "on" and things - cleared <= asked for things, light in seen) else "undetermined"
