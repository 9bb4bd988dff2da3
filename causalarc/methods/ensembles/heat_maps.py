"""The overlap and gain matrices as pictures."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from causalarc.errors import printable
from causalarc.reports.canvas import render_figure, text_width
from causalarc.reports.style import FAINT, INK

_CELL, _LONGEST_LABEL = 0.62, 36  # inches; characters


def heat_map(matrices: Mapping[str, Any], kind: str, suffix: str) -> bytes:
    """`kind` is "overlap" or "gain". The diagonal says nothing, and is left blank."""
    names = [_short(printable(name)) for name in matrices["names"]]
    values = np.array(matrices[kind], dtype=float)
    np.fill_diagonal(values, np.nan)
    top = 1.0 if kind == "overlap" else max(1.0, float(np.nanmax(values)))
    side, margin = _CELL * len(names), max(text_width(name, 9) for name in names) / 72
    figure = Figure((max(4.2, side + margin + 1.2), side + 0.7 * margin + 1.0), layout="constrained")
    axes = figure.subplots()
    colors = colormaps["Blues" if kind == "overlap" else "Oranges"].with_extremes(bad="#f5f6f8")
    axes.pcolormesh(np.ma.masked_invalid(values), cmap=colors, vmin=0, vmax=top, edgecolors="white", linewidth=2)
    for (row, column), value in np.ndenumerate(values):
        if row != column:
            text = "n/a" if np.isnan(value) else f"{value:.2f}" if kind == "overlap" else f"+{value:.0f}"
            color = "white" if value > 0.6 * top else INK
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", fontsize=9.5, color=color)
    middles = np.arange(len(names)) + 0.5
    rows = [f"{name} ({count})" for name, count in zip(names, matrices["solved"], strict=True)]
    style: dict[str, Any] = {"parse_math": False, "color": INK, "fontsize": 9}
    axes.set_yticks(middles, rows, **style)
    axes.set_xticks(middles, names, rotation=35, ha="right", rotation_mode="anchor", **style)
    axes.set(aspect="equal", ylim=(len(names), 0))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    title = "Overlap" if kind == "overlap" else "Gain"
    axes.set_title(title, loc="left", color=INK, weight="bold", fontsize=11)
    axes.set_title(f"of {matrices['n']} {matrices['unit']}", loc="right", color=FAINT, fontsize=8)
    return render_figure(figure, suffix)


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_LABEL else f"{name[:17]}…{name[-18:]}"
