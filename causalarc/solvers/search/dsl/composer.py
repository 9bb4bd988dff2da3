"""The language as a member of the search: name the colours, predict the size, enumerate, and stack."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from causalarc.grids.checks import MAX_SIDE, Array
from causalarc.grids.colors import NAMES
from causalarc.solvers.search.dsl.catalog import CHEAP
from causalarc.solvers.search.dsl.enumeration import Enumeration, Size
from causalarc.solvers.search.dsl.roles import Roles, assign_roles, plain_roles
from causalarc.solvers.search.dsl.stacking import (
    COLORED,
    NEGATIVE,
    STENCIL,
    WHOLE,
    Layer,
    Stacker,
    information,
    wrong_cells,
)
from causalarc.solvers.search.puzzle import Budget, Guess, Puzzle

_LAYER_WORDS = {
    WHOLE: "[{piece}]",
    COLORED: "the coloured cells of [{piece}]",
    STENCIL: "{color} where [{piece}] is coloured",
    NEGATIVE: "{color} where [{piece}] is black",
}
_SHARE_FOR_ENUMERATION = 0.75
_PLAIN_SIZE = 12
_MOST_CHANGES, _MATERIALS_PER_CHANGE, _MOST_WEIGHED = 6, 8, 60_000


class Composition:
    """One enumeration, for one guess at the size. Its guesses are in the puzzle's own colours."""

    def __init__(self, renamed: Puzzle, roles: Roles, size: Size, highest_cost: int) -> None:
        targets = [*(output.shape for output in renamed.outputs), size]
        self._renamed, self._roles, self._highest_cost = renamed, roles, highest_cost
        self._enumeration = Enumeration(renamed.inputs, renamed.outputs, roles.names, targets, highest_cost)
        self._stacker = Stacker(self._enumeration)

    def guesses(self, budget: Budget) -> Iterator[Guess]:
        """Stack after each level, so that short programs are found before long ones can crowd them out."""
        for cost in range(self._highest_cost + 1):
            complete = self._enumeration.grow(budget.share(_SHARE_FOR_ENUMERATION))
            if cost >= CHEAP:
                yield from map(self._guess, self._stacker.exact(4))
                yield from map(self._guess, self._stacker.stacks(budget, thorough=cost > 3))
            if not complete:
                break
        if not budget.exhausted:
            yield self._guess([Layer(self._closest(), WHOLE, 0)])

    def materials(self, budget: Budget) -> tuple[Guess, list[Guess]]:
        """A picture of the outputs' size to start from, and the pieces that best tell what must change in it."""
        for _ in range(self._highest_cost + 1):
            if not self._enumeration.grow(budget):
                break
        base = 0 if self._renamed.keeps_size else self._closest()
        wanted, pieces = self._enumeration.wanted, self._enumeration.pieces[:_MOST_WEIGHED]
        before, discounts = self._enumeration.draw(base)[: wanted.size], 0.95 ** self._enumeration.costs[: len(pieces)]
        changed = before != wanted
        merits = [(changed.sum() - wrong_cells(pieces, self._stacker.bits(changed))) * discounts]
        commonest = [
            color for color in np.argsort(-np.bincount(wanted[changed]), kind="stable") if color in wanted[changed]
        ]
        for chosen in [changed, *(changed & (wanted == color) for color in commonest)][:_MOST_CHANGES]:
            among = np.isin(before, before[chosen])
            merits.append(information(pieces, self._stacker.bits(chosen), self._stacker.bits(among)) * discounts)
        best = {
            piece for merit in merits for piece in np.argsort(-merit, kind="stable")[:_MATERIALS_PER_CHANGE].tolist()
        }
        start, *rest = (self._guess([Layer(piece, WHOLE, 0)]) for piece in (base, *sorted(best - {base})))
        return start, rest

    def _closest(self) -> int:
        """The piece with the fewest errors, where missing a coloured cell counts double."""
        pieces, wanted = self._enumeration.pieces[:_MOST_WEIGHED], self._enumeration.wanted
        errors = sum(wrong_cells(pieces, self._stacker.bits(cells)) for cells in (wanted >= 0, wanted > 0))
        return int((errors * 1.04 ** self._enumeration.costs[: len(pieces)]).argmin())

    def _guess(self, layers: list[Layer]) -> Guess:
        length = sum(0.8 + self._enumeration.cost(layer.piece) / 2.5 for layer in layers)
        words = " over ".join(map(self._describe, layers))
        return Guess(words, 1 + length, self._roles.undone(self._stacker.paint(layers)))

    def _describe(self, layer: Layer) -> str:
        colors = set((self._roles.labels == layer.color).argmax(1).tolist())
        color = NAMES[colors.pop()] if len(colors) == 1 else self._roles.names.get(layer.color, "a spare colour")
        return _LAYER_WORDS[layer.mode].format(piece=self._enumeration.describe(layer.piece), color=color)


