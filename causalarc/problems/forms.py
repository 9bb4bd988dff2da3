"""The form of an answer: how to find one in a reply, and how to write one."""

from abc import ABC, abstractmethod
from typing import Any

import orjson

from causalarc.problems.grid_reading import as_grid, find_grid
from causalarc.scms.changes import plain


class Form(ABC):
    name: str

    @abstractmethod
    def read(self, text: str) -> Any:
        """The answer in the finished part of a reply, as JSON data; None if there is none."""

    @abstractmethod
    def accept(self, value: Any) -> Any:
        """A solver's value as the JSON data that `read` would give; None if it is not of this form."""

    @abstractmethod
    def write(self, value: Any) -> str:
        """A reply that `read` turns back into the value."""


class GridForm(Form):
    name = "grid"

    def read(self, text: str) -> Any:
        return find_grid(text)

    def accept(self, value: Any) -> Any:
        return as_grid(plain(value))

    def write(self, value: Any) -> str:
        return orjson.dumps(value).decode()


FORMS: dict[str, Form] = {form.name: form for form in (GridForm(),)}
