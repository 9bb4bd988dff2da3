"""Turns what a function returned into JSON. The harness checks it again, since a program can forge it."""

from itertools import chain
from typing import Any

import numpy as np
import orjson

from .failures import ProgramError
from .wire import FailureKind


def as_json(value: object, max_bytes: int) -> bytes:
    """Accept lists, tuples and arrays in any mix, holding integers or floats that are whole."""
    max_cells = max_bytes // 2  # each takes a digit and a comma
    rows = _items(value, max_cells, "the result")
    if set(map(type, rows)) != {list}:
        rows = [_items(row, max_cells, f"row {index}") for index, row in enumerate(rows)]
    if not any(rows):
        raise _not_a_grid("the grid is empty")
    width = len(rows[0])
    if set(map(len, rows)) != {width}:
        index = next(index for index, row in enumerate(rows) if len(row) != width)
        raise _not_a_grid(f"the grid is ragged: row {index} has {len(rows[index])} cells, but row 0 has {width}")
    if len(rows) * width <= max_cells:
        all_integers = type(value) is np.ndarray and value.ndim == 2 and value.dtype.kind in "iu"
        if not all_integers and set(map(type, chain.from_iterable(rows))) != {int}:
            rows = [[_integer(cell, y, x) for x, cell in enumerate(row)] for y, row in enumerate(rows)]
        try:
            encoded = orjson.dumps(rows)
        except orjson.JSONEncodeError:
            raise _not_a_grid("a cell does not fit in 64 bits") from None
        if len(encoded) <= max_bytes:
            return encoded
    raise _not_a_grid(f"the grid is {len(rows)}x{width}, which is over the output limit")


def _items(value: Any, max_cells: int, what: str) -> Any:
    is_array = isinstance(value, np.ndarray) and value.ndim > 0
    if not is_array and not isinstance(value, (list, tuple)):
        found = "None" if value is None else f"of type {type(value).__name__}"
        raise _not_a_grid(f"{what} is {found}, not a list")
    if (value.size if is_array else len(value)) > max_cells:
        raise _not_a_grid(f"{what} is over the output limit")
    if is_array:
        return value.tolist()
    return value if type(value) is list else list(value)


def _integer(cell: Any, row: int, column: int) -> int:
    if isinstance(cell, (np.generic, np.ndarray)) and cell.ndim == 0:
        cell = cell.item()
    # np.zeros makes floats, so 3.0 is the colour 3. Nothing is rounded, and a mask of booleans is not colours.
    if (isinstance(cell, int) and not isinstance(cell, bool)) or (isinstance(cell, float) and cell.is_integer()):
        return int(cell)
    found = repr(cell) if isinstance(cell, (bool, float, str, type(None))) else f"a {type(cell).__name__}"
    raise _not_a_grid(f"row {row}, column {column} holds {found[:40]}, not an integer")


def _not_a_grid(message: str) -> ProgramError:
    return ProgramError(FailureKind.NOT_A_GRID, message)
