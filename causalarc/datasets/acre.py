"""Reads ACRE, where a config file is a list of problems, each of six trials and four queries."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from causalarc.datasets.documents import items
from causalarc.datasets.loader import Entry, Loader
from causalarc.datasets.tree import File
from causalarc.errors import InputError, brief
from causalarc.problems.forms import LIGHT
from causalarc.problems.subjects import SHAPES, THINGS, Thing
from causalarc.tasks.images import image_in
from causalarc.tasks.labelled import QUERY_TYPES, LabelTask, parse_label_task

TRIALS, PANELS = 6, 10
_LABELS = {0: "off", 1: "undetermined", 2: "on"}
_REGIMES = {"iid": "IID", "comp": "Comp", "sys": "Sys"}
_REGIME_FOLDER = re.compile("acre[-_ ]?(iid|comp|sys)(?![a-z]).*|(iid|comp|sys)")
_SPLITS = {"train": "train", "val": "val", "valid": "val", "validation": "val", "test": "test"}
_ENOUGH_OBJECTS = 24  # in another regime, this many would all be among Comp's ids once in 16 million files
_GUESSED = "An ACRE Comp file does not name its split, so its objects are named as in val and test."

_PARTIAL = "some problems have only some of their images, so all ten are drawn for those"
_RENAMED = "the images near it are those of {}.json, and no scene files show that they fit it, so they are not used"

COMP_IDS = 24
TABLES = ("all", "attr_train", "attr_test")


class AcreLoader(Loader):
    format = "acre"

    def claims(self, file: File) -> bool:
        return any("light_state" in panel for problem in items(file.peek(), list) for panel in items(problem, dict))

    def accompanies(self, file: File) -> bool:
        stem = file.stem.lower()
        if stem in TABLES:
            return file.folders[-1].lower() == "combos"
        return stem == "object_dict" or bool(re.fullmatch(r"acre_[a-z]+_\d{6}_\d\d", stem))

    def entries(self, files: Sequence[File]) -> Iterator[Entry]:
        for file in files:
            try:
                problems = file.json()
                config = _AcreConfig.of(file, problems)
            except InputError as error:
                yield Entry(file.place, fault=str(error))
                continue
            for number, panels in enumerate(problems):
                place = f"{file.place}, problem {number}"
                try:
                    task, notices = config.task(number, panels)
                    yield Entry(place, self.format, task=task, notices=notices)
                except InputError as error:
                    yield Entry(place, self.format, fault=f"{place}: {error}")


@dataclass(frozen=True)
class _AcreConfig:
    file: File
    regime: str | None
    split: str | None
    table: list[str]

    @classmethod
    def of(cls, file: File, problems: list[Any]) -> "_AcreConfig":
        words = re.findall("[a-z]+", file.stem.lower())
        split = next((_SPLITS[word] for word in words if word in _SPLITS), None)
        # Only the folders of ACRE's own layout count, since one further up may be called anything.
        folders = file.folders[-2:] if file.folders[-1:] and file.folders[-1].lower() == "config" else file.folders[-1:]
        words += [found[1] or found[2] for folder in folders if (found := _REGIME_FOLDER.fullmatch(folder.lower()))]
        regime = next((_REGIMES[word] for word in words if word in _REGIMES), None)
        regime = regime or ("Comp" if _has_comp_ids(problems) else None)
        return cls(file, regime, split, table_for(file, regime, split))

    def task(self, number: int, panels: Any) -> tuple[LabelTask, tuple[str, ...]]:
        if not isinstance(panels, list) or len(panels) != PANELS:
            raise InputError(f"a problem must be a list of {PANELS} panels")
        shown = [_item(index, panel) for index, panel in enumerate(panels)]
        scenes, images = self._beside("scenes", number, "json"), self._beside("images", number, "png")
        # Images go by position, and a renamed file may be a selection. Only scenes can show that they belong to it.
        unsure = bool(images) and self.renamed and len(scenes) < PANELS
        for item, things in zip(shown, self._things([_ids(panel) for panel in panels], scenes), strict=True):
            item["things"] = things
        if len(images) == PANELS and not unsure:
            for index, file in images.items():
                shown[index]["image"] = image_in(file)
        note = _GUESSED if self.regime == "Comp" and not self.split else None
        tags = {"dataset": "ACRE", "regime": self.regime, "split": self.split, "note": note}
        stem = self.file.stem if self.renamed else self.split
        record = {
            "id": "_".join(filter(None, ["ACRE", self.regime, stem, f"{number:06}"])),
            "kind": "acre",
            "train": shown[:TRIALS],
            "test": shown[TRIALS:],
            "tags": {name: value for name, value in tags.items() if value},
        }
        notice = _RENAMED.format(self.split) if unsure else _PARTIAL if 0 < len(images) < PANELS else None
        return parse_label_task(record), (f"{self.file.place}: {notice}",) if notice else ()

    @property
    def renamed(self) -> bool:
        return self.file.stem.lower() not in _SPLITS

    def _beside(self, folder: str, number: int, suffix: str) -> dict[int, File]:
        """The files of a problem's panels that are there."""
        stem = f"../{folder}/ACRE_{self.split}_{number:06}"
        found = {k: self.file.near(f"{stem}_{k:02}.{suffix}") for k in range(PANELS if self.split else 0)}
        return {index: file for index, file in found.items() if file}

    def _things(self, ids: list[list[int]], scenes: dict[int, File]) -> list[list[str]]:
        """Scene files say what was rendered, so they come before the table."""
        seen = {index: things_in(file) for index, file in scenes.items()}
        if len(seen) == PANELS:
            if not same_pattern(ids, list(seen.values())):
                raise InputError(f"its scene files, such as {scenes[0].place}, show another problem")
            return list(seen.values())
        for index, panel in enumerate(ids):
            if (largest := max(panel)) >= len(self.table):
                raise InputError(f"panel {index}: there is no object {largest}; ids run to {len(self.table) - 1} here")
        named = [[self.table[thing] for thing in panel] for panel in ids]
        for index, things in seen.items():
            if set(things) != set(named[index]):
                raise InputError(f"{scenes[index].place} names other objects than their ids do, and scenes are missing")
        return named


