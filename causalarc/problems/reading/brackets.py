"""Grids written as nested lists: JSON, Python, numpy's print, tuples, braces, or a list of strings."""

import re
from collections.abc import Iterator
from typing import Any

from causalarc.problems.reading.found import Found, as_grid

_COMMENT = r"(?:\#|//)[^\n]{0,200}+|/\*[^*]{0,200}+\*/"
_GAP = rf"(?:\s++|{_COMMENT}){{0,8}}+"
_OPENING = re.compile(rf"""(?<![\w\]])\[{_GAP}(?:[\[(]|["']\d)|\(\s*+\(\s*+\d|\{{\s*+\{{\s*+\d""", re.ASCII)
_TOKEN = re.compile(
    r"""(?P<fence>```)|(?P<blank>\n[ \t]*+\n)|(?P<skip>[ \t,;]++|\n>?|(?:\#|//)[^\n]*+|/\*[^*]{0,200}+\*/)"""
    r"""|(?P<open>[\[({])|(?P<close>[\])}])|(?P<number>-?\d{1,9}+(?:\.0*+)?+(?![\w.]))"""
    r"""|["'](?P<string>\d[\d ,]*+)["']|(?P<other>\w++|.)""",
    re.ASCII | re.DOTALL,
)
_SECOND_START = re.compile(r"\[\s*+\[")
_CELL_LIKE = re.compile(r"\d|true|false|null|\[\s*+\]", re.IGNORECASE)


def bracketed(text: str) -> Iterator[Found]:
    position = 0
    while opening := _OPENING.search(text, position):
        start = opening.start()
        value, position = _parse(text, start)
        grid = as_grid(_rows(value))
        # What only looks like a list, such as a [[link]] or ((2 + 3) * 4), is not a broken grid.
        if grid or (text[start] == "[" and _CELL_LIKE.search(text, start, position)):
            yield Found(start, position, grid)


def _parse(text: str, start: int) -> tuple[Any, int]:
    """The nested list at `start`, and its end. A broken one is passed over whole, so that no piece is read alone."""
    stack: list[list[Any]] = []
    broken = False
    for token in _TOKEN.finditer(text, start):
        kind = token.lastgroup
        if kind == "open":
            if broken and _SECOND_START.match(text, token.start()):
                return None, token.start()
            stack.append([])
        elif kind == "close":
            finished = stack.pop()
            if not stack:
                return None if broken else finished, token.end()
            stack[-1].append(finished)
        elif kind == "number":
            stack[-1].append(int(token[0].partition(".")[0]))
        elif kind == "string":
            stack[-1].append(token["string"])
        elif kind == "fence" or (kind == "blank" and broken):
            return None, token.start()
        elif kind == "other":
            if text[start] != "[":  # a grid may well stand inside these parentheses
                return None, token.start()
            broken = True
    return None, len(text)


def _rows(value: Any) -> Any:
    """Without the wrappers around a lone grid, and with strings turned into cells."""
    while isinstance(value, list) and len(value) == 1 and _holds_lists(value[0]):
        value = value[0]
    return [_row(row) for row in value] if isinstance(value, list) else None


def _holds_lists(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], list)


def _row(row: Any) -> Any:
    if isinstance(row, str):
        return cells_of(row)
    if not isinstance(row, list):
        return None
    return [int(cell) if isinstance(cell, str) and cell.isdigit() and len(cell) < 10 else cell for cell in row]


def cells_of(row: str) -> list[int] | None:
    """The numbers in a row; or its digits, if nothing parts them."""
    numbers = re.findall(r"-?[0-9]+", row)
    if len(numbers) == 1 and numbers[0].isdigit():
        return [int(digit) for digit in numbers[0]]
    return [int(number) for number in numbers] if all(len(number) < 10 for number in numbers) else None
