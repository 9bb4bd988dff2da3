"""Ways of showing a grid: the eight symmetries of a rectangle, and permutations of the colours."""

from dataclasses import dataclass
from functools import cache
from typing import Literal, TypeAlias

import numpy as np

from causalarc.errors import InputError, brief, unknown
from causalarc.grids.checks import Array, Grid
from causalarc.grids.colors import COLORS, color_words

Symmetry: TypeAlias = Literal[
    "identity", "flip-vertical", "flip-horizontal", "turn-half",
    "turn-left", "turn-right", "transpose", "anti-transpose",
]  # fmt: skip

# Whether to swap the axes, then the step along rows and along columns.
STEPS: dict[Symmetry, tuple[bool, int, int]] = {
    "identity": (False, 1, 1),
    "flip-vertical": (False, -1, 1),
    "flip-horizontal": (False, 1, -1),
    "turn-half": (False, -1, -1),
    "turn-left": (True, -1, 1),
    "turn-right": (True, 1, -1),
    "transpose": (True, 1, 1),
    "anti-transpose": (True, -1, -1),
}
SYMMETRIES = tuple(STEPS)

SYMMETRY_WORDS: dict[Symmetry, str] = {
    "identity": "left upright",
    "flip-vertical": "mirrored top to bottom",
    "flip-horizontal": "mirrored left to right",
    "turn-half": "turned by a half turn",
    "turn-left": "turned a quarter turn anticlockwise",
    "turn-right": "turned a quarter turn clockwise",
    "transpose": "mirrored about the diagonal from the top left",
    "anti-transpose": "mirrored about the diagonal from the top right",
}


def transform(grids: Array, symmetry: Symmetry) -> Array:
    """Flip or turn one grid, or every grid of a batch."""
    swap, down, across = STEPS[symmetry]
    return (grids.swapaxes(-1, -2) if swap else grids)[..., ::down, ::across]


Shape: TypeAlias = tuple[int, int]


@dataclass(frozen=True)
class View:
    """A turn or mirror of a grid, together with a permutation of its colours.

    Colour `c` is shown as `colors[c]`. `view.inverse` undoes a view exactly.
    """

    symmetry: Symmetry = "identity"
    colors: tuple[int, ...] = COLORS

    def __post_init__(self) -> None:
        if self.symmetry not in SYMMETRIES:
            raise InputError(unknown("symmetry", str(self.symmetry), SYMMETRIES))
        if sorted(self.colors) != list(COLORS):
            raise InputError(f"the colours of a view are the digits 0 to 9 in some order, not {brief(self.colors)}")
        object.__setattr__(self, "colors", tuple(map(int, self.colors)))

    @property
    def inverse(self) -> "View":
        undoing = next(other for other in SYMMETRIES if _composed(self.symmetry, other) == "identity")
        return View(undoing, tuple(map(self.colors.index, COLORS)))

    def then(self, other: "View") -> "View":
        """This view, and after it the other."""
        return View(_composed(self.symmetry, other.symmetry), tuple(other.colors[color] for color in self.colors))

    @property
    def swaps_axes(self) -> bool:
        return STEPS[self.symmetry][0]

    @property
    def moved_colors(self) -> list[int]:
        return [color for color in COLORS if self.colors[color] != color]

    def grid(self, grid: Grid) -> Grid:
        """A new grid. Cells that are no colour, which some published tasks have, keep their values."""
        swap, down, across = STEPS[self.symmetry]
        rows = [list(row[::across]) for row in (list(zip(*grid, strict=True)) if swap else grid)[::down]]
        if self.colors == COLORS:
            return rows
        shown = dict(enumerate(self.colors))
        return [[type(cell)(shown.get(cell, cell)) for cell in row] for row in rows]

    def shape(self, shape: Shape) -> Shape:
        return (shape[1], shape[0]) if self.swaps_axes else shape

    def step(self, down: int, right: int) -> tuple[int, int]:
        """Where a step of so many rows down and columns to the right leads."""
        swap, row_sign, column_sign = STEPS[self.symmetry]
        return (right * row_sign, down * column_sign) if swap else (down * row_sign, right * column_sign)

    def cell(self, row: int, column: int, shape: Shape) -> tuple[int, int]:
        """Where a cell of a grid of this shape is shown."""
        (down, right), (lowest, rightmost) = self.step(row, column), self.step(shape[0] - 1, shape[1] - 1)
        return down - min(lowest, 0), right - min(rightmost, 0)

    def motion(self, symmetry: Symmetry) -> Symmetry:
        """What a flip or turn looks like: in a mirror, clockwise is anticlockwise."""
        if self.symmetry == "identity":
            return symmetry
        return _composed(_composed(self.inverse.symmetry, symmetry), self.symmetry)

    def words(self) -> str:
        """What was done to the grids, to follow "they were"."""
        colors = ", ".join(f"{color_words(color)} to {color_words(self.colors[color])}" for color in self.moved_colors)
        turned = [SYMMETRY_WORDS[self.symmetry]] if self.symmetry != "identity" or not colors else []
        return " and ".join(turned + ([f"recoloured, {colors}"] if colors else []))


@cache
def _composed(first: Symmetry, second: Symmetry) -> Symmetry:
    probe = np.arange(6).reshape(2, 3)
    both = transform(transform(probe, first), second)
    return next(symmetry for symmetry in SYMMETRIES if np.array_equal(transform(probe, symmetry), both))


UPRIGHT = View()
# AugARC's five: as given, 90 and 270 degrees clockwise, and the two mirrors.
PAPER_SYMMETRIES: tuple[Symmetry, ...] = ("identity", "turn-right", "turn-left", "flip-horizontal", "flip-vertical")
