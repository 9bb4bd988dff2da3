"""The flow diagram of a transition matrix: five nodes a side, and bands as wide as their counts."""

from collections.abc import Sequence
from itertools import accumulate, product
from textwrap import fill
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from causalarc.methods.attribution.steps import LABELS
from causalarc.reports.canvas import render_figure
from causalarc.reports.style import FAINT, INK

# Perception is warm and reasoning is cold. They are Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLORS = ("#009e73", "#d55e00", "#0072b2", "#e69f00", "#56b4e9")
_NAMES = ("correct", "1 perception (demo)", "2 reasoning (inductive)", "3 perception (test)", "4 reasoning (deductive)")
_GAP, _NODE = 0.09, 0.035  # as shares of all the bands' height, and of their length


class Flow(NamedTuple):
    matrix: Sequence[Sequence[int]]
    first: str
    second: str
    basis: str


class Band(NamedTuple):
    row: int
    left: float  # its top edge at either end
    right: float
    width: float


def bands_of(matrix: Sequence[Sequence[int]]) -> list[Band]:
    """In order at both ends, so that the bands of one node never cross."""
    counts = np.array(matrix, float) / max(1, int(np.sum(matrix)))
    lefts = _tops(counts.sum(1))[:, None] + counts.cumsum(1) - counts
    rights = _tops(counts.sum(0))[None, :] + counts.cumsum(0) - counts
    cells = product(range(len(LABELS)), repeat=2)
    return [Band(row, lefts[row, k], rights[row, k], counts[row, k]) for row, k in cells if counts[row, k]]


def _tops(heights: Any) -> Any:
    return np.array([0, *accumulate(heights[:-1] + _GAP)])


def flow_chart(flows: Sequence[Flow], suffix: str = ".svg") -> bytes:
    figure = Figure((7.8, 4.2 * len(flows)), facecolor="white")
    for place, flow in enumerate(flows, 1):
        _panel(figure.add_axes((0, 1 - place / len(flows), 1, 1 / len(flows))), flow)
    return render_figure(figure, suffix, 200)


def _panel(axes: Axes, flow: Flow) -> None:
    x = np.linspace(0, 1, 41)
    ease = x * x * (3 - 2 * x)
    for band in sorted(bands_of(flow.matrix), key=lambda band: -band.width):
        top = band.left + (band.right - band.left) * ease
        axes.fill_between(x, top, top + band.width, color=_COLORS[band.row], alpha=0.42, linewidth=0)
    style: dict[str, Any] = {"parse_math": False, "fontsize": 9.5, "va": "center"}
    for side, (name, counts) in enumerate(
        [(flow.first, np.sum(flow.matrix, 1)), (flow.second, np.sum(flow.matrix, 0))]
    ):
        heights, outward = counts / max(1, counts.sum()), 2 * side - 1
        edge, align = side + outward * _NODE, "left" if side else "right"
        for label, color, count, top, height in zip(_NAMES, _COLORS, counts, _tops(heights), heights, strict=True):
            axes.fill_between([side, edge], top, top + height, color=color, linewidth=0)
            ink = INK if count else FAINT
            axes.text(edge + outward * 0.02, top + height / 2, f"{label}: {count}", ha=align, color=ink, **style)
        heading = fill(name if len(name) <= 75 else f"{name[:40]}…{name[-34:]}", 40)
        axes.text(side + outward * 0.15, -0.14, heading, ha="center", color=INK, weight="bold", **style)
    axes.text(0.5, 1.1 + 4 * _GAP, flow.basis, ha="center", color=FAINT, **style)
    axes.set(xlim=(-0.85, 1.85), ylim=(1.17 + 4 * _GAP, -0.27))
    axes.set_axis_off()
