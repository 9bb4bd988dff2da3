"""The lab's chart: how much of the rule is still unknown after each experiment."""

from collections.abc import Mapping, Sequence
from textwrap import fill, shorten
from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from causalarc.evaluators.runs import Run
from causalarc.reports import captions
from causalarc.reports.canvas import render_figure
from causalarc.reports.style import FAINT, INK, RULE, line_style

_MEANING = (
    "The mean over episodes of log2 of the number of rules that fit so far, or an upper bound on it. At 0 one rule is "
    "left. An episode that has stopped stays where it was."
)
_IDEAL = (0, (4, 3))


def lab_chart(runs: Sequence[Run], labs: Mapping[str, Any], suffix: str = ".svg", narrow: bool = False) -> bytes:
    """Each run beside the ideal experimenter in the same labs. Runs that share those share one dashed line."""
    labs = {label: lab for label, lab in labs.items() if lab["unknown"]}
    ideals = {tuple(lab["ideal_unknown"] or ()) for lab in labs.values()} - {()}
    width, letters = (3.9, 62) if narrow else (8.0, 130)
    sources = shorten("; ".join(dict.fromkeys(map(captions.data, runs))), 400)
    lines = [_MEANING, *captions.marks(runs).values(), sources]
    caption = "\n".join(fill(line, letters) for line in lines)
    key = 0.2 * (len(labs) + 1)
    height = (2.9 + key if narrow else max(3.2, key)) + 0.125 * len(caption.splitlines())
    figure = Figure((width, height), layout="constrained")
    axes, handles = figure.subplots(), []
    for order, (label, lab) in enumerate(labs.items()):
        style = line_style(order)
        handles += axes.plot(
            lab["unknown"], label=label[:50].replace("$", r"\$"), markersize=3.5, linewidth=1.4, clip_on=False, **style
        )
    for curve in sorted(ideals):
        axes.plot(curve, color=INK, linestyle=_IDEAL, linewidth=1, zorder=3, clip_on=False)
    if ideals:
        handles.append(Line2D([], [], color=INK, linestyle=_IDEAL, linewidth=1, label="ideal, in the same labs"))
    axes.set_ylim(0, max(1, axes.get_ylim()[1]))
    axes.set_xlim(0, max(1, axes.get_xlim()[1]))
    axes.set_axisbelow(True)
    axes.grid(axis="y", color=RULE, linewidth=0.5)
    axes.xaxis.set_major_locator(MaxNLocator(12, integer=True))
    axes.tick_params(length=0, labelcolor=FAINT, labelsize=8)
    axes.spines[:].set_visible(False)
    axes.set_xlabel("experiments made", color=INK, fontsize=9)
    axes.set_ylabel("bits of the rule still unknown", color=INK, fontsize=9)
    if narrow:
        figure.legend(handles=handles, loc="outside upper center", frameon=False, fontsize=8)
    else:
        axes.legend(handles=handles, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=8)
    figure.supxlabel(caption, fontsize=7.5, color=FAINT, parse_math=False)
    return render_figure(figure, suffix, 200)
