"""Reads Bongard-LOGO: a problem has seven positive and seven negative drawings, as images or as action programs."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from causalarc.datasets.documents import items, values_of
from causalarc.datasets.loader import Entry, Loader
from causalarc.datasets.tree import File
from causalarc.errors import InputError, brief
from causalarc.scms.keyed import key_of
from causalarc.tasks.images import image_in
from causalarc.tasks.labelled import LabelTask, parse_label_task

PER_SIDE, HELD_OUT = 7, 6  # no image is marked as the query, so the last of each side is
_SIDES = {"1": "positive", "0": "negative"}  # by folder, in the order of an action program
_NAMES = [f"{side}/{index}" for side in _SIDES for index in range(PER_SIDE)]
_IMAGE = re.compile(r"(?:^|/)([01]/[0-6])\.png(?:\.gz)?$", re.IGNORECASE)
_Images: TypeAlias = dict[str, File]

PROBLEM_ID = re.compile("(ff|bd|hd)_")
SPLIT_FILE = "ShapeBongard_V2_split.json"


class BongardLoader(Loader):
    format = "bongard-logo"
    suffixes = (".json", ".png")

    def claims(self, file: File) -> bool:
        if not _IMAGE.search(file.name):
            return file.suffix != ".png" and (is_programs(file) or is_splits(file))
        *_, above, problem, _side = "", "", *_folders(file)
        return above.lower() == "images" or bool(PROBLEM_ID.match(problem))

    def entries(self, files: Sequence[File]) -> Iterator[Entry]:
        """The problems that have images here, then those that only the action programs list."""
        lists, seen = Lists(), set()
        documents = [file for file in files if not _IMAGE.search(file.name)]
        listings = list(filter(is_splits, documents))
        renamed = listings[0] if len(listings) == 1 else None  # or moved, so that it is not found in its place
        for (*_, name), images in _by_problem(files).items():
            seen.add(name)
            first = next(iter(images.values()))
            programs = first.near(f"../../../{name[:2]}_action_programs.json")
            split = lists.split_of(name, first.near(f"../../../../{SPLIT_FILE}") or renamed)
            sides = lists.programs(programs).get(name)
            yield from lists.faults()
            yield self._entry(str(Path(first.place).parents[1]), name, images, sides, split)
        for file in filter(is_programs, documents):
            splits = file.near(f"../{SPLIT_FILE}") or file.near(SPLIT_FILE) or renamed
            for name, sides in lists.programs(file).items():
                if name not in seen:
                    seen.add(name)
                    place = f"{file.place}, problem {name}"
                    yield self._entry(place, name, _images_beside(file, name), sides, lists.split_of(name, splits))
            yield from lists.faults()
        for file in listings:
            absent = len(lists.splits(file).keys() - seen)
            yield from lists.faults()
            if not seen:
                yield Entry(file.place, fault=f"{file.place}: it only lists problems; name the folder that holds them")
            elif absent:
                yield Entry(file.place, notices=(f"{file.place}: {absent} of the problems that it lists are not here",))

    def _entry(self, place: str, name: str, images: _Images, sides: Any, split: str | None) -> Entry:
        try:
            return Entry(place, self.format, task=_task(name, images, sides, split))
        except InputError as error:
            return Entry(place, self.format, fault=f"{place}: {error}")


def _folders(file: File) -> Sequence[str]:
    """The same last three as `file.folders`, which is slow for 168,000 files."""
    named = file.name.split("/")[:-1]
    return named if len(named) >= 3 else file.folders


def _by_problem(files: Sequence[File]) -> dict[tuple[str, ...], _Images]:
    problems: dict[tuple[str, ...], _Images] = {}
    for file in files:
        if image := _IMAGE.search(file.name):
            problems.setdefault(tuple(_folders(file)[:-1]), {})[image[1]] = file
    return problems


def _images_beside(programs: File, name: str) -> _Images:
    """An id comes from a file, so it may not lead out of the folder."""
    names = _NAMES if re.fullmatch(r"\w[\w.-]*", name) else ()
    return {key: file for key in names if (file := programs.near(f"images/{name}/{key}.png"))}


def _task(name: str, images: _Images, sides: Any, split: str | None) -> LabelTask:
    if images and (missing := [key for key in _NAMES if key not in images]):
        raise InputError(f"{len(missing)} of its {len(_NAMES)} images are missing, such as {missing[0]}.png")
    items: list[dict[str, Any]] = [{"label": _SIDES[key[0]]} for key in _NAMES]
    for item, key in zip(items, _NAMES if images else (), strict=False):
        item["image"] = image_in(images[key])
    if sides is not None or not images:
        for item, shapes in zip(items, _drawings(sides), strict=True):
            item["shapes"] = shapes
    queries = items[HELD_OUT::PER_SIDE]
    tags = {"dataset": "Bongard-LOGO", "split": split, "held_out": HELD_OUT}
    if family := PROBLEM_ID.match(name):
        # Problems on one named concept are not independent. Each free-form one has a concept of its own.
        tags |= {"family": family[1], "rule": None if family[1] == "ff" else re.sub(r"_\d+$", "", name)}
    return parse_label_task(
        {
            "id": name,
            "kind": "logo",
            "train": [item for index, item in enumerate(items) if index % PER_SIDE != HELD_OUT],
            # In an order that the id decides, so that a question's place does not tell its label.
            "test": queries[::-1] if key_of(name, "queries") % 2 else queries,
            "tags": {tag: value for tag, value in tags.items() if value is not None},
        }
    )


def _drawings(sides: Any) -> list[Any]:
    match sides:
        case [list(positive), list(negative)] if len(positive) == len(negative) == PER_SIDE:
            return positive + negative
    raise InputError(f"its action program must be two sides of {PER_SIDE} drawings each")


def is_programs(file: File) -> bool:
    nested = values_of(file.peek(), list)
    for _ in ("sides", "drawings", "shapes", "actions"):
        nested = [inner for outer in items(nested, list) for inner in outer]
    return any(action.startswith(("line_", "arc_")) for action in items(nested, str))


def is_splits(file: File) -> bool:
    return any(PROBLEM_ID.match(name) for names in values_of(file.peek(), list) for name in items(names, str))


class Lists:
    """Reads each file once, keeping one file of programs at a time. One that is broken counts as empty."""

    def __init__(self) -> None:
        self._programs: dict[str, dict[str, Any]] = {}
        self._splits: dict[str, dict[str, str]] = {}
        self._broken: set[str] = set()
        self._faults: list[Entry] = []

    def programs(self, file: File | None) -> dict[str, Any]:
        if file and file.place not in self._programs:
            self._programs = {file.place: self._document(file)}
        return self._programs[file.place] if file else {}

    def splits(self, file: File) -> dict[str, str]:
        """Each problem's split."""
        if file.place not in self._splits:
            found = self._splits[file.place] = {}
            for split, names in self._document(file).items():
                if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
                    self._fail(file, f"{file.place}: the split {brief(split)} must be a list of problems' ids")
                    continue
                for name in names:
                    if found.setdefault(name, split) != split:
                        self._fail(file, f"{file.place}: {brief(name)} is in two splits")
        return self._splits[file.place]

    def split_of(self, name: str, file: File | None) -> str | None:
        return self.splits(file).get(name) if file else None

    def faults(self) -> Iterator[Entry]:
        """Those found since it was last asked."""
        while self._faults:
            yield self._faults.pop(0)

    def _document(self, file: File) -> dict[str, Any]:
        try:
            if isinstance(document := file.json(), dict):
                return document
            self._fail(file, f"{file.place}: it must be a JSON object")
        except InputError as error:
            self._fail(file, str(error))
        return {}

    def _fail(self, file: File, fault: str) -> None:
        if file.place not in self._broken:
            self._broken.add(file.place)
            self._faults.append(Entry(file.place, fault=fault))