def _item(index: int, panel: Any) -> dict[str, Any]:
    def field(name: str, allowed: Sequence[Any]) -> Any:
        value = panel.get(name)
        value = value.strip().lower() if isinstance(value, str) else value
        if isinstance(value, bool) or value not in allowed:
            found = brief(value) if name in panel else "missing"
            raise InputError(f"panel {index}: {name} must be {' or '.join(map(repr, allowed))}, and is {found}")
        return value

    objects = _ids(panel)
    if not objects or len(set(objects)) != len(objects):
        raise InputError(f"panel {index}: it must have objects, a list of different ids from 0 up")
    if index < TRIALS:
        return {"label": field("light_state", LIGHT.labels[:2])}
    field("light_state", ["no"])
    # The last two queries add objects to a trial that was seen.
    rung = "L2" if index >= PANELS - 2 else "L1"
    return {"label": _LABELS[field("label", list(_LABELS))], "type": field("type", QUERY_TYPES), "rung": rung}


def _ids(panel: Any) -> list[int]:
    """None of them, unless all are ids. A file that was saved from floats has 3.0 for 3."""
    objects = panel.get("objects") if isinstance(panel, dict) else None
    whole = isinstance(objects, list) and all(type(k) in (int, float) and k >= 0 and k % 1 == 0 for k in objects)
    return [int(k) for k in objects or ()] if whole else []


def _has_comp_ids(problems: list[Any]) -> bool:
    used = [{k for panel in panels for k in _ids(panel)} for panels in problems if isinstance(panels, list)]
    return sum(map(len, used)) >= _ENOUGH_OBJECTS and all(k < COMP_IDS for ids in used for k in ids)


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
