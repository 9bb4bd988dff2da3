"""The eight symmetries of a rectangle."""

from typing import Literal, TypeAlias

from causalarc.grids.checks import Array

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
