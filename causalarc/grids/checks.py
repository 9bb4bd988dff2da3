"""What makes a grid legal ARC."""

from itertools import chain
from typing import Any, TypeAlias

from numpy.typing import NDArray

from causalarc.errors import brief

Grid: TypeAlias = list[list[int]]
Array: TypeAlias = NDArray[Any]

MAX_SIDE = 30
_CELLS = frozenset(range(10))


def grid_fault(value: object) -> str | None:
    """Say why a value is not a legal grid, or return None if it is one."""
    if not isinstance(value, list) or not all(isinstance(row, list) for row in value):
        return "a grid must be a list of rows, each a list of integers"
    if not value or not any(value):
        return "the grid is empty"
    width = len(value[0])
    for index, row in enumerate(value):
        if len(row) != width:
            return f"the grid is ragged: row {index} has {len(row)} cells, but row 0 has {width}"
    if len(value) > MAX_SIDE or width > MAX_SIDE:
        return f"the grid is {len(value)}x{width}, and a side may be at most {MAX_SIDE}"
    cells = list(chain.from_iterable(value))
    # The types are compared because True == 1 and 1.0 == 1.
    if set(map(type, cells)) == {int} and _CELLS.issuperset(cells):
        return None
    index = next(i for i, cell in enumerate(cells) if type(cell) is not int or cell not in _CELLS)
    return f"row {index // width}, column {index % width} holds {brief(cells[index])}, not an integer 0-9"
