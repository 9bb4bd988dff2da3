"""Draws the loss curve."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from causalarc.files import atomic_write


def draw_curve(path: Path, losses: Sequence[Mapping[str, Any]]) -> None:
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    steps, values = [row["step"] for row in losses], [row["loss"] for row in losses]
    window = len(losses) // 25
    style: dict[str, Any] = {"alpha": 0.25, "linewidth": 0.7} if window > 1 else {"marker": "."}
    axes.plot(steps, values, color="#2a6fb0", label="training", **style)
    if window > 1:
        means = np.convolve(values, np.ones(window) / window, "valid")
        axes.plot(steps[window - 1 :], means, color="#2a6fb0", label=f"mean of the last {window} steps")
    if tested := [(row["step"], row["held_out_loss"]) for row in losses if "held_out_loss" in row]:
        axes.plot(*zip(*tested, strict=True), "o-", color="#b86a00", label="held out")
    axes.set(xlabel="step", ylabel="loss per token", yscale="log" if min(values) > 0 else "linear")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    with atomic_write(path, overwrite=True) as file:
        figure.savefig(file, format="svg", metadata={"Date": None})
