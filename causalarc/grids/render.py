"""A grid as a model is shown it: as text, or as an image."""

from functools import lru_cache
from io import BytesIO

import numpy as np
import orjson
from PIL import Image, ImageColor, ImageDraw, ImageFont

from causalarc.errors import InputError
from causalarc.grids.checks import Grid
from causalarc.grids.colors import COLORS, HEX

CELL, LINE = 32, 2  # pixels
USUAL_SIDE, LONGEST_SIDE = 2048, 4096  # cells shrink to keep within the first; past the second there is no picture
_SMALLEST_CELL, _DIGIT = 6, 6  # pixels across
_LINES, _PAPER = len(COLORS), len(COLORS) + 1
_PALETTE = [part for color in (*HEX[:_LINES], "#555555", "#FFFFFF") for part in ImageColor.getrgb(color)]


def as_json(grid: Grid) -> str:
    """JSON with one row to a line, so that columns line up for the reader."""
    return orjson.dumps(grid).decode().replace("],[", "],\n [")


def as_digits(grid: Grid) -> str:
    """One row to a line, with spaces between the cells."""
    return "\n".join(" ".join(map(str, row)) for row in grid)


def uncolored(grid: Grid) -> set[int]:
    """The values that have no colour. Some published tasks hold them."""
    return set().union(*grid).difference(COLORS)


def grid_png(grid: Grid) -> bytes:
    """Cells of one size, with lines between and around them so that they can be counted.

    A cell that has no colour is white, with its number written in it.
    """
    return _drawn(tuple(map(tuple, grid)))


@lru_cache(maxsize=256)  # the questions of a task show the same demos
def _drawn(rows: tuple[tuple[int, ...], ...]) -> bytes:
    cells = np.array([[value if value in COLORS else _PAPER for value in row] for row in rows], np.uint8)
    numbers = {(y, x): str(rows[y][x]) for y, x in np.argwhere(cells == _PAPER).tolist()}
    room = _DIGIT * max(map(len, numbers.values()), default=0) + LINE + 2
    cell = max(_SMALLEST_CELL, room, min(CELL, (USUAL_SIDE - LINE) // max(cells.shape)))
    if cell * max(cells.shape) + LINE > LONGEST_SIDE:
        size = "x".join(map(str, cells.shape))
        raise InputError(f"a grid of {size} is too large for a picture, which may be {LONGEST_SIDE} pixels a side")
    pixels = np.pad(cells.repeat(cell, 0).repeat(cell, 1), (0, LINE))
    across, down = (np.arange(side) % cell < LINE for side in pixels.shape)
    pixels[across, :] = pixels[:, down] = _LINES
    image, file = Image.fromarray(pixels), BytesIO()
    image.putpalette(_PALETTE)
    for (y, x), text in numbers.items():
        mask = _lettering(text, cell - LINE)
        left, top = x * cell + (cell + LINE - mask.width) // 2, y * cell + (cell + LINE - mask.height) // 2
        image.paste(0, (left, top), mask)
    image.save(file, "PNG")
    return file.getvalue()


def _lettering(text: str, room: int) -> Image.Image:
    """In Pillow's bitmap font, which is the same on every machine, at the largest whole scale that fits."""
    mask = Image.new("1", (_DIGIT * len(text), 2 * _DIGIT))
    ImageDraw.Draw(mask).text((0, 0), text, 1, ImageFont.load_default_imagefont())
    mask = mask.crop(mask.getbbox())
    scale = max(1, (room - 2) // max(mask.size))
    return mask.resize((mask.width * scale, mask.height * scale), Image.Resampling.NEAREST)
