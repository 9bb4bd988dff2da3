"""Finds the values that a grid was drawn from, so that an author need not say how to read an output.

Few values are all drawn and looked up. Many are searched for, by changing whatever brings the drawing closer.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import product
from math import prod
from typing import Any, TypeAlias

import numpy as np

from causalarc.errors import WorldError
from causalarc.grids.batch import stack, unstack
from causalarc.grids.checks import Array, Grid
from causalarc.scms.engine import call
from causalarc.scms.keyed import Pick
from causalarc.scms.structure import Structure

MOST_LISTED = 4096
_MOST_NEIGHBOURS = 20_000
_STARTS = 8

Setting: TypeAlias = tuple[int, ...]  # for each unknown variable, the place of its value among its members


def _mark(grid: Grid | Array) -> tuple[int, bytes]:
    return len(grid), np.asarray(grid, np.int8).tobytes()


class Decoder:
    """For one grid of a world, given some of its parents, and the possible values of the others."""

    def __init__(self, world: Any, grid: str, given: Mapping[str, Any], unknown: Mapping[str, Array]) -> None:
        self.world, self.grid, self.given, self.unknown = world, grid, given, unknown
        self.structure: Structure = world.structure
        self.sizes = [len(members) for members in unknown.values()]
        self.listed = prod(self.sizes) <= MOST_LISTED
        self._searched: dict[tuple[int, bytes], list[Setting]] = {}

    def draw(self, settings: Sequence[Setting] | Array) -> list[Array]:
        rows, variable = np.reshape(settings, (len(settings), len(self.sizes))), self.structure.variables[self.grid]
        values = {name: np.array([value]).repeat(len(rows), 0) for name, value in self.given.items()}
        values |= {name: members[rows[:, k]] for k, (name, members) in enumerate(self.unknown.items())}
        assert variable.function is not None
        arguments = [values[name] for name in variable.parents]
        return unstack(
            call(self.world, self.structure, self.grid, variable.function, arguments, len(rows)).astype("i1")
        )

    def read(self, grid: Grid | Array) -> list[Setting]:
        """The settings that draw the grid: all where they are listed, else one and those within two changes of it."""
        mark = _mark(grid)
        if self.listed:
            return self._by_grid.get(mark, [])
        if mark not in self._searched:
            if len(self._searched) > MOST_LISTED:
                self._searched.clear()
            self._searched[mark] = self._search(np.asarray(grid))
        return self._searched[mark]

    def clash(self, grid: Grid | Array) -> str | None:
        """Two settings that draw one grid, in words: any two where they are listed, else two that draw this one."""
        if self.listed and len(self._by_grid) == prod(self.sizes):
            return None
        same = max(self._by_grid.values(), key=len) if self.listed else self.read(grid)
        if len(same) < 2:
            return None
        differing = [(k, name) for k, name in enumerate(self.unknown) if same[0][k] != same[1][k]]
        first, second = (
            ", ".join(f"{name}={self.unknown[name][setting[k]].tolist()!r}" for k, name in differing)
            for setting in same[:2]
        )
        return f"{first} and {second} draw the same {self.grid}"

    @cached_property
    def _by_grid(self) -> dict[tuple[int, bytes], list[Setting]]:
        settings, by_grid = list(product(*map(range, self.sizes))), defaultdict(list)
        for setting, grid in zip(settings, self.draw(settings), strict=True):
            by_grid[_mark(grid)].append(setting)
        return dict(by_grid)

    @cached_property
    def _steps(self) -> tuple[Array, Array]:
        """Every change of one variable, and of two unless those are too many; as amounts to add, modulo the sizes."""
        places = np.repeat(np.arange(len(self.sizes)), np.subtract(self.sizes, 1))
        single = np.zeros((len(places), len(self.sizes)), int)
        single[np.arange(len(places)), places] = np.concatenate([np.arange(1, size) for size in self.sizes])
        pairs = np.triu_indices(len(places) * (len(places) ** 2 <= 2 * _MOST_NEIGHBOURS), 1)
        apart = places[pairs[0]] != places[pairs[1]]
        return single, np.vstack([single, single[pairs[0][apart]] + single[pairs[1][apart]]])

    def _distances(self, settings: Array, grid: Array) -> Array:
        batch = stack([grid, *self.draw(settings)])
        distances: Array = (batch[1:] != batch[0]).sum((1, 2))
        return distances

    def _search(self, grid: Array) -> list[Setting]:
        single, near = self._steps
        pick = Pick(0)
        for _ in range(_STARTS):
            setting = np.array([pick.between(0, size - 1) for size in self.sizes])
            [distance] = self._distances(setting[None], grid)
            for steps in (single, near):
                while distance:
                    others = (setting + steps) % self.sizes
                    distances = self._distances(others, grid)
                    # Variables that have cells of their own can all be put right at once.
                    together = setting.copy()
                    for row in np.argsort(-distances, kind="stable"):
                        if distances[row] < distance:
                            together = np.where(steps[row], others[row], together)
                    [at_once] = self._distances(together[None], grid)
                    if min(at_once, distances.min()) >= distance:
                        break
                    setting = together if at_once < distances.min() else others[distances.argmin()]
                    distance = min(at_once, distances.min())
            if not distance:
                others, mark = (setting + near) % self.sizes, _mark(grid)
                alike = [other for other, drawn in zip(others, self.draw(others), strict=True) if _mark(drawn) == mark]
                return [tuple(each.tolist()) for each in (setting, *alike)]
        raise WorldError(
            f"{self.structure.name}: no values were found that draw this {self.grid}. It has {prod(self.sizes):,} "
            "possible values, too many to list, so each variable that it reads should have cells of its own"
        )
