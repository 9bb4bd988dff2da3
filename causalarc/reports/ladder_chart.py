"""The ladder chart: accuracy per rung, against what can be scored without the rung and without any rule."""

from collections.abc import Mapping, Sequence
from textwrap import fill
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from causalarc.evaluators.runs import Run
from causalarc.reports import captions
from causalarc.reports.canvas import render_figure
from causalarc.reports.captions import column_title
from causalarc.reports.style import FAINT, INK, INTERVENED, RULE, RUNG_COLORS
from causalarc.reports.tables import cell_of, split_columns, unanswered_in

_LINES: dict[str, dict[str, Any]] = {
    "ceiling without the rung's evidence": {"color": INTERVENED, "linestyle": (0, (4, 2)), "linewidth": 1.5},
    "best shortcut": {"color": FAINT, "linestyle": (0, (1, 1.3)), "linewidth": 1.7},
}
_UNANSWERED: dict[str, Any] = {"facecolor": "none", "edgecolor": RULE, "hatch": "////", "linewidth": 0.7}
_LONGEST_LABEL = 75
_LETTERS_AN_INCH = 15  # in the caption


def ladder_chart(runs: Sequence[Run], suffix: str = ".svg", narrow: bool = False) -> bytes:
    """One panel for each rung, or setting that has none, and one bar in it for each run. `narrow` stacks the panels."""
    splits = [(run.summary["total"] or {}).get("split", {}) for run in runs]
    columns = split_columns(splits) or ["L3"]
    down, across = (len(columns), 1) if narrow else (1, len(columns))
    width = 3.9 if narrow else 2.2 + 2.8 * across
    sources = fill("; ".join(dict.fromkeys(captions.data(run)[:400] for run in runs)), int(width * _LETTERS_AN_INCH))
    names = [name if len(name) <= _LONGEST_LABEL else f"{name[:40]}…{name[-34:]}" for name in captions.labels(runs)]
    names = [fill(name, 22 if narrow else 38) for name in names]
    row = max(0.42, *(0.16 * len(name.splitlines()) for name in names))
    height = (1.35 if narrow else 0.8) + down * (0.55 + row * len(runs)) + 0.13 * sources.count("\n")
    figure = Figure((width, height), layout="constrained")
    panels = figure.subplots(down, across, sharey=True, squeeze=False).ravel()
    drawn: dict[str, None] = {}
    for axes, column in zip(panels, columns, strict=True):
        drawn |= _panel(axes, column, [split.get(column) for split in splits])
    for axes in panels[:down]:
        axes.set_yticks(range(len(runs)), names, parse_math=False, color=INK, fontsize=9)
    panels[0].set_ylim(len(runs) - 0.4, -0.6)
    handles: list[Artist] = [Line2D([], [], color=INK, linewidth=1.1, label="95% interval")]
    handles += [Line2D([], [], label=name, **style) for name, style in _LINES.items() if name in drawn]
    if any(scores["unanswered"] for split in splits for scores in split.values()):
        handles.append(Patch(label="never answered", **_UNANSWERED))
    if any(run.summary["uncertified"] for run in runs):
        handles.append(Line2D([], [], linestyle="", label="§ some prompts are not certified"))
    legend = figure.legend(
        handles=handles,
        loc="outside lower center",
        ncols=1 if narrow else min(len(handles), 2 * across),
        frameon=False,
        fontsize=8.5,
        title=sources,
    )
    legend.get_title().set(fontsize=7.5, color=FAINT, parse_math=False)
    return render_figure(figure, suffix, 200)


def _panel(axes: Axes, column: str, rows: Sequence[Mapping[str, Any] | None]) -> dict[str, None]:
    """Returns the names of the lines that it drew."""
    color = RUNG_COLORS.get(column[-2:], FAINT)
    for place, scores in enumerate(rows):
        cell = cell_of(scores)
        text = cell.text + "§" * ("§" in cell.remark) if cell else "not asked"
        axes.text(104, place, text, va="center", fontsize=9, color=INK if cell and cell.interval else FAINT)
        if scores and (unanswered := unanswered_in(scores)):
            share = 100 * (1 - scores["answered"] / scores["n"])
            axes.barh(place, share, 0.56, left=100 - share, **_UNANSWERED)
            axes.text(100, place + 0.3, unanswered, ha="right", va="top", fontsize=6.5, color=INK)
        if cell and cell.interval and cell.value is not None:
            axes.barh(place, 100 * cell.value, 0.56, color=color, alpha=0.55, linewidth=0)
            ends = [100 * end for end in cell.interval]
            axes.plot(ends, [place] * 2, color=INK, linewidth=1.1, marker="|", markersize=6, clip_on=False)
    levels = (
        [(scores or {}).get("ceiling") for scores in rows],
        [(scores or {}).get("best_shortcut", {}).get("accuracy") for scores in rows],
    )
    drawn: dict[str, None] = {}
    for (name, style), values in zip(_LINES.items(), levels, strict=True):
        # One line through all the bars where they share a level, so that its dashes are even.
        shared = len(set(values)) == 1
        for place, value in enumerate(values[:1] if shared else values):
            if value is not None:
                reach = [place - 0.5, place - 0.5 + (len(rows) if shared else 1)]
                axes.plot([100 * value] * 2, reach, clip_on=False, **style)
                drawn[name] = None
    title = column_title(column)
    axes.set_title(title, loc="left", color=color, weight="bold", fontsize=11, parse_math=False)
    axes.set(xlim=(-1, 131), axisbelow=True)
    axes.set_xticks([0, 25, 50, 75, 100], ["0", "25", "50", "75", "100%"], color=FAINT, fontsize=8.5)
    axes.grid(axis="x", color=RULE, linewidth=0.7)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return drawn
