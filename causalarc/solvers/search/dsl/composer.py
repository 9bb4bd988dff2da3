"""The language as a member of the search: name the colours, predict the size, enumerate, and stack."""

from collections.abc import Iterator

from causalarc.grids.colors import NAMES
from causalarc.solvers.search.budget import Budget
from causalarc.solvers.search.dsl.catalog import CHEAP
from causalarc.solvers.search.dsl.enumeration import Enumeration
from causalarc.solvers.search.dsl.roles import Roles, assign_roles, plain_roles
from causalarc.solvers.search.dsl.sizes import Size, predict_sizes
from causalarc.solvers.search.dsl.stacking import COLORED, NEGATIVE, STENCIL, WHOLE, Layer, Stacker
from causalarc.solvers.search.puzzle import Guess, Puzzle

_LAYER_WORDS = {
    WHOLE: "[{piece}]",
    COLORED: "the coloured cells of [{piece}]",
    STENCIL: "{color} where [{piece}] is coloured",
    NEGATIVE: "{color} where [{piece}] is black",
}
_SHARE_FOR_ENUMERATION = 0.7
_PLAIN_SIZE = 12


def propose(puzzle: Puzzle, budget: Budget, *, highest_cost: int, by_role: bool) -> Iterator[Guess]:
    roles = assign_roles(puzzle) if by_role else plain_roles(puzzle)
    renamed = roles.applied(puzzle)
    sizes = _likely_sizes(renamed, roles, min(highest_cost - 1, 7), budget.share(0.3))
    for rank, size in enumerate(sizes):
        targets = [*(output.shape for output in puzzle.outputs), size]
        # A second size is a long shot, and gets a shallower search.
        enumeration = Enumeration(renamed.inputs, renamed.outputs, roles.names, targets, highest_cost - 2 * rank)
        stacker = Stacker(enumeration)
        for cost in range(highest_cost - 2 * rank + 1):
            complete = enumeration.grow(budget.share(_SHARE_FOR_ENUMERATION))
            if cost >= CHEAP:
                for layers in (*stacker.exact(4), *stacker.stacks(budget, thorough=cost > 3)):
                    length = sum(0.8 + enumeration.cost(layer.piece) / 2.5 for layer in layers)
                    words = " over ".join(_describe(layer, enumeration, roles) for layer in layers)
                    yield Guess(words, 1 + length + rank, roles.undone(stacker.paint(layers)))
            if not complete:
                return


def _likely_sizes(puzzle: Puzzle, roles: Roles, highest_cost: int, budget: Budget) -> list[Size]:
    if puzzle.keeps_size:
        height, width = puzzle.inputs[-1].shape
        return [(height, width)]
    enumeration = Enumeration(puzzle.inputs, puzzle.outputs, roles.names, None, highest_cost)
    sizes: list[tuple[Size, float]] = []
    for cost in range(highest_cost + 1):
        complete = enumeration.grow(budget)
        if cost >= 2 * CHEAP or cost == highest_cost or not complete:
            sizes = predict_sizes(enumeration.sizes, puzzle.outputs)
            if not complete or (sizes and sizes[0][1] <= _PLAIN_SIZE):
                break
    return [size for size, penalty in sizes[:2] if penalty <= 8 * sizes[0][1]]


def _describe(layer: Layer, enumeration: Enumeration, roles: Roles) -> str:
    colors = set((roles.labels == layer.color).argmax(1).tolist())
    color = NAMES[colors.pop()] if len(colors) == 1 else roles.names.get(layer.color, "a colour not in the input")
    return _LAYER_WORDS[layer.mode].format(piece=enumeration.describe(layer.piece), color=color)
