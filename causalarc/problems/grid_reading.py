"""Finds the final grid in a reply."""

import re
from typing import Any

from causalarc.grids.checks import Grid

_ROW = r"\[[\d\s,]*+\]"
_NESTED = re.compile(rf"\[\s*+(?:{_ROW}[\s,]*+)++(\])?", re.ASCII)
_DIGIT_LINES = re.compile(r"(?:^[ \t]*+\d(?:[ \t,]*+\d)*+[ \t\r]*+(?:\n|\Z))++", re.ASCII | re.MULTILINE)


def as_grid(value: Any) -> Grid | None:
    """The value if it is a rectangle of integers. ARC's limits are not applied: some datasets break them."""
    if not (isinstance(value, list) and value and all(isinstance(row, list) and row for row in value)):
        return None
    whole = all(type(cell) is int and abs(cell) < 2**31 for row in value for cell in row)
    return value if whole and len({len(row) for row in value}) == 1 else None


def find_grid(text: str) -> Grid | None:
    """The last nested list, or failing that the last block of digits. A broken last grid is no answer."""
    if lists := list(_NESTED.finditer(text)):
        rows = re.findall(_ROW, lists[-1][0])
        cells = [[int(cell) for cell in re.findall(r"\d{1,9}", row)] for row in rows]
        return as_grid(cells) if lists[-1][1] else None
    if blocks := _DIGIT_LINES.findall(text):
        return as_grid([[int(cell) for cell in re.findall(r"\d", line)] for line in blocks[-1].splitlines()])
    return None
