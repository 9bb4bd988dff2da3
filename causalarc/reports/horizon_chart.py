"""The horizon chart: accuracy against level with its fit, and under it each horizon with its interval."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from textwrap import fill, shorten
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from causalarc.evaluators.horizon.summary import curve_of
from causalarc.reports import captions
from causalarc.reports.canvas import render_figure
from causalarc.reports.captions import column_title
from causalarc.reports.horizon_series import LIMITED, LevelCell, Series, columns_of
from causalarc.reports.style import FAINT, INK, RULE, RUNG_COLORS, line_style

_HALFWAY: dict[str, Any] = {"linestyle": (0, (4, 3)), "linewidth": 0.8}
_GUESSING: dict[str, Any] = {"color": RULE, "alpha": 0.8, "linewidth": 0}
_ALIKE = 0.05  # floors that differ by less are drawn as one
_MOST_ACROSS, _LETTERS_AN_INCH, _CURVES_HEIGHT = 3, 17, 1.9


def horizon_chart(series: Sequence[Series], suffix: str = ".svg", narrow: bool = False) -> bytes:
    """One panel for each rung, or setting that has none. `narrow` stacks the panels."""
    columns = columns_of(series)
    across = 1 if narrow else min(len(columns), _MOST_ACROSS)
    down, width = -(-len(columns) // across), 3.9 if narrow else max(5.2, 1.3 + 2.7 * across)
    names = [fill(one.label[:90], 16 if narrow else 24, max_lines=4) for one in series]
    strip = len(series) * max(0.21, *(0.06 + 0.135 * len(name.splitlines()) for name in names)) + 0.08
    caption = _caption(series, int(width * _LETTERS_AN_INCH))
    key_columns = 4 if width > 8 else 2 if width > 5 else 1
    height = down * (_CURVES_HEIGHT + strip + 0.75) + 0.15 + 0.7 / key_columns + 0.125 * len(caption.splitlines())
    figure = Figure((width, height), layout="constrained")
    panels = figure.subplots(2 * down, across, squeeze=False, height_ratios=[_CURVES_HEIGHT, strip] * down)
    levels = [one["level"] for own in series for entry in own.entries.values() for one in entry["levels"]]
    margin = 0.05 * (max(levels) - min(levels))
    for number in range(down * across):
        row, place = divmod(number, across)
        curves, horizons = panels[2 * row : 2 * row + 2, place]
        if number >= len(columns):
            curves.remove()
            horizons.remove()
            continue
        for axes in (curves, horizons):
            _frame(axes, min(levels) - margin, max(levels) + margin, 8 if narrow else 14)
        _panel(curves, horizons, columns[number], [one.entries.get(columns[number]) for one in series])
        horizons.set_yticks(range(len(series)), names if place == 0 else [], parse_math=False, fontsize=8.5)
        for order, label in enumerate(horizons.get_yticklabels()):
            label.set_color(line_style(order)["color"])
        curves.tick_params(labelleft=place == 0, labelbottom=False)
        horizons.set_title("horizon" * (place == 0), x=0, y=0.97, pad=0, ha="right", color=INK, fontsize=9)
        curves.set_ylabel("accuracy" * (place == 0), color=INK, fontsize=9)
    figure.legend(handles=_key(), loc="outside upper center", ncols=key_columns, frameon=False, fontsize=8)
    figure.supxlabel(caption, fontsize=7.5, color=FAINT, parse_math=False)
    return render_figure(figure, suffix, 200)


def _caption(series: Sequence[Series], letters: int) -> str:
    runs = [one.run for one in series]
    sources = shorten("; ".join(dict.fromkeys(captions.data(run) for run in runs)), 400)
    lines = [LIMITED * any(one.is_limited for one in series), *captions.marks(runs).values(), sources]
    return "\n".join(fill(line, letters) for line in lines if line)


def _key() -> list[Artist]:
    return [
        Line2D([], [], color=INK, marker="o", markersize=3.5, linewidth=1.3, label="accuracy, 95% interval and fit"),
        Patch(label="guessing", **_GUESSING),
        Line2D([], [], color=FAINT, label="halfway from guessing to 100%", **_HALFWAY),
        Line2D([], [], color=INK, alpha=0.35, linewidth=4, solid_capstyle="butt", label="the horizon's 95% interval"),
    ]


def _frame(axes: Axes, left: float, right: float, ticks: int) -> None:
    axes.set(xlim=(left, right), axisbelow=True)
    axes.xaxis.set_major_locator(MaxNLocator(ticks + 2, integer=True, steps=[1, 2, 5, 10]))
    axes.tick_params(length=0, labelcolor=FAINT, labelsize=8)
    axes.spines[:].set_visible(False)


def _panel(curves: Axes, horizons: Axes, column: str, entries: Sequence[Mapping[str, Any] | None]) -> None:
    title = column_title(column)
    curves.set_title(
        title, loc="left", color=RUNG_COLORS.get(column[-2:], INK), weight="bold", fontsize=10.5, parse_math=False
    )
    curves.set_yticks([0, 0.25, 0.5, 0.75, 1], ["0", "25", "50", "75", "100%"])
    curves.set_ylim(-0.04, 1.04)
    curves.axhline(0, color=FAINT, linewidth=0.6, zorder=1)
    horizons.grid(axis="x", color=RULE, linewidth=0.5)
    horizons.set_ylim(len(entries) - 0.4, -0.6)
    horizons.set_xlabel("level", color=INK, fontsize=9)
    asked = {order: entry for order, entry in enumerate(entries) if entry}
    _guessing(curves, asked)
    spread = 0.02 * float(np.ptp(curves.get_xlim()))  # so that the runs' points do not hide each other
    for order, entry in asked.items():
        _curve(curves, entry, line_style(order), spread * (order - (len(entries) - 1) / 2) / max(1, len(entries) / 2))
        _horizon(horizons, entry, order)


def _guessing(axes: Axes, entries: Mapping[int, Mapping[str, Any]]) -> None:
    """Once, if the runs have the same floors. Else the lowest is shaded, and each run has its own halfway line."""
    floors = defaultdict(list)
    for one in (one for entry in entries.values() for one in entry["levels"]):
        floors[one["level"]].append(one["floor"])
    levels, alike = sorted(floors), all(np.ptp(own) < _ALIKE for own in floors.values())
    common = np.array([(fmean if alike else min)(floors[level]) for level in levels])
    axes.fill_between(levels, common, zorder=0.6, **_GUESSING)
    if alike:
        axes.plot(levels, (1 + common) / 2, color=FAINT, **_HALFWAY)
        return
    for order, entry in entries.items():
        own = np.array([(one["level"], (1 + one["floor"]) / 2) for one in entry["levels"]])
        axes.plot(*own.T, color=line_style(order)["color"], **_HALFWAY)


def _curve(axes: Axes, entry: Mapping[str, Any], style: Mapping[str, Any], shift: float) -> None:
    answered = [one for one in entry["levels"] if one["n"]]
    places, color = [one["level"] + shift for one in answered], style["color"]
    lows, highs = ([one["interval"][side] for one in answered] for side in (0, 1))
    axes.vlines(places, lows, highs, color=color, alpha=0.22, linewidth=0.7)
    most = max((one["n"] for one in answered), default=1)
    areas = [2 + 11 * one["n"] / most for one in answered]  # an adaptive run asks some levels only once
    axes.scatter(places, [one["accuracy"] for one in answered], areas, linewidth=0, zorder=3, **style)
    if curve := curve_of(entry["levels"]):
        levels = np.linspace(curve.lowest, curve.highest, 300)
        axes.plot(levels, curve.accuracy(levels), color=color, linewidth=1.4)


def _horizon(axes: Axes, entry: Mapping[str, Any], order: int) -> None:
    """An arrow stands for what lies past the levels."""
    style, (left, right) = line_style(order), axes.get_xlim()
    text = LevelCell.of(entry).text + f" ({entry['cut_off']} cut off)" * bool(entry["cut_off"])
    low, high = entry["interval"] or (left, left)
    if entry["level"] is not None:
        axes.plot([low, high], [order] * 2, color=style["color"], alpha=0.35, linewidth=4, solid_capstyle="butt")
        for side, end, arrow in (("below", low, 8), ("above", high, 9)):  # matplotlib's carets, with their base here
            if side in entry["open"]:
                axes.plot(end, order, color=style["color"], marker=arrow, markersize=7, clip_on=False)
        if not entry["bound"]:
            axes.plot(entry["level"], order, markersize=5, **style)
    after = right - high > min(low - left, len(text) * (right - left) / 28)
    place: dict[str, Any] = {"xy": (high if after else low, order), "ha": "left" if after else "right"}
    gap = 10 if entry["open"] else 5
    axes.annotate(
        text, xytext=(gap if after else -gap, 0), textcoords="offset points", va="center", fontsize=8.5, color=INK,
        in_layout=False, **place,
    )  # fmt: skip
