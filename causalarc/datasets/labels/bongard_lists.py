"""The two kinds of JSON file in Bongard-LOGO: action programs by problem, and problems by split."""

import re
from collections.abc import Iterator
from typing import Any

from causalarc.datasets.cells import items, values_of
from causalarc.datasets.loader import Entry
from causalarc.datasets.tree import File
from causalarc.errors import InputError, brief

PROBLEM_ID = re.compile("(ff|bd|hd)_")
SPLIT_FILE = "ShapeBongard_V2_split.json"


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
