"""What an intervention can do to one variable. A change is data: it acts on a value and describes itself."""

from typing import Annotated, Any, Literal, Protocol, TypeAlias

import numpy as np
from pydantic import BeforeValidator, Field, JsonValue

from causalarc.errors import WorldError, brief
from causalarc.grids.checks import Array
from causalarc.grids.views import SYMMETRY_WORDS, Symmetry, transform
from causalarc.scms.domains import Color, Domain, Finite, Mask, Picture, Vector
from causalarc.scms.phrases import PLAIN, UnsayableError, Voice
from causalarc.scms.regions import Box, ColorDigit, Entry, Frozen, Region
from causalarc.scms.variables import Alternative, Variable


class Names(Protocol):
    """Where a change looks up its words: a world's structure, or a glossary."""

    @property
    def name(self) -> str: ...
    def variable(self, name: str) -> Variable: ...
    def alternative(self, variable: str, name: str) -> Alternative: ...


def plain(value: Any) -> Any:
    """Numpy values and tuples as the lists and numbers that JSON gives back."""
    if isinstance(value, (np.ndarray, np.generic)):
        return value.tolist()
    return [plain(item) for item in value] if isinstance(value, (list, tuple)) else value


def hashable(value: Any) -> Any:
    """Arrays and lists as tuples, so that values can be keys."""
    if isinstance(value, (np.ndarray, np.generic)):
        value = value.tolist()
    return tuple(map(hashable, value)) if isinstance(value, (list, tuple)) else value


def _place(where: Region | None, variable: Variable, voice: Voice) -> str:
    return voice.say(variable.label) if where is None else where.words(variable, voice)


def _index(where: Region | None, value: Array) -> Any:
    return ... if where is None else where.index(value)


class Edit(Frozen):
    """A change that is made to the value after the mechanism has computed it."""

    variable: str

    def apply(self, value: Array, domain: Domain) -> Array:
        """The new value for one unit. `value` is a copy that may be written to."""
        raise NotImplementedError

    def words(self, structure: Names, voice: Voice = PLAIN) -> str:
        raise NotImplementedError


class Set(Edit):
    """Hard: force the variable, or a region of it, to a constant. A single value fills every cell."""

    op: Literal["set"] = "set"
    value: Annotated[JsonValue, BeforeValidator(plain)]
    where: Region | None = None

    def apply(self, value: Array, domain: Domain) -> Array:
        forced = self._checked(domain)
        if self.where is None and forced.ndim == 2 and isinstance(domain, Picture):
            return forced
        index = _index(self.where, value)
        if forced.ndim and forced.shape != value[index].shape:
            raise WorldError(f"the value has the shape {forced.shape}, not {value[index].shape}")
        if value.dtype.kind == forced.dtype.kind == "U":
            value = value.astype(np.result_type(value, forced))
        try:
            fits = bool((forced.astype(value.dtype) == forced).all())
        except (TypeError, ValueError):
            fits = False
        if not fits:
            raise WorldError(f"{brief(self.value)} does not fit a variable of the type {value.dtype}")
        value[index] = forced
        return value

    def _checked(self, domain: Domain) -> Array:
        try:
            forced = np.array(self.value)
        except ValueError:
            raise WorldError(f"{brief(self.value)} is ragged") from None
        if forced.size == 0 or forced.dtype == object or (forced.dtype.kind == "f" and not np.isfinite(forced).all()):
            raise WorldError(f"{brief(self.value)} is not a number, a name or a list of them")
        for cell in set(forced.ravel().tolist()):
            domain.element.check(cell)
        return forced

    def words(self, structure: Names, voice: Voice = PLAIN) -> str:
        variable = structure.variable(self.variable)
        place, domain = _place(self.where, variable, voice), variable.domain
        # A later change can undo this one, so it may be described without ever being applied.
        try:
            if isinstance(self.value, list):
                self._checked(domain)
                if isinstance(domain, Finite) and self.where is None:
                    domain.check(self.value)
                return f"Set {place} to {voice.value(domain if self.where is None else Domain(), self.value)}."
            domain.element.check(self.value)
        except WorldError as error:
            raise WorldError(f"{structure.name}: cannot change {self.variable}: {error}") from None
        if self.where is None and isinstance(domain, Picture | Mask | Vector):
            place = f"every {'entry' if isinstance(domain, Finite) else 'cell'} of {place}"
        return f"Set {place} to {voice.value(domain.element, self.value)}."


class Recolor(Edit):
    """Soft: replace one colour by another."""

    op: Literal["recolor"] = "recolor"
    old: ColorDigit
    new: ColorDigit

    def apply(self, value: Array, domain: Domain) -> Array:
        if value.dtype.kind not in "iu":
            raise WorldError("it holds no colours")
        value[value == self.old] = self.new
        return value

    def words(self, structure: Names, voice: Voice = PLAIN) -> str:
        label = voice.say(structure.variable(self.variable).label)
        return f"Replace {voice.color(self.old)} by {voice.color(self.new)} in {label}."


