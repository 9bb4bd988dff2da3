"""The form of an answer: how to find one in a reply, and how to write one."""

from abc import ABC, abstractmethod
from copy import copy
from typing import Any, Self

import orjson

from causalarc.grids.views import View
from causalarc.problems.reading.grids import find_grid
from causalarc.problems.reading.labels import LIGHT_WORDS, SIDE_WORDS, Vocabulary, find_label
from causalarc.problems.reading.notations import as_grid
from causalarc.scms.changes import plain


class Form(ABC):
    name = "text"  # a run keeps it
    sectioned = False  # the reply shows its working in sections, and `read` must be given the answer's alone

    def in_sections(self) -> Self:
        form = copy(self)
        form.sectioned = True
        return form

    @abstractmethod
    def read(self, text: str) -> Any:
        """The answer in the finished part of a reply, as JSON data; None if there is none."""

    @abstractmethod
    def write(self, value: Any) -> str:
        """A reply that `read` turns back into the value."""

    def accept(self, value: Any) -> Any:
        """A solver's value as the JSON data that `read` would give; None if it is not of this form."""
        try:
            return None if value is None else self.read(self.write(value))
        except (AttributeError, LookupError, TypeError, ValueError):
            return None

    def in_view(self, view: View, value: Any) -> Any:
        """The same answer, to the problem with its grids in another view."""
        return value


class GridForm(Form):
    name = "grid"

    def read(self, text: str) -> Any:
        return find_grid(text)

    def accept(self, value: Any) -> Any:
        try:
            return as_grid(plain(value))
        except RecursionError:
            return None

    def write(self, value: Any) -> str:
        return orjson.dumps(value).decode()

    def in_view(self, view: View, value: Any) -> Any:
        return view.grid(value) if len(set(map(len, value))) == 1 else value


class LabelForm(Form):
    """One of a few words. A demonstration has one of the first two."""

    def __init__(self, name: str, labels: tuple[str, ...], words: Vocabulary) -> None:
        self.name, self.labels, self._words = name, labels, words

    def read(self, text: str) -> Any:
        return find_label(text, self._words)

    def accept(self, value: Any) -> Any:
        label = value.strip().lower() if isinstance(value, str) else None
        return label if label in self.labels else None

    def write(self, value: Any) -> str:
        return f"Answer: {value}"


LIGHT = LabelForm("light", ("off", "on", "undetermined"), LIGHT_WORDS)
SIDE = LabelForm("side", ("positive", "negative"), SIDE_WORDS)
FORMS: dict[str, Form] = {form.name: form for form in (GridForm(), LIGHT, SIDE)}
