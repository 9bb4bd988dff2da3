"""The ways to write a grid: as nested lists in any language, or a row to a line, bare, labelled or in a table."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from causalarc.grids.checks import Grid


@dataclass(frozen=True)
class Found:
    start: int
    end: int
    grid: Grid | None  # None if it is ragged, abridged or cut off
    doubtful: bool = False  # a lone row, which may be any list of numbers


def as_grid(value: Any) -> Grid | None:
    """The value if it is a rectangle of integers. ARC's limits are not applied: some datasets break them."""
    if not (isinstance(value, list) and value and all(isinstance(row, list) and row for row in value)):
        return None
    whole = all(type(cell) is int and abs(cell) < 2**31 for row in value for cell in row)
    return value if whole and len({len(row) for row in value}) == 1 else None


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


_LINE = re.compile(r"^.*+", re.MULTILINE)
_ROW = re.compile(
    r"[ \t>]*+(?:[-*•][ \t]++)?+(?:(?:row|r)[ \t]*+\d{1,2}[ \t]*+[:=]|\d{1,2}(?::|[.)](?=[ \t]++[\[\d])))?+[ \t`$]*+"
    r"(?P<cells>\[[-\d \t,]++\]|\d[\d \t,;]*+)[ \t,;`$]*+(?:(?:\#|//|<-|←).*+|\([a-z].*+|\.[ \t]*+)?+",
    re.ASCII | re.IGNORECASE,
)
_ABRIDGED = re.compile(r"[\d \t,\[|]*+(?:\.\.\.|⋮)[\d \t,.\]|]*+|[ \t]*+\[\d[\d \t,]*+")
_BARS = str.maketrans("│┃║", "|||")
_RULER = re.compile(r"[ \t]*+[|+\u2500-\u257f][-=:+| \t\u2500-\u257f]*+|[ \t]*+:?-++:?[ \t]*+\|[-:| \t]*+")
_ROW_NAME = re.compile(r"(?:row|r)\s*+\d{1,2}:?", re.IGNORECASE)


def in_lines(text: str) -> Iterator[Found]:
    for kind, group in groupby(_LINE.finditer(text.translate(_BARS)), lambda line: _kind(line[0])):
        if kind is None:
            continue
        matches = list(group)
        lines = [match[0] for match in matches]
        rows = _table(lines) if kind == "table" else [_cells(line) for line in lines]
        if any(rows):
            lone = len(rows) == 1 and (kind != "table" or len(lines) == 1)
            yield Found(matches[0].start(), matches[-1].end(), as_grid(rows), doubtful=lone)


def _kind(line: str) -> str | None:
    if "|" in line or _RULER.fullmatch(line):
        return "table"
    return "rows" if _ROW.fullmatch(line) or _ABRIDGED.fullmatch(line) else None


def _cells(line: str) -> list[int] | None:
    match = _ROW.fullmatch(line)
    if match is None:
        return None
    # Brackets make a list, in which 10 is one cell.
    return cells_of(match["cells"]) if not re.fullmatch(r"\[\d{2}\]", match["cells"]) else [int(match["cells"][1:-1])]


def _table(lines: list[str]) -> list[list[int] | None]:
    """The body of a table, without a heading or a first column that only number the cells."""
    rows = [
        [cell.strip(" \t`") for cell in line.strip().removeprefix("|").removesuffix("|").split("|")]
        for line in lines
        if not _RULER.fullmatch(line) or not line.strip("| \t")
    ]
    if not rows:
        return []
    heading = rows[0]
    # Markdown demands a heading, so a model may put the first row there. Only 0, 1, 2... is taken for numbering.
    ruled_once = len(lines) > 1 and bool(_RULER.fullmatch(lines[1])) and len(rows) == len(lines) - 1
    if not all(cell.isdecimal() for cell in heading) or (ruled_once and len(heading) > 2 and _counts(heading)):
        if not _ROW_NAME.fullmatch(heading[0]):
            rows = rows[1:]
        firsts = [row[0] for row in rows]
        corner = heading[0].lower().startswith("r") or (not heading[0] and any(heading))
        if all(map(_ROW_NAME.fullmatch, firsts)) or (corner and _counts(firsts)):
            rows = [row[1:] for row in rows]
        elif any(re.search("[a-z]{2}", re.sub(r"col(umn)?s?", "", cell.lower())) for cell in heading):
            return []  # a table of something else, such as colours and their counts
    cells = [[int(c) for c in row] if all(c.isdecimal() and len(c) < 10 for c in row) else None for row in rows]
    return [*cells]


def _counts(cells: list[str]) -> bool:
    return any(cells == [str(number) for number in range(first, first + len(cells))] for first in (0, 1))
