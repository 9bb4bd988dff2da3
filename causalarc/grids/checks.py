"""What makes a grid legal: in ARC, and in the datasets that go past its limits."""

from itertools import chain
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import NDArray

from causalarc.errors import brief

Grid: TypeAlias = list[list[int]]
Array: TypeAlias = NDArray[Any]

MAX_SIDE = 30


class GridLimits(NamedTuple):
    side: int
    cell: int


ARC_LIMITS = GridLimits(MAX_SIDE, 9)  # generated tasks keep these
DATASET_LIMITS = GridLimits(200, 9)  # 1D-ARC's rows are longer than 30
PUBLISHED_LIMITS = GridLimits(200, 99)  # the tasks of the CausalARC paper


def limits_kept_by(answer: object) -> GridLimits:
    """The narrowest. An attempt is not at fault for passing a limit that the right answer passes."""
    return next((limits for limits in (ARC_LIMITS, DATASET_LIMITS) if not grid_fault(answer, limits)), PUBLISHED_LIMITS)


def grid_fault(value: object, limits: GridLimits = ARC_LIMITS) -> str | None:
    """Say why a value is not a legal grid, or return None if it is one."""
    if not isinstance(value, list) or not all(isinstance(row, list) for row in value):
        return "a grid must be a list of rows, each a list of integers"
    if not value or not any(value):
        return "the grid is empty"
    width = len(value[0])
    for index, row in enumerate(value):
        if len(row) != width:
            return f"the grid is ragged: row {index} has {len(row)} cells, but row 0 has {width}"
    if max(len(value), width) > limits.side:
        return f"the grid is {len(value)}x{width}, and a side may be at most {limits.side}"
    cells = list(chain.from_iterable(value))
    legal = range(limits.cell + 1)
    # The types are compared because True == 1 and 1.0 == 1.
    if set(map(type, cells)) == {int} and set(cells).issubset(legal):
        return None
    index = next(i for i, cell in enumerate(cells) if type(cell) is not int or cell not in legal)
    return f"row {index // width}, column {index % width} holds {brief(cells[index])}, not an integer 0-{limits.cell}"
