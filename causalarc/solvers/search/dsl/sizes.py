"""Predicts the size of the asked output from the sizes of the values that programs give."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from causalarc.grids.checks import MAX_SIDE, Array

Size = tuple[int, int]

_SCALES = [(factor, 1) for factor in range(1, 6)] + [(1, 2), (1, 3)]
_FORMULAS = np.array([(*scale, offset) for scale, offset in product(_SCALES, range(-3, 4))])
_PENALTIES = _FORMULAS[:, 0] * _FORMULAS[:, 1] * (np.abs(_FORMULAS[:, 2]) + 1)
_CONSTANT_PENALTY, _MIXED_PENALTY = 1.5, 3
_MOST_SOURCES = 1500


def predict_sizes(sources: Array, outputs: Sequence[Array]) -> list[tuple[Size, float]]:
    """Sizes with their penalties, likeliest first. `sources` is programs x grids x 2, simplest first.

    Each side is a constant, or a multiple of one side of a source plus a little. It must be right in every demo.
    """
    flat = np.ascontiguousarray(sources.reshape(len(sources), -1))
    firsts = np.sort(np.unique(flat.view(f"V{flat.shape[1] * flat.itemsize}"), return_index=True)[1])
    sources = sources[firsts[:_MOST_SOURCES]].astype(np.int64)
    wanted = np.array([grid.shape for grid in outputs])
    heights, widths = (_side_options(sources, wanted[:, axis], axis) for axis in range(2))
    best: dict[Size, float] = {}
    for (height, source, penalty), (width, other, other_penalty) in product(heights, widths):
        rank = (max(source, other, 0) + 1) * (1 if source == other else _MIXED_PENALTY)
        best[height, width] = min(best.get((height, width), np.inf), rank * penalty * other_penalty)
    return sorted(best.items(), key=lambda entry: entry[1])


def _side_options(sources: Array, wanted: Array, axis: int) -> list[tuple[int, int, float]]:
    """The asked side, the source (-1 for a constant) and the penalty of the best formulas that fit."""
    options = [(int(wanted[0]), -1, _CONSTANT_PENALTY)] if (wanted == wanted[0]).all() else []
    factor, divisor, offset = _FORMULAS.T
    for side, penalty in ((axis, 1), (1 - axis, 1.5)):
        first_fits = sources[:, 0, side, None] * factor // divisor + offset == wanted[0]
        source, formula = np.nonzero(first_fits)
        sides = sources[source, :, side].T * factor[formula] // divisor[formula] + offset[formula]
        fits = (sides[:-1] == wanted[:, None]).all(0) & (sides[-1] > 0) & (sides[-1] <= MAX_SIDE)
        penalties = penalty * _PENALTIES[formula[fits]]
        options += zip(sides[-1, fits].tolist(), source[fits].tolist(), penalties.tolist(), strict=True)
    return sorted(options, key=lambda option: (max(option[1], 0) + 1) * option[2])[:40]
