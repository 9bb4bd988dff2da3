"""Draws a row of like objects from the levels of its attributes, and reads them back."""

from collections.abc import Mapping
from functools import cache
from itertools import product

import numpy as np

from causalarc.grids.checks import Array
from causalarc.grids.colors import color_words
from causalarc.scms.composed.library import LEVELS
from causalarc.scms.phrases import Phrase, counted_from

ATTRIBUTES = ("color", "shape", "size", "position", "count")
ORDERED = ("size", "position", "count")
NOUNS = {"color": "colour", "position": "<top> <row>"}  # as markup for a Phrase
WORDS = {
    "color": tuple(Phrase(f"<{color_words(color)}>") for color in (1, 2, 3)),
    "shape": ("a solid square", "an L", "a diagonal"),
    "size": ("2 by 2", "3 by 3", "4 by 4"),
    "position": tuple(Phrase(f"<row> {level}{counted_from('top')}") for level in LEVELS),
    "count": ("1", "2", "3"),
}


def attributes_for(width: int) -> tuple[str, ...]:
    """Narrow grids have no room for objects that differ in size, or in shape."""
    left_out = () if width >= 15 else ("size",) if width >= 9 else ("size", "shape")
    return tuple(name for name in ATTRIBUTES if name not in left_out)


def _side(attributes: tuple[str, ...], level: int) -> int:
    return 2 + level if "size" in attributes else 2 if "shape" in attributes else 1


@cache
def scenes(attributes: tuple[str, ...]) -> Array:
    """The picture of every combination of levels, indexed by the levels."""
    largest = _side(attributes, 2)
    pictures = np.zeros((*[3] * len(attributes), largest + 2, 3 * largest + 2), np.int8)
    for levels in product(LEVELS, repeat=len(attributes)):
        level = dict(zip(attributes, levels, strict=True))
        side = _side(attributes, level.get("size", 0))
        rows, columns = np.indices((side, side))
        shape = (rows >= 0, (columns == 0) | (rows == side - 1), rows == columns)[level.get("shape", 0)]
        top = level["position"]
        for left in range(0, (level["count"] + 1) * (side + 1), side + 1):
            pictures[levels][top : top + side, left : left + side] = shape * (level["color"] + 1)
    return pictures


def draw(levels: Mapping[str, Array], offset: Array, width: int) -> Array:
    """The scenes, each moved `offset` columns to the right."""
    pictures = scenes(tuple(levels))[tuple(levels.values())]
    canvas = np.zeros((*pictures.shape[:2], width), np.int8)
    columns = (offset[:, None] + np.arange(pictures.shape[2]))[:, None]
    np.put_along_axis(canvas, np.broadcast_to(columns, pictures.shape), pictures, axis=2)
    return canvas


@cache
def _levels_by_scene(attributes: tuple[str, ...]) -> dict[bytes, tuple[int, ...]]:
    return {scenes(attributes)[levels].tobytes(): levels for levels in product(LEVELS, repeat=len(attributes))}


def read(scene: Array, attributes: tuple[str, ...]) -> tuple[dict[str, int], int]:
    """The levels and the offset."""
    offset = int(scene.any(0).argmax())
    picture = scene[:, offset : offset + scenes(attributes).shape[-1]].astype(np.int8)
    return dict(zip(attributes, _levels_by_scene(attributes)[picture.tobytes()], strict=True)), offset
