"""Draws the shapes of Bongard-LOGO from their actions. A point is a complex number, with y upwards."""

from cmath import rect
from collections.abc import Iterator, Sequence
from math import pi

import numpy as np
from PIL import Image, ImageDraw

from causalarc.grids.checks import Array
from causalarc.problems.strokes import paths_of, stroke_of
from causalarc.scms.keyed import Pick

SIDE = 512
_FINE = 2  # how many times finer it is drawn
_PENS = {"normal": 5, "zigzag": 3.5}  # widths in pixels, near those of the dataset's own images
_MARK_PEN = 2.5
_MARGIN = 14  # pixels around a shape's path, which leave room for the marks along it
_MARK = 14  # pixels from one mark, or one tooth of a zigzag, to the next
_OUTLINES = {
    "circle": 0.35 * np.exp(2j * pi * np.arange(13) / 12),
    "square": 0.31 * np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j, 1 + 1j]),
    "triangle": 0.8 * np.array([0.5, -0.4 + 0.5j, -0.4 - 0.5j, 0.5]),
}


def posed(shapes: Sequence[Sequence[str]], pick: Pick) -> list[list[Array]]:
    """Each shape turned, scaled and moved into a part of the picture that is its own, in pixels."""
    parts = _parts(len(shapes), pick)
    placed = []
    for actions, (corner, part) in zip(shapes, parts, strict=True):
        turn = rect(1, 2 * pi * pick.fraction())
        paths = [path * turn for path in paths_of(actions)]
        points = np.concatenate(paths)
        low = complex(points.real.min(), points.imag.min())
        extent = complex(points.real.max(), points.imag.max()) - low
        room = part - 2 * _MARGIN * (1 + 1j)
        fits = min(room.real / max(extent.real, 1e-9), room.imag / max(extent.imag, 1e-9))
        scale = min(fits, 220) * (0.75 + 0.25 * pick.fraction())
        spare = room - extent * scale
        shift = corner + complex(_MARGIN + spare.real * pick.fraction(), _MARGIN + spare.imag * pick.fraction())
        placed.append([(path - low) * scale + shift for path in paths])
    return placed


def _parts(count: int, pick: Pick) -> list[tuple[complex, complex]]:
    """A corner and a size for each shape: the whole picture, halves of it, or quarters."""
    columns, rows = (1, 1) if count == 1 else pick.one([(1, 2), (2, 1)]) if count == 2 else (2, 2)
    size = complex(SIDE / columns, SIDE / rows)
    places = pick.several(range(columns * rows), count)
    return [(complex(place % columns * size.real, place // columns * size.imag), size) for place in places]


def draw_shapes(shapes: Sequence[Sequence[str]], pick: Pick) -> Image.Image:
    image = Image.new("L", (SIDE * _FINE, SIDE * _FINE), 255)
    pen = ImageDraw.Draw(image)
    for actions, paths in zip(shapes, posed(shapes, pick), strict=True):
        for action, path in zip(actions, paths, strict=True):
            style = stroke_of(action).style
            width = round(_PENS.get(style, _MARK_PEN) * _FINE)
            for line in _styled(path, style):
                points = [(point.real * _FINE, (SIDE - point.imag) * _FINE) for point in line.tolist()]
                pen.line(points, 0, width)
                for point in points if style in _PENS else ():  # round joints
                    pen.circle(point, (width - 1) / 2, 0)
    return image.reduce(_FINE)


def _styled(path: Array, style: str) -> Iterator[Array]:
    """The lines that stand for a path."""
    length = float(np.abs(np.diff(path)).sum())
    if style == "normal" or length < 1:
        yield path
        return
    count = max(1, round(length / _MARK))
    steps = 2 * count if style == "zigzag" else count
    ends = np.interp(np.linspace(0, 1, steps + 1), np.linspace(0, 1, len(path)), path)
    middles, along = (ends[1:] + ends[:-1]) / 2, np.exp(1j * np.angle(np.diff(ends)))
    if style == "zigzag":
        yield np.r_[path[0], middles + 0.35j * _MARK * along * (-1) ** np.arange(steps), path[-1]]
    else:
        yield from middles[:, None] + _MARK * along[:, None] * _OUTLINES[style]
