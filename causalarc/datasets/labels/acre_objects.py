"""What ACRE's object ids stand for. A label does not depend on it, but what a prompt calls an object does."""

from collections.abc import Iterable, Sequence
from typing import Any

from causalarc.datasets.tree import File
from causalarc.errors import InputError, brief
from causalarc.problems.subjects import SHAPES, THINGS, Thing

COMP_IDS = 24
TABLES = ("all", "attr_train", "attr_test")


def _held_out(thing: Thing) -> bool:
    """Comp keeps half of each shape's objects out of training."""
    if thing.shape == "sphere":
        return thing.material == "metal"
    return (thing.color in ("red", "green", "purple", "cyan")) == (thing.shape == "cube")


def table_for(config: File, regime: str | None, split: str | None) -> list[str]:
    """The objects in the order of their ids: from `combos/` if that is at hand, and otherwise as ACRE has them."""
    name = "all" if regime != "Comp" else "attr_train" if split == "train" else "attr_test"
    for folder in ("../..", "..", "."):
        if file := config.near(f"{folder}/combos/{name}.json"):
            return _table_in(file)
    return [key for key, thing in THINGS.items() if name == "all" or _held_out(thing) == (name == "attr_test")]


def _table_in(file: File) -> list[str]:
    shapes = file.json()
    try:
        names = [
            f"{color} {material} {shape}"
            for shape, lists in shapes.items()
            for color in lists["colors"]
            for material in lists["materials"]
        ]
    except (AttributeError, KeyError, TypeError):
        raise InputError(f"{file.place}: it must give each shape its colors and materials") from None
    return _distinct_things(names, file)


def things_in(scene: File) -> list[str]:
    """Anything with another shape, such as the machine, is not an object."""
    match scene.json():
        case {"objects": list(objects)} | list(objects) if all(isinstance(item, dict) for item in objects):
            solids = [item for item in objects if item.get("shape") in SHAPES]
            return _distinct_things([f"{o.get('color')} {o.get('material')} {o['shape']}" for o in solids], scene)
    raise InputError(f"{scene.place}: a scene must list its objects, each with a shape, color and material")


def _distinct_things(names: list[str], file: File) -> list[str]:
    seen = set()
    for name in names:
        if name not in THINGS or name in seen:
            raise InputError(f"{file.place}: {brief(name)} is {'there twice' if name in seen else 'no object of ACRE'}")
        seen.add(name)
    return names


def same_pattern(first: Sequence[Iterable[Any]], second: Sequence[Iterable[Any]]) -> bool:
    """Whether two lists of panels differ only in what they call their objects."""

    def pattern(panels: Sequence[Iterable[Any]]) -> list[list[int]]:
        places: dict[Any, list[int]] = {}
        for index, panel in enumerate(panels):
            for thing in panel:
                places.setdefault(thing, []).append(index)
        return sorted(places.values())

    return pattern(first) == pattern(second)
