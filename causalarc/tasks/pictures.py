"""The pictures of a label task: the dataset's own, or else drawn from ACRE's scenes and Bongard-LOGO's actions."""

from cmath import rect
from collections.abc import Iterator, Sequence
from functools import cache
from io import BytesIO
from math import pi

import numpy as np
from PIL import Image, ImageDraw

from causalarc.grids.checks import Array
from causalarc.problems.pictures import PromptImage
from causalarc.problems.strokes import paths_of, stroke_of
from causalarc.problems.subjects import COLORS, Scene, Subject, Thing
from causalarc.scms.keyed import Pick, key_of
from causalarc.tasks.labelled import LabelQuestion, LabelTask


def pictures_of(task: LabelTask) -> list[PromptImage]:
    """Those of the demonstrations, then those of the questions."""
    pictures = []
    for place, item in task.items():
        subject = item.subject(shown=not isinstance(item, LabelQuestion))
        png = item.image.png() if item.image else _drawn(subject, Pick(key_of(task.id, place)))
        pictures.append(PromptImage(png, task.kind, subject))
    return pictures


def _drawn(subject: Subject, pick: Pick) -> bytes:
    image = draw_scene(subject, pick) if isinstance(subject, Scene) else draw_shapes(subject.shapes or (), pick)
    file = BytesIO()
    image.save(file, "PNG", compress_level=3)
    return file.getvalue()


WIDTH, HEIGHT = 480, 360
_SIDE, _FINE = 100, 3  # a solid's square in pixels, and how many times finer it is shaded
_FLOOR = (205, 205, 205)
_BOARD = {"on": ((255, 190, 225), (255, 90, 180)), "off": ((160, 140, 150), (105, 88, 98))}  # its top and its rim
_LAMP = np.array([-0.45, 0.6, 0.66])
_TILT = 0.42  # the sine of the angle at which the camera looks down


def draw_scene(scene: Scene, pick: Pick) -> Image.Image:
    """No object hides another."""
    image = Image.new("RGB", (WIDTH, HEIGHT), _FLOOR)
    if scene.light:
        top, rim = _BOARD[scene.light]
        ImageDraw.Draw(image).rounded_rectangle((8, 8, WIDTH - 9, HEIGHT - 9), 18, top, rim, 8)
    columns, rows = (3, 2) if len(scene.things) <= 6 else (4, 3)
    across, down = (WIDTH - 40) // columns, (HEIGHT - 40) // rows
    for thing, place in zip(scene.things, pick.several(range(columns * rows), len(scene.things)), strict=True):
        x = 20 + place % columns * across + pick.between(0, across - _SIDE)
        y = 20 + place // columns * down + pick.between(0, down - _SIDE)
        image.paste(_solid(thing), (x, y), _solid(thing))
    return image


@cache
def _solid(thing: Thing) -> Image.Image:
    steps = np.linspace(-1, 1, _SIDE * _FINE)
    x, y = np.meshgrid(steps, -steps)
    inside, normals = {"cube": _cube, "cylinder": _cylinder, "sphere": _sphere}[thing.shape](x, y)
    lit = np.clip(normals @ _LAMP, 0, 1)[..., None]
    color = np.array(COLORS[thing.color], float)
    shaded = color * (0.68 + 0.36 * lit)
    if thing.material == "metal":
        # Bands of light and dark. A flat face would mirror one tone, so they also move with the place on it.
        sweep = 0.8 * normals[..., 0] - 0.7 * normals[..., 1] + 0.9 * x - 0.5 * y
        if thing.shape == "sphere":
            sweep = 0.95 * np.arccos(np.clip(normals @ _LAMP, -1, 1)) ** 1.4 - 0.7
        elif thing.shape == "cylinder":
            sweep = np.where(normals[..., 1] > 0.5, sweep, 1.5 * normals[..., 0])
        shaded = color * (0.8 + 0.32 * np.cos(4.2 * (sweep + 0.7)))[..., None]
        glint = np.exp(-(((sweep + 0.7) / 0.13) ** 2)) + 0.55 * np.exp(-(((sweep - 0.85) / 0.08) ** 2))
        shaded += (255 - shaded) * np.clip(glint, 0, 1)[..., None]
    # A dark line wherever the surface ends or bends sharply.
    surface = np.dstack([normals * inside[..., None], inside])
    edge = sum(np.abs(surface - np.roll(surface, 2, axis)).sum(2) for axis in (0, 1)) > 0.6
    shaded[edge] = color * 0.35
    pixels = np.dstack([shaded.clip(0, 255), 255 * (inside | edge)]).astype(np.uint8)
    return Image.fromarray(pixels).reduce(_FINE)


def _sphere(x: Array, y: Array) -> tuple[Array, Array]:
    x, y = x / 0.8, y / 0.8
    return x**2 + y**2 <= 1, np.dstack([x, y, np.sqrt(np.clip(1 - x**2 - y**2, 0, 1))])


def _cylinder(x: Array, y: Array) -> tuple[Array, Array]:
    radius, half = 0.62, 0.6
    x = x / radius
    depth = np.sqrt(np.clip(1 - x**2, 0, 1))
    bulge = radius * _TILT * depth
    normals = np.dstack([x, -_TILT * depth, depth])
    normals[y >= half - bulge] = (0, 0.9, _TILT)
    return (np.abs(x) <= 1) & (np.abs(y) <= half + bulge), normals


def _cube(x: Array, y: Array) -> tuple[Array, Array]:
    half_width, half = 0.82, 0.52
    bulge = _TILT * (half_width - np.abs(x))
    normals = np.dstack([0.7 * np.sign(x), np.full_like(x, -0.3), np.full_like(x, 0.65)])
    normals[y >= half - bulge] = (0, 0.9, _TILT)
    return (np.abs(x) <= half_width) & (np.abs(y) <= half + bulge), normals


SIDE = 512
# In Bongard-LOGO's shapes a point is a complex number, with y upwards.
_FINE_STROKES = 2  # how many times finer it is drawn
_PENS = {"normal": 5, "zigzag": 3.5}  # widths in pixels, near those of the dataset's own images
_MARK_PEN = 2.5
_MARGIN = 14  # pixels around a shape's path, which leave room for the marks along it
_MARK = 14  # pixels from one mark, or one tooth of a zigzag, to the next
_OUTLINES = {
    "circle": 0.35 * np.exp(2j * pi * np.arange(13) / 12),
    "square": 0.31 * np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j, 1 + 1j]),
    "triangle": 0.8 * np.array([0.5, -0.4 + 0.5j, -0.4 - 0.5j, 0.5]),
}


def laid_out(shapes: Sequence[Sequence[str]], pick: Pick) -> list[list[Array]]:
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
    image = Image.new("L", (SIDE * _FINE_STROKES, SIDE * _FINE_STROKES), 255)
    pen = ImageDraw.Draw(image)
    for actions, paths in zip(shapes, laid_out(shapes, pick), strict=True):
        for action, path in zip(actions, paths, strict=True):
            style = stroke_of(action).style
            width = round(_PENS.get(style, _MARK_PEN) * _FINE_STROKES)
            for line in _styled(path, style):
                points = [(point.real * _FINE_STROKES, (SIDE - point.imag) * _FINE_STROKES) for point in line.tolist()]
                pen.line(points, 0, width)
                for point in points if style in _PENS else ():  # round joints
                    pen.circle(point, (width - 1) / 2, 0)
    return image.reduce(_FINE_STROKES)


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
