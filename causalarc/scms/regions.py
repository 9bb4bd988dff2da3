"""The part of a variable that a change applies to. Rows, columns and entries count from 0."""

from typing import Annotated, Any, Literal, TypeAlias

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt

from causalarc.errors import WorldError, listed
from causalarc.grids.checks import Array
from causalarc.grids.colors import COLORS
from causalarc.scms.phrases import AXES, PLAIN, Voice
from causalarc.scms.variables import Variable

ColorDigit: TypeAlias = Annotated[int, Field(ge=0, le=9)]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


def _ordinal(number: int) -> str:
    ending = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"


def _require(value: Array, *reach: int) -> None:
    """Numpy would cut a slice short in silence, and the description would then be false."""
    if value.ndim != len(reach):
        raise WorldError(f"the region has {len(reach)} axes, but the value has {value.ndim}")
    if any(needed > side for needed, side in zip(reach, value.shape, strict=True)):
        raise WorldError(f"the region lies outside the value, whose shape is {value.shape}")


class Box(Frozen):
    """A rectangle; by default one cell."""

    region: Literal["box"] = "box"
    row: NonNegativeInt
    column: NonNegativeInt
    height: PositiveInt = 1
    width: PositiveInt = 1

    def index(self, value: Array) -> Any:
        _require(value, self.row + self.height, self.column + self.width)
        return np.s_[self.row : self.row + self.height, self.column : self.column + self.width]

    def words(self, variable: Variable, voice: Voice = PLAIN) -> str:
        noun, label = "cell" if self.height == self.width == 1 else "block", voice.say(variable.label)
        return f"the {noun} at {self.spans(variable, voice)} of {label}"

    def spans(self, variable: Variable, voice: Voice) -> str:
        spans = ["", ""]
        for axis, (start, length) in enumerate([(self.row, self.height), (self.column, self.width)]):
            shown, (first, last), note = voice.lines(axis, (start, start + length - 1), _is_input(variable))
            spans[shown] = AXES[shown] + (f" {first}" if length == 1 else f"s {first} to {last}") + note
        return ", ".join(spans)


def _is_input(variable: Variable) -> bool:
    """A world may give this label to the layout that its input is drawn from."""
    return variable.label == "the input"


class Cells(Frozen):
    """Any cells, each as (row, column)."""

    region: Literal["cells"] = "cells"
    cells: tuple[tuple[NonNegativeInt, NonNegativeInt], ...] = Field(min_length=1)

    def index(self, value: Array) -> Any:
        rows, columns = zip(*self.cells, strict=True)
        _require(value, max(rows) + 1, max(columns) + 1)
        return list(rows), list(columns)

    def words(self, variable: Variable, voice: Voice = PLAIN) -> str:
        places = listed([f"({Box(row=row, column=column).spans(variable, voice)})" for row, column in self.cells])
        return f"the cell{'s' * (len(self.cells) > 1)} at {places} of {voice.say(variable.label)}"


class Lines(Frozen):
    """Rows or columns, without the first `skip` cells of each."""

    region: Literal["rows", "columns"]
    indices: tuple[NonNegativeInt, ...] = Field(min_length=1)
    skip: NonNegativeInt = 0

    def index(self, value: Array) -> Any:
        step = 1 if self.region == "rows" else -1
        _require(value, *(max(self.indices) + 1, self.skip + 1)[::step])
        return (list(self.indices), slice(self.skip, None))[::step]

    def words(self, variable: Variable, voice: Voice = PLAIN) -> str:
        axis = int(self.region == "columns")
        shown, indices, note = voice.lines(axis, self.indices, _is_input(variable))
        if self.skip:
            along, [start], counting = voice.lines(1 - axis, [self.skip], _is_input(variable))
            backwards = not counting and voice.side(("left", "top")[axis]) in ("right", "bottom")
            note += f" (up to {AXES[along]} {start})" if backwards else f" (from {AXES[along]} {start}{counting} on)"
        return f"{AXES[shown]}{'s' * (len(indices) > 1)} {listed(indices)}{note} of {voice.say(variable.label)}"


class OfColor(Frozen):
    """The cells that have one colour before the change."""

    region: Literal["color"] = "color"
    color: ColorDigit

    def index(self, value: Array) -> Any:
        if value.dtype.kind not in "iu":
            raise WorldError("it holds no colours")
        return value == self.color

    def words(self, variable: Variable, voice: Voice = PLAIN) -> str:
        return f"every {voice.color(self.color)} cell of {voice.say(variable.label)}"


class Entry(Frozen):
    """One entry of a vector."""

    region: Literal["entry"] = "entry"
    position: NonNegativeInt

    def index(self, value: Array) -> Any:
        _require(value, self.position + 1)
        return np.s_[self.position : self.position + 1]

    def words(self, variable: Variable, voice: Voice = PLAIN) -> str:
        ordinal = _ordinal(self.position + 1)
        if isinstance(variable.entry, tuple) and self.position < len(variable.entry):
            return voice.say(variable.entry[self.position])
        if isinstance(variable.entry, tuple) or not variable.entry:
            return f"{voice.say(f'the {ordinal} entry')} of {voice.say(variable.label)}"
        color = voice.color(self.position) if self.position in COLORS else ""
        return voice.say(variable.entry, index=self.position, ordinal=ordinal, color=color)


Region: TypeAlias = Annotated[Box | Cells | Lines | OfColor | Entry, Field(discriminator="region")]
