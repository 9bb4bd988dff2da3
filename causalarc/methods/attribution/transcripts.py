"""Checks the grids that a reply says it sees."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import product

import orjson

from causalarc.grids.checks import Grid
from causalarc.methods.attribution.steps import Finding
from causalarc.problems.reading.markup import undress
from causalarc.problems.reading.notations import bracketed, in_lines

_CASE = r"(?:(?:example|demo)[ _#]*+(?P<number>\d{1,4})|question|test)(?P<again>[ ,_(]*+again(?:[ _(]*+\d{1,4})?\)?)?"
_NAME = re.compile(
    rf"""(?:^[ \t#*>"'-]*+|\b(?=[^\n:]{{0,32}}?(?:in|out)put["']?:))(?P<case>{_CASE}|that same case)"""
    r"(?:[ ,:_-]*+(?P<side>input|output))?|^[ \t#*>\"'-]*+(?P<bare>input|output)(?: grid)?[\"']?[ \t]*+(?::|$)",
    re.IGNORECASE | re.MULTILINE,
)
# Shorthand, as in `[[0, 0]] * 9` or "the same, but with [[3]] on top". A list in it is only a piece of the grid.
_SHORTHAND = re.compile(
    r"\]\][ \t]*+(?:[*x\u00d7][ \t]*+\d|\+\s*+\[)|\b(?:but|except|followed by|repeated|times)\b", re.IGNORECASE
)
# Words or an ellipsis, apart from those that give a size or open a block of code.
_REMARK = re.compile(
    r"\.\.\.|\u2026|\b(?!(?:json|python|grid|size|rows|columns|cols|and|by)\b)[a-z]{2,}\b", re.IGNORECASE
)


def check_grids(section: str | None, truth: Mapping[str, Grid]) -> Finding:
    """One wrong grid fails the step, whatever else is missing."""
    if section is None:
        return Finding(None, "the section is missing")
    readings = _readings(undress(section), truth)
    whole = all(readings.get(name.lower()) for name in truth)
    doubt = None
    for name, grid in truth.items():
        seen = readings.get(name.lower(), [])
        if seen and all(one == grid for one in seen):
            continue
        # Where some names are missing, a true grid under another's name is more likely numbered wrongly than misread.
        excused = [None, grid] if whole else [None, *truth.values()]
        if seen and not any(one in excused for one in seen):
            return Finding(False, f"{name}: {_difference(seen[-1] or [], grid)}")
        doubt = doubt or f"{name} is {'not written as one grid' if seen else 'missing'}"
    return Finding(None, doubt) if doubt else Finding(True)


def _readings(text: str, truth: Mapping[str, Grid]) -> dict[str, list[Grid | None]]:
    """The grids under each name. With no names at all, the right number of grids is taken in order."""
    marks, names = list(_NAME.finditer(text)), list(truth)
    named = {name.lower(): grid for name, grid in truth.items()}
    found: dict[str, list[Grid | None]] = defaultdict(list)
    case = "question" if names[0].startswith("Question") else ""
    for mark, end in zip(marks, [*(mark.start() for mark in marks[1:]), len(text)], strict=False):
        case = _case(mark) if mark["case"] else case
        if side := mark["side"] or mark["bare"]:
            part = text[mark.end() : end].lstrip("\"': \t")
            name = f"{case} {side.lower()}"
            shorthand, remark = _SHORTHAND.search(part), _REMARK.search(part)
            for it in _grids(part):
                partial = shorthand or (remark and it and name in named and _may_be_part(it, named[name]))
                found[name].append(None if partial and it not in truth.values() else it)
    if any(found.get(name.lower()) for name in names):
        return found
    grids = list(_grids(text))
    if len(grids) != len(names):
        return {}
    remark = _REMARK.search(text)
    return {
        name: [None if remark and it and it != true and _may_be_part(it, true) else it]
        for (name, true), it in zip(named.items(), grids, strict=True)
    }


def _may_be_part(seen: Grid, grid: Grid) -> bool:
    """Beside a remark, a list of places or a true piece of the grid need not be meant as all of it."""
    if len(grid[0]) != 2 and all(len(row) == 2 for row in seen):
        return True
    height, width = len(seen), len(seen[0])
    corners = product(range(len(grid) - height + 1), range(len(grid[0]) - width + 1))
    return any([row[x : x + width] for row in grid[y : y + height]] == seen for y, x in corners)


def _case(mark: re.Match[str]) -> str:
    if mark["case"].lower() == "that same case":
        return "question again"
    case = f"example {int(mark['number'])}" if mark["number"] else "question"
    if not mark["again"]:
        return case
    count = int("".join(filter(str.isdecimal, mark["again"])) or 1)
    return f"{case} again" + f" {count}" * (count > 1)


def _grids(text: str) -> Iterator[Grid | None]:
    """None stands for one that is abridged or broken."""
    lists = list(bracketed(text))
    for found in lists:
        yield found.grid or _ragged(text[found.start : found.end])
    if not lists:
        text = text.strip()
        yield from (
            found.grid for found in in_lines(text) if not found.doubtful or found.end - found.start == len(text)
        )


def _ragged(text: str) -> Grid | None:
    """Rows of unequal length, written out in full, are a miscount and so a misreading."""
    with suppress(orjson.JSONDecodeError):
        rows: Grid = orjson.loads(text)
        if all(isinstance(row, list) and row and all(type(cell) is int for cell in row) for row in rows):
            return rows
    return None


def _difference(seen: Grid, grid: Grid) -> str:
    if len(seen) != len(grid):
        return f"it has {len(grid)} rows, not {len(seen)}"
    y, (row, true) = next((y, rows) for y, rows in enumerate(zip(seen, grid, strict=True)) if rows[0] != rows[1])
    if len(row) != len(true):
        return f"row {y} has {len(true)} cells, not {len(row)}"
    x = next(x for x, cell in enumerate(row) if cell != true[x])
    return f"row {y}, column {x} is {true[x]}, not {row[x]}"
