"""What an experimenter may set in a world, as plain data: a number for each control that is used.

A control is named after the words that prompts use for its variable, so it gives away nothing that a prompt does not.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from numbers import Integral
from typing import NamedTuple, TypeAlias

from causalarc.errors import InputError, brief, either
from causalarc.scms.changes import Change
from causalarc.scms.interventions import Intervention
from causalarc.scms.phrases import PLAIN
from causalarc.scms.structure import Structure

Do: TypeAlias = Mapping[str, int]
_Changes: TypeAlias = tuple[Change, ...]
_NUMBER = re.compile(r"-?[0-9]{1,9}")


class Position(NamedTuple):
    """One thing that a control can do to its variable."""

    changes: _Changes
    words: str


class Controls(Mapping[str, Mapping[int, Position]]):
    """Each variable that some offered intervention changes, with each way in which one does. They combine freely."""

    def __init__(self, structure: Structure, offered: Iterable[Intervention]) -> None:
        found: dict[str, dict[str, _Changes]] = defaultdict(dict)
        for intervention in offered:
            for variable, changes in intervention.in_force().items():
                found[variable].setdefault(repr(changes), tuple(changes))
        self._controls: dict[str, dict[int, Position]] = {}
        self._names: dict[str, str] = {}
        for variable in filter(found.__contains__, structure.variables):
            name = self._names[variable] = self._free_name(PLAIN.say(structure.variable(variable).label))
            ways = [found[variable][text] for text in sorted(found[variable])]
            self._controls[name] = _numbered([Position(way, " ".join(c.words(structure) for c in way)) for way in ways])

    def _free_name(self, label: str) -> str:
        words = [word for word in re.findall(r"\w+", label.lower().replace("'s", "")) if word != "the"]
        name = "_".join(words) or "control"
        return f"{name}_{len(self._controls) + 1}" if name in self._controls else name

    def __getitem__(self, name: str) -> Mapping[int, Position]:
        return self._controls[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._controls)

    def __len__(self) -> int:
        return len(self._controls)

    def checked(self, do: object) -> dict[str, int]:
        """The same settings with exact names and plain numbers, in the controls' order. Raises InputError."""
        if not isinstance(do, Mapping):
            raise InputError(f"`do` must give a number for each control to set, not {brief(do)}")
        chosen: dict[str, int] = {}
        for given, value in do.items():
            name = str(given).strip().lower()
            if name not in self._controls:
                raise InputError(f"unknown control {brief(given)}; choose from {either(self._controls)}")
            number = as_number(value)
            if number is None or number not in self._controls[name]:
                raise InputError(f"{name} takes {either(self._controls[name])}, not {brief(value)}")
            if chosen.setdefault(name, number) != number:
                raise InputError(f"{name} is set twice")
        return {name: chosen[name] for name in self._controls if name in chosen}

    def intervention(self, do: Do) -> Intervention:
        """`do` is as `checked` gives it."""
        changes = tuple(change for name, number in do.items() for change in self._controls[name][number].changes)
        return Intervention.model_construct(changes=changes)

    def data(self, intervention: Intervention) -> dict[str, int]:
        """The settings that make an intervention. Raises InputError if none do."""
        do = {}
        for variable, changes in intervention.in_force().items():
            positions = self._controls.get(self._names.get(variable, ""), {})
            numbers = [number for number, position in positions.items() if list(position.changes) == changes]
            if not numbers:
                raise InputError(f"no control makes this change to {variable}")
            do[self._names[variable]] = numbers[0]
        return self.checked(do)

    def words(self) -> str:
        """A list for a prompt. Controls whose names and numbers say it all share a line."""
        lines: dict[str, list[str]] = defaultdict(list)
        for name, positions in self._controls.items():
            lines[_legend(name, positions)].append(name)
        return "\n".join(f"- {', '.join(names)}: {legend}" for legend, names in lines.items())


def as_number(value: object) -> int | None:
    """Models write 2 as "2" and as 2.0 too."""
    if type(value) is int:
        return value
    if isinstance(value, str):
        return int(value) if _NUMBER.fullmatch(value.strip()) else None
    whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    return int(value) if whole and not isinstance(value, bool) else None  # type: ignore[call-overload]


def _parted(positions: Sequence[Position]) -> tuple[str, list[str]]:
    """The words that all begin with, and the rest of each."""
    sentences = [position.words.removesuffix(".").split(" ") for position in positions]
    places = zip(*(words[:-1] for words in sentences), strict=False)
    shared = len(list(takewhile(lambda words: len(set(words)) == 1, places)))
    return " ".join(sentences[0][:shared]), [" ".join(words[shared:]) for words in sentences]


def _numbered(positions: Sequence[Position]) -> dict[int, Position]:
    """By the number that tells their words apart, as in "red (2)"; where none does, from 1."""
    numbers = [int(found[0]) for rest in _parted(positions)[1] if (found := _NUMBER.search(rest))]
    if len(set(numbers)) < len(positions):
        return dict(enumerate(positions, 1))
    return dict(sorted(zip(numbers, positions, strict=True), key=lambda each: each[0]))


def _legend(name: str, positions: Mapping[int, Position]) -> str:
    start, rests = _parted(list(positions.values()))
    if rests == list(map(str, positions)):
        return either(positions) if start == f"Set {name} to" else f'"{start} N", where N is {either(positions)}'
    choices = "; ".join(f"{number} for {rest}" for number, rest in zip(positions, rests, strict=True))
    return f'"{start} ...", with {choices}' if start else choices
