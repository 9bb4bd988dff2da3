"""A grid as an image for a model."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageColor

from causalarc.grids.checks import Grid
from causalarc.grids.colors import HEX

CELL, LINE = 24, 2  # pixels
_PALETTE = [part for color in (*HEX, "#555555") for part in ImageColor.getrgb(color)]


def grid_png(grid: Grid) -> bytes:
    """Cells of one size, with lines between and around them so that they can be counted."""
    pixels = np.pad(np.array(grid, np.uint8).repeat(CELL, 0).repeat(CELL, 1), (0, LINE))
    rows, columns = (np.arange(side) % CELL < LINE for side in pixels.shape)
    pixels[rows, :] = pixels[:, columns] = len(HEX)
    image, file = Image.fromarray(pixels), BytesIO()
    image.putpalette(_PALETTE)
    image.save(file, "PNG")
    return file.getvalue()
