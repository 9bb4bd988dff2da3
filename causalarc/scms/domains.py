"""The values that a variable can take, how likely each is, and how to say one in words."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import permutations, product
from math import isclose, perm, prod
from typing import Any

import numpy as np
import orjson

from causalarc.errors import WorldError, brief
from causalarc.grids.checks import Array
from causalarc.grids.colors import COLORS, color_words
from causalarc.grids.views import SYMMETRIES, SYMMETRY_WORDS
from causalarc.scms.keyed import Rng


class Domain:
    """The domain of a variable that declares none: any value of the shape that the variable has."""

    def check(self, value: Any) -> None:
        """Raise WorldError unless the value is a member."""

    def words(self, value: Any) -> str:
        return orjson.dumps(value).decode()

    @property
    def element(self) -> "Domain":
        """The domain of one cell or entry."""
        return self


class Finite(Domain, ABC):
    """A domain that can be listed with its prior, and drawn from."""

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of members, known without listing them."""

    @abstractmethod
    def members(self) -> tuple[Array, Array]:
        """Every member along the first axis, and the probability of each."""

    @abstractmethod
    def draw(self, rng: Rng, shape: tuple[int, ...] = ()) -> Array: ...

    def fractions(self) -> list[Fraction]:
        """The probabilities of `members`, without rounding."""
        return _shares(self.members()[1].tolist())


def _shares(weights: Sequence[float]) -> list[Fraction]:
    """Each weight is read as its author meant it: 1 - 0.7 as 3/10, and 1 / 3 as a third."""
    meant = {}
    for weight in set(weights):
        near = Fraction(float(weight)).limit_denominator(10**6)
        meant[weight] = near if near and isclose(near, weight, rel_tol=1e-13, abs_tol=1e-15) else Fraction(str(weight))
    total = sum(meant[weight] for weight in weights)
    return [meant[weight] / total for weight in weights]


class Choice(Finite):
    """One of some numbers or names; equally likely unless weights are given."""

    def __init__(self, values: Iterable[Any], weights: Sequence[float] | None = None) -> None:
        self.values = tuple(values)
        self.weights = weights
        if not self.values or (weights is not None and len(weights) != len(self.values)):
            raise WorldError("a Choice needs at least one value, and as many weights as values")
        if weights is not None and (min(weights) < 0 or not sum(weights) > 0):
            raise WorldError("the weights of a Choice must not be negative, nor all 0")
        self._array = np.array(self.values)

    @property
    def size(self) -> int:
        return len(self.values)

    def members(self) -> tuple[Array, Array]:
        weights = np.ones(self.size) if self.weights is None else np.array(self.weights)
        return self._array, weights / weights.sum()

    def fractions(self) -> list[Fraction]:
        return _shares([1] * self.size if self.weights is None else self.weights)

    def draw(self, rng: Rng, shape: tuple[int, ...] = ()) -> Array:
        return rng.choice(self._array, shape, self.weights)

    def check(self, value: Any) -> None:
        if value not in self.values:
            raise WorldError(f"{brief(value)} is not one of {', '.join(map(str, self.values))}")


class Color(Choice):
    def __init__(self, values: Iterable[int] = COLORS, weights: Sequence[float] | None = None) -> None:
        super().__init__(values, weights)
        self._array = self._array.astype(np.int8)

    def words(self, value: Any) -> str:
        return color_words(int(value))


class Switch(Choice):
    def __init__(self, chance: float = 0.5) -> None:
        super().__init__((False, True), (1 - chance, chance))

    def words(self, value: Any) -> str:
        return "on" if value else "off"


class Orientation(Choice):
    def __init__(self) -> None:
        super().__init__(SYMMETRIES)

    def words(self, value: Any) -> str:
        return SYMMETRY_WORDS[value]


class Vector(Finite):
    """A fixed number of independent entries."""

    def __init__(self, entry: Choice, length: int) -> None:
        self.entry, self.length = entry, length

    @property
    def element(self) -> Domain:
        return self.entry

    @property
    def size(self) -> int:
        return int(self.entry.size**self.length)

    def members(self) -> tuple[Array, Array]:
        values, prior = self.entry.members()
        indices = np.array(list(product(range(len(values)), repeat=self.length)))
        return values[indices], prior[indices].prod(1)

    def fractions(self) -> list[Fraction]:
        return [prod(each, start=Fraction(1)) for each in product(self.entry.fractions(), repeat=self.length)]

    def draw(self, rng: Rng, shape: tuple[int, ...] = ()) -> Array:
        return self.entry.draw(rng, (*shape, self.length))

    def check(self, value: Any) -> None:
        if not isinstance(value, list | tuple) or len(value) != self.length:
            raise WorldError(f"{brief(value)} is not a list of {self.length} entries")
        for entry in value:
            self.entry.check(entry)

    def words(self, value: Any) -> str:
        return ", ".join(map(self.entry.words, value))


class Arrangement(Vector):
    """A fixed number of different entries, every order equally likely."""

    def __init__(self, entry: Choice, length: int) -> None:
        if length > entry.size:
            raise WorldError(f"an Arrangement cannot take {length} different entries from {entry.size} values")
        super().__init__(entry, length)

    @property
    def size(self) -> int:
        return perm(self.entry.size, self.length)

    def members(self) -> tuple[Array, Array]:
        indices = np.array(list(permutations(range(self.entry.size), self.length)))
        return self.entry.members()[0][indices], np.full(self.size, 1 / self.size)

    def fractions(self) -> list[Fraction]:
        return [Fraction(1, self.size)] * self.size

    def draw(self, rng: Rng, shape: tuple[int, ...] = ()) -> Array:
        return rng.distinct(self.entry.members()[0], self.length, shape)

    def check(self, value: Any) -> None:
        super().check(value)
        if len(set(value)) < len(value):
            raise WorldError(f"{brief(value)} repeats an entry")


class Picture(Domain):
    """A grid of colours. Its size may differ from unit to unit: see `causalarc.grids.batch`."""

    _cell = Color()

    @property
    def element(self) -> Domain:
        return self._cell


class Mask(Domain):
    """A grid of cells that are on or off."""

    _cell = Switch()

    @property
    def element(self) -> Domain:
        return self._cell
