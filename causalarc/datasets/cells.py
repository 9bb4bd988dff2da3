"""Mends the ways in which datasets spell a cell. A record is not checked yet, so anything may stand anywhere."""

from collections.abc import Iterator
from typing import Any

_OLD_SPELLINGS = {None: 0} | {str(digit): digit for digit in range(10)}


def items(value: Any, kind: type) -> list[Any]:
    return [item for item in value if isinstance(item, kind)] if isinstance(value, list) else []


def grids_of(record: dict[str, Any]) -> Iterator[Any]:
    for pair in items(record.get("train"), dict) + items(record.get("test"), dict):
        yield from (pair[side] for side in ("input", "output") if side in pair)


def round_whole_numbers(grid: Any) -> bool:
    """A grid that was saved from an array of floats has 3.0 for 3. Says whether this one had any float."""
    rows = [row for row in items(grid, list) if float in map(type, row)]
    for row in rows:
        row[:] = [int(cell) if type(cell) is float and cell.is_integer() else cell for cell in row]
    return bool(rows)


def respell(grid: Any) -> bool:
    """Mini-ARC's files of 2022 have "3" for 3, and null for 0. Says whether this grid had either."""
    rows = [row for row in items(grid, list) if any(cell is None or type(cell) is str for cell in row)]
    for row in rows:
        row[:] = [_OLD_SPELLINGS.get(cell, cell) if cell is None or type(cell) is str else cell for cell in row]
    return bool(rows)


def looks_like_a_grid(value: Any) -> bool:
    """By its first cell alone, since the rest may be cut off."""
    first = value[0][0] if isinstance(value, list) and value and isinstance(value[0], list) and value[0] else None
    return isinstance(first, int | float)


def first_value(value: Any) -> Any:
    """Of an object or a list; None where there is none."""
    values = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return next(iter(values), None)


def values_of(value: Any, kind: type) -> list[Any]:
    """Those of an object that are of this kind. A loader looks at all, or a fault in the first would hide the file."""
    return items(list(value.values()), kind) if isinstance(value, dict) else []
