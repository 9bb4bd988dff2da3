"""The features of all the cells of a puzzle, and the yes-or-no conditions on them, as bitsets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causalarc.grids.checks import Array
from causalarc.grids.colors import NAMES
from causalarc.solvers.search.cells.features import NONE, Feature, Sort, grid_features, object_features
from causalarc.solvers.search.puzzle import Budget, Guess, Puzzle, as_cells
from causalarc.solvers.search.scenes import oriented

_COLOR_NAMES = (*NAMES, "nothing")
_REFERENCES = ("its colour", "the commonest colour", "the rarest colour")
_MOST_VALUES = 12


def as_bits(flags: Array) -> Array:
    """Pack the last axis into 64-bit words."""
    packed = np.zeros((*flags.shape[:-1], -(-flags.shape[-1] // 64) * 8), np.uint8)
    packed[..., : -(-flags.shape[-1] // 8)] = np.packbits(flags, axis=-1)
    return packed.view(np.int64)


def as_flags(bits: Array, count: int) -> Array:
    return np.unpackbits(bits.view(np.uint8), axis=-1, count=count).view(bool)


@dataclass(frozen=True)
class Conditions:
    """`bits` is conditions x orientations x words."""

    words: list[str]
    costs: Array
    bits: Array


@dataclass(frozen=True)
class CellTable:
    """`values` is features x orientations x cells: what each cell sees when its grid is turned that way.

    The cells of all the inputs lie end to end, with the demos' first.
    """

    puzzle: Puzzle
    features: list[Feature]
    values: Array

    @classmethod
    def of(cls, puzzle: Puzzle, orientations: int, budget: Budget, pieces: Sequence[Guess] = ()) -> "CellTable | None":
        """None if the budget runs out. A feature that some grid lacks is left out."""
        ends = np.cumsum([grid.size for grid in puzzle.inputs])
        rows: dict[str, tuple[Feature, Array]] = {}
        for index, (scene, end) in enumerate(zip(puzzle.scenes, ends, strict=True)):
            places = np.arange(end - scene.grid.size, end).reshape(scene.grid.shape)
            for orientation in range(orientations):
                if not budget.spend(400):
                    return None
                turned = scene.turned(orientation)
                found = [*grid_features(turned), *object_features(turned)]
                for piece in pieces:
                    if (grid := piece.grids[index]) is not None:
                        found.append(Feature(piece.program, Sort.COLOR, piece.cost / 2.5, oriented(grid, orientation)))
                if not index and not orientation:
                    rows = {each.name: (each, np.empty((orientations, ends[-1]), np.int32)) for each in found}
                rows = {feature.name: rows[feature.name] for feature in found if feature.name in rows}
                turned_places = np.ascontiguousarray(oriented(places, orientation))
                for feature in found:
                    if feature.name in rows:
                        rows[feature.name][1][orientation][turned_places] = feature.values
        return cls(puzzle, [feature for feature, _ in rows.values()], np.stack([row for _, row in rows.values()]))

    @cached_property
    def wanted(self) -> Array:
        """The demos' outputs, and then a value that is no colour."""
        shown = np.concatenate([grid.ravel() for grid in self.puzzle.outputs])
        return np.pad(shown, (0, self.values.shape[-1] - shown.size), constant_values=-1)

    @cached_property
    def grid_of_cell(self) -> Array:
        return np.repeat(np.arange(len(self.puzzle.inputs)), [grid.size for grid in self.puzzle.inputs])

    @property
    def colors(self) -> Array:
        return np.asarray(self.values[0, 0])

    def grids(self, cells: Array) -> list[Array]:
        return [
            as_cells(cells[self.grid_of_cell == at].reshape(grid.shape)) for at, grid in enumerate(self.puzzle.inputs)
        ]

    @cached_property
    def conditions(self) -> Conditions:
        """Of conditions that hold on the same cells, only the cheapest is kept."""
        words, costs, blocks = [], [], []
        for feature, values in zip(self.features, self.values, strict=True):
            for phrases, extra, flags in self._tests(feature, values):
                words += [f"{feature.name}{phrase}" for phrase in phrases]
                costs += [feature.cost + extra] * len(phrases)
                blocks.append(as_bits(flags))
        bits = np.concatenate(blocks)
        everywhere = as_bits(np.ones(self.values.shape[1:], bool))
        bits, all_costs = np.concatenate([bits, ~bits & everywhere]), np.concatenate([costs, np.add(costs, 0.15)])
        words += [f"not ({phrase})" for phrase in words]
        first: dict[bytes, int] = {}
        for index in np.argsort(all_costs, kind="stable").tolist():
            first.setdefault(bits[index].tobytes(), index)
        kept = list(first.values())
        return Conditions([words[index] for index in kept], all_costs[kept], bits[kept])

    def _tests(self, feature: Feature, values: Array) -> Iterator[tuple[list[str], float, Array]]:
        if feature.sort is Sort.FLAG:
            yield [""], 0, values[None] != 0
            return
        references = self.values[self._references]
        if feature.sort is Sort.COLORS:
            colors = np.flatnonzero(int(np.bitwise_or.reduce(values, None)) >> np.arange(NONE + 1) & 1).astype(np.int32)
            yield [f" include {_COLOR_NAMES[color]}" for color in colors], 0.1, values & 1 << colors[:, None, None] != 0
            yield [f" include {name}" for name in _REFERENCES], 0.3, values & 1 << references != 0
            return
        # The values worth naming are those that the changing cells have, or, for colours, any.
        sample = values[:, self._changed] if feature.sort is not Sort.COLOR else values[0]
        options, counts = np.unique(sample, return_counts=True)
        options = options[np.argsort(-counts, kind="stable")[:_MOST_VALUES]]
        if feature.sort is Sort.COLOR:
            yield [f" is {_COLOR_NAMES[color]}" for color in options], 0.1, values == options[:, None, None]
            yield [f" is {name}" for name in _REFERENCES], 0.3, values == references
            return
        names = [str(value) if abs(value) < 1000 else f"#{value & 0xFFF:03x}" for value in options.tolist()]
        yield [f" is {name}" for name in names], 0.2, values == options[:, None, None]
        if feature.sort is Sort.NUMBER:
            yield [f" is at least {name}" for name in names], 0.35, values >= options[:, None, None]
            yield [f" is at most {name}" for name in names], 0.35, values <= options[:, None, None]

    @cached_property
    def _references(self) -> list[int]:
        return [index for index, feature in enumerate(self.features) if feature.name in _REFERENCES]

    @cached_property
    def _changed(self) -> Array:
        return np.flatnonzero((self.wanted >= 0) & (self.wanted != self.colors))
