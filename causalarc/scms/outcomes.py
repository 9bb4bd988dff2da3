"""Batches of units, and the values that a world gives them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from causalarc.grids.batch import unstack
from causalarc.grids.checks import Array, Grid
from causalarc.scms.domains import Picture
from causalarc.scms.structure import Structure

Rows = Sequence[int] | Array


@dataclass(frozen=True)
class Units:
    """The rule and the noise of some units, one row each. A key is enough to draw its unit's noise again."""

    keys: Array
    values: Mapping[str, Array]

    def __len__(self) -> int:
        return len(self.keys)

    def take(self, rows: Rows) -> "Units":
        return Units(self.keys[rows], {name: array[rows] for name, array in self.values.items()})


class Outcome(Mapping[str, Array]):
    """Every variable of a world, by name, as a read-only array with one row per unit."""

    def __init__(self, structure: Structure, units: Units, arrays: Mapping[str, Array]) -> None:
        self.structure, self.units, self._arrays = structure, units, arrays
        self._each: dict[str, list[Array]] = {}

    def __getitem__(self, name: str) -> Array:
        return self._arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def __repr__(self) -> str:
        return f"<Outcome of {len(self.units)} units of {self.structure.name}: {', '.join(self)}>"

    def each(self, name: str) -> list[Array]:
        """A variable's value for each unit; a grid comes at its own size."""
        if name not in self._each:
            is_grid = isinstance(self.structure.variable(name).domain, Picture)
            array = self[name]
            self._each[name] = unstack(array) if is_grid else [array[row, ...] for row in range(len(array))]
        return self._each[name]

    def one(self, name: str, unit: int) -> Any:
        """One unit's value: a grid as an array, a number or a vector as plain Python."""
        return self.each(name)[unit] if self[name].ndim > 2 else self[name][unit].tolist()

    def pairs(self) -> list[tuple[Grid, Grid]]:
        """The input and the output of each unit."""
        return [(a.tolist(), b.tolist()) for a, b in zip(self.each("input"), self.each("output"), strict=True)]

    def take(self, rows: Rows) -> "Outcome":
        rows = np.asarray(rows, np.intp)
        return Outcome(self.structure, self.units.take(rows), {name: self[name][rows] for name in self})
