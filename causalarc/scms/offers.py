"""Interventions on a grid that many worlds offer. Each takes the variable's name and one unit's grid."""

from collections.abc import Collection, Sequence

from causalarc.grids.checks import Array
from causalarc.grids.colors import INKS
from causalarc.grids.geometry import Symmetry
from causalarc.scms.changes import Move, Recolor, Set, Transform
from causalarc.scms.keyed import Pick
from causalarc.scms.regions import Box, OfColor

MIRRORS: tuple[Symmetry, ...] = ("flip-vertical", "flip-horizontal")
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