def compositions(puzzle: Puzzle, budget: Budget, highest_cost: int, by_role: bool) -> Iterator[Composition]:
    """One for each likely size. A second size is a long shot, and gets a shallower search."""
    roles = assign_roles(puzzle) if by_role else plain_roles(puzzle)
    renamed = roles.applied(puzzle)
    for rank, size in enumerate(_likely_sizes(renamed, roles, min(highest_cost - 1, 7), budget.share(0.3))):
        if not budget.exhausted:
            yield Composition(renamed, roles, size, highest_cost - 2 * rank)


def compose(puzzle: Puzzle, budget: Budget, *, highest_cost: int, by_role: bool = True) -> Iterator[Guess]:
    for rank, composition in enumerate(compositions(puzzle, budget, highest_cost, by_role)):
        for guess in composition.guesses(budget):
            yield Guess(guess.program, guess.cost + rank, guess.grids)


# The size of the asked output, predicted from the sizes of the values that programs give

_SCALES = [(factor, 1) for factor in range(1, 6)] + [(1, 2), (1, 3)]
_FORMULAS = np.array([(*scale, offset) for scale, offset in product(_SCALES, range(-3, 4))])
_PENALTIES = _FORMULAS[:, 0] * _FORMULAS[:, 1] * (np.abs(_FORMULAS[:, 2]) + 1)
_CONSTANT_PENALTY, _MIXED_PENALTY = 1.5, 3
_MOST_SOURCES = 1500


def _likely_sizes(puzzle: Puzzle, roles: Roles, highest_cost: int, budget: Budget) -> list[Size]:
    if puzzle.keeps_size:
        return [puzzle.inputs[-1].shape]
    enumeration = Enumeration(puzzle.inputs, puzzle.outputs, roles.names, None, highest_cost)
    sizes: list[tuple[Size, float]] = []
    for cost in range(highest_cost + 1):
        complete = enumeration.grow(budget)
        if cost >= 2 * CHEAP or cost == highest_cost or not complete:
            sizes = predict_sizes(enumeration.sizes, puzzle.outputs)
            if not complete or (sizes and sizes[0][1] <= _PLAIN_SIZE):
                break
    return [size for size, penalty in sizes[:2] if penalty <= 8 * sizes[0][1]]


def predict_sizes(sources: Array, outputs: Sequence[Array]) -> list[tuple[Size, float]]:
    """Sizes with their penalties, likeliest first. `sources` is programs x grids x 2, simplest first.

    Each side is a constant, or a multiple of one side of a source plus a little. It must be right in every demo.
    """
    flat = np.ascontiguousarray(sources.reshape(len(sources), -1))
    firsts = np.sort(np.unique(flat.view(f"V{flat.shape[1] * flat.itemsize}"), return_index=True)[1])
    sources = sources[firsts[:_MOST_SOURCES]].astype(np.int64)
    wanted = np.array([grid.shape for grid in outputs])
    heights, widths = (_side_options(sources, wanted[:, axis], axis) for axis in range(2))
    best: dict[Size, float] = {}
    for (height, source, penalty), (width, other, other_penalty) in product(heights, widths):
        rank = (max(source, other, 0) + 1) * (1 if source == other else _MIXED_PENALTY)
        best[height, width] = min(best.get((height, width), np.inf), rank * penalty * other_penalty)
    return sorted(best.items(), key=lambda entry: entry[1])


def _side_options(sources: Array, wanted: Array, axis: int) -> list[tuple[int, int, float]]:
    """The asked side, the source (-1 for a constant) and the penalty of the best formulas that fit."""
    options = [(int(wanted[0]), -1, _CONSTANT_PENALTY)] if (wanted == wanted[0]).all() else []
    factor, divisor, offset = _FORMULAS.T
    for side, penalty in ((axis, 1), (1 - axis, 1.5)):
        first_fits = sources[:, 0, side, None] * factor // divisor + offset == wanted[0]
        source, formula = np.nonzero(first_fits)
        sides = sources[source, :, side].T * factor[formula] // divisor[formula] + offset[formula]
        fits = (sides[:-1] == wanted[:, None]).all(0) & (sides[-1] > 0) & (sides[-1] <= MAX_SIDE)
        penalties = penalty * _PENALTIES[formula[fits]]
        options += zip(sides[-1, fits].tolist(), source[fits].tolist(), penalties.tolist(), strict=True)
    return sorted(options, key=lambda option: (max(option[1], 0) + 1) * option[2])[:40]
