"""A drawing surface measured in points from the top left, saved as PNG or SVG."""

import warnings
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from causalarc.grids.checks import Grid
from causalarc.grids.colors import PALETTE, shade_of
from causalarc.reports.style import GRID_LINE, INK

_MARGIN = 14
_MOST_PIXELS = 40e6
_PALETTE = ListedColormap(PALETTE)
_NO_METADATA = {
    ".svg": {"Date": None, "Creator": None, "Type": None, "Format": None},
    ".png": {"Software": None},
    ".pdf": {"CreationDate": None, "Creator": None, "Producer": None},
}


class Canvas:
    def __init__(self) -> None:
        self.figure = Figure(facecolor="white")
        self.axes = self.figure.add_axes((0, 0, 1, 1))
        self.axes.set_axis_off()
        self.width = self.height = 0.0

    def reach(self, x: float, y: float) -> None:
        """Grow to hold this point."""
        self.width, self.height = max(self.width, x), max(self.height, y)

    def text(self, x: float, y: float, text: str, size: float = 9, **style: Any) -> None:
        style = {"color": INK, "va": "top", "ha": "left", **style}
        self.axes.text(x, y, text, fontsize=size, parse_math=False, **style)
        lines = text.split("\n")
        extent = text_width(max(lines, key=len), size) if style["ha"] == "left" else 0
        self.reach(x + extent, y + 1.25 * size * len(lines))

    def grid(self, x: float, y: float, grid: Grid, cell: float) -> None:
        xs, ys = x + cell * np.arange(len(grid[0]) + 1), y + cell * np.arange(len(grid) + 1)
        shades, top = [list(map(shade_of, row)) for row in grid], len(PALETTE) - 0.5
        self.axes.pcolormesh(xs, ys, shades, cmap=_PALETTE, vmin=-0.5, vmax=top, edgecolors=GRID_LINE, linewidth=0.3)
        self.reach(xs[-1], ys[-1])

    def render(self, suffix: str) -> bytes:
        width, height = self.width + 2 * _MARGIN, self.height + 2 * _MARGIN
        self.figure.set_size_inches(width / 72, height / 72)
        self.axes.set(xlim=(-_MARGIN, width - _MARGIN), ylim=(height - _MARGIN, -_MARGIN))
        dpi = 72 * min(2, (_MOST_PIXELS / (width * height)) ** 0.5, 60_000 / max(width, height))
        return render_figure(self.figure, suffix, dpi)


def text_width(text: str, size: float) -> float:
    """About how wide a line of the default font is."""
    return 0.56 * size * len(text)


def render_figure(figure: Figure, suffix: str, dpi: float = 144) -> bytes:
    """The same figure always gives the same bytes."""
    buffer = BytesIO()
    # Font type 42, since many publishers refuse the default, type 3.
    with rc_context({"svg.hashsalt": "causalarc", "pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(buffer, format=suffix[1:], dpi=dpi, metadata=_NO_METADATA.get(suffix))
    return buffer.getvalue()