class Transform(Edit):
    """Soft: flip or turn a grid, or a box in it."""

    op: Literal["transform"] = "transform"
    symmetry: Symmetry
    where: Box | None = None

    def apply(self, value: Array, domain: Domain) -> Array:
        if value.ndim != 2:
            raise WorldError("only a grid can be flipped or turned")
        if self.where is None:
            return transform(value, self.symmetry)
        index = self.where.index(value)
        turned = transform(value[index], self.symmetry).copy()
        if turned.shape != value[index].shape:
            raise WorldError("only a square box can be turned in place")
        value[index] = turned
        return value

    def words(self, structure: Names, voice: Voice = PLAIN) -> str:
        done, how = SYMMETRY_WORDS[voice.view.motion(self.symmetry)].split(" ", 1)
        verb = {"mirrored": "Mirror", "turned": "Turn", "left": "Leave"}[done]
        return f"{verb} {_place(self.where, structure.variable(self.variable), voice)} {how}."


class Negate(Edit):
    """Soft: turn on what was off, and off what was on."""

    op: Literal["negate"] = "negate"
    where: Region | None = None

    def apply(self, value: Array, domain: Domain) -> Array:
        if value.dtype != bool:
            raise WorldError("only values that are on or off can be negated")
        index = _index(self.where, value)
        value[index] = ~value[index]
        return value

    def words(self, structure: Names, voice: Voice = PLAIN) -> str:
        return f"Negate {_place(self.where, structure.variable(self.variable), voice)}: on and off change places."


class Add(Edit):
    """Soft: add to a number."""

    op: Literal["add"] = "add"
    amount: int = Field(gt=-(2**31), lt=2**31)
    where: Region | None = None

    def apply(self, value: Array, domain: Domain) -> Array:
        if value.dtype.kind not in "iuf":
            raise WorldError("it is not a number")
        value = value.astype(np.result_type(value, np.int64))
        value[_index(self.where, value)] += self.amount
        for cell in set(value.ravel().tolist()):
            domain.element.check(cell)
        return value

    def words(self, structure: Names, voice: Voice = PLAIN) -> str:
        variable = structure.variable(self.variable)
        if isinstance(variable.domain.element, Color) and voice.view.moved_colors:
            raise UnsayableError(self.variable)
        place = _place(self.where, variable, voice)
        return f"{'Lower' if self.amount < 0 else 'Raise'} {place} by {abs(self.amount)}."


class Swap(Edit):
    """Soft: exchange two boxes of one size, or two entries."""

    op: Literal["swap"] = "swap"
    first: Box | Entry = Field(discriminator="region")
    second: Box | Entry = Field(discriminator="region")

    def apply(self, value: Array, domain: Domain) -> Array:
        first, second = self.first.index(value), self.second.index(value)
        taken = np.zeros(value.shape, bool)
        taken[first] = True
        if value[first].shape != value[second].shape or taken[second].any():
            raise WorldError("the two regions must have one size, and must not overlap")
        value[first], value[second] = value[second].copy(), value[first].copy()
        return value

    def words(self, structure: Names, voice: Voice = PLAIN) -> str:
        variable = structure.variable(self.variable)
        return f"Swap {self.first.words(variable, voice)} with {self.second.words(variable, voice)}."


class Move(Edit):
    """Soft: shift what is drawn in a box, and leave black behind."""

    op: Literal["move"] = "move"
    where: Box
    down: int = 0
    right: int = 0

    def apply(self, value: Array, domain: Domain) -> Array:
        box = self.where
        row, column = box.row + self.down, box.column + self.right
        if row < 0 or column < 0:
            raise WorldError("the move leaves the grid")
        source = box.index(value)
        target = Box(row=row, column=column, height=box.height, width=box.width).index(value)
        moved = value[source].copy()
        value[source] = 0
        np.copyto(value[target], moved, where=moved != 0)
        return value

    def words(self, structure: Names, voice: Voice = PLAIN) -> str:
        down, right = voice.view.step(self.down, self.right)
        steps = [
            f"{abs(distance)} {unit}{'s' * (abs(distance) > 1)} {forward if distance > 0 else back}"
            for distance, unit, forward, back in (
                (down, "row", "down", "up"),
                (right, "column", "to the right", "to the left"),
            )
            if distance
        ]
        place = self.where.words(structure.variable(self.variable), voice)
        return f"Move {place} {' and '.join(steps) or 'nowhere'}."


class Copy(Frozen):
    """Soft: in place of its mechanism, the variable takes the value of another."""

    op: Literal["copy"] = "copy"
    variable: str
    source: str

    def words(self, structure: Names, voice: Voice = PLAIN) -> str:
        target, source = structure.variable(self.variable), structure.variable(self.source)
        return f"Make {voice.say(target.label)} a copy of {voice.say(source.label)}."


class Use(Frozen):
    """Soft: in place of its mechanism, the variable follows one that the world declares as an alternative."""

    op: Literal["use"] = "use"
    variable: str
    alternative: str

    def words(self, structure: Names, voice: Voice = PLAIN) -> str:
        how = voice.say(structure.alternative(self.variable, self.alternative).label)
        return f"Let {voice.say(structure.variable(self.variable).label)} be {how}."


Change: TypeAlias = Annotated[
    Set | Recolor | Transform | Negate | Add | Swap | Move | Copy | Use, Field(discriminator="op")
]
