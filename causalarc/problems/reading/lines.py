"""Grids written a row to a line: bare digits, one list per line, labelled rows, or a table."""

import re
from collections.abc import Iterator
from itertools import groupby

from causalarc.problems.reading.brackets import cells_of
from causalarc.problems.reading.found import Found, as_grid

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
