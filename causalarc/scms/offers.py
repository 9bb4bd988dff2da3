"""Interventions that many worlds offer. Each takes a variable's name, and what it needs of one unit."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from causalarc.grids.checks import Array
from causalarc.grids.colors import INKS
from causalarc.grids.views import Symmetry
from causalarc.scms.changes import Add, Move, Recolor, Set, Swap, Transform
from causalarc.scms.keyed import Pick
from causalarc.scms.regions import Box, Entry, OfColor

MIRRORS: tuple[Symmetry, ...] = ("flip-vertical", "flip-horizontal")
TURNS: tuple[Symmetry, ...] = ("turn-left", "turn-right", "turn-half")
MIRRORS_AND_TURN: tuple[Symmetry, ...] = (*MIRRORS, "turn-left")


def present(grid: Array, but: Collection[int] = (0,)) -> list[int]:
    return sorted(set(grid.astype("int8", copy=False).tobytes()).difference(but))


def absent(grid: Array, but: Collection[int] = ()) -> list[int]:
    return sorted(set(INKS).difference(present(grid), but))


def cell(pick: Pick, allowed: Array) -> Box:
    row, column = pick.cell(allowed)
    return Box(row=row, column=column)


def erase_color(pick: Pick, variable: str, grid: Array) -> Set:
    return Set(variable=variable, where=OfColor(color=pick.one(present(grid))), value=0)


def recolor(
    pick: Pick, variable: str, grid: Array, keep: Collection[int] = (0,), avoid: Collection[int] = ()
) -> Recolor:
    """Replace a colour that is not in `keep` by an unused one that is not in `avoid`."""
    return Recolor(variable=variable, old=pick.one(present(grid, keep)), new=pick.one(absent(grid, avoid)))


def reorient(pick: Pick, variable: str, symmetries: Sequence[Symmetry] = MIRRORS_AND_TURN) -> Transform:
    return Transform(variable=variable, symmetry=pick.one(symmetries))


def paint_cell(pick: Pick, variable: str, allowed: Array, colors: Sequence[int]) -> Set:
    return Set(variable=variable, where=cell(pick, allowed), value=pick.one(colors))


def move_cell(pick: Pick, variable: str, sources: Array, targets: Array) -> Move:
    source, (row, column) = cell(pick, sources), pick.cell(targets)
    return Move(variable=variable, where=source, down=row - source.row, right=column - source.column)


def recolor_background(pick: Pick, colors: Sequence[int]) -> Set:
    return Set(variable="background", value=pick.one(colors))


def swap_entries(pick: Pick, variable: str, length: int) -> Swap:
    first, second = sorted(pick.several(range(length), 2))
    return Swap(variable=variable, first=Entry(position=first), second=Entry(position=second))


def swap_boxes(pick: Pick, variable: str, box: Callable[[int], Box], count: int) -> Swap:
    first, second = sorted(pick.several(range(count), 2))
    return Swap(variable=variable, first=box(first), second=box(second))


def miscount(pick: Pick, variable: str, positions: Sequence[int]) -> Add:
    return Add(variable=variable, where=Entry(position=pick.one(positions)), amount=pick.between(1, 3))


def replace_entry(pick: Pick, variable: str, values: Sequence[Any], position: int, among: Sequence[Any]) -> Set:
    """Give one entry a value that no entry has."""
    unused = [value for value in among if value not in values]
    return Set(variable=variable, where=Entry(position=position), value=pick.one(unused))
