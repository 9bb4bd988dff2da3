"""Tests for scores that come in clusters. They take clusters to be independent, and assume nothing within one."""

from collections.abc import Mapping
from math import ceil

import numpy as np
from scipy.fft import irfft, next_fast_len

from causalarc.evaluators.statistics import Clusters, Scores, numbered
from causalarc.grids.checks import Array

_SMALLEST_P = 1e-12  # below this, rounding errors would show
_MOST_WEIGHTS = 24


def _tails(weights: Array, chances: Array) -> Array:
    """For each k, the chance of a sum of k or more, where each whole weight counts with its own chance."""
    groups, counts = np.unique(np.column_stack([weights, chances]), axis=0, return_counts=True)
    size = next_fast_len(int(weights.sum()) + 1, real=True)
    angles = -2j * np.pi * np.arange(size // 2 + 1) / size
    transform = np.ones_like(angles)
    for (weight, chance), count in zip(groups, counts, strict=True):
        transform *= (1 - chance + chance * np.exp(weight * angles)) ** count
    tails: Array = irfft(transform, size)[::-1].cumsum()[::-1]
    return tails[: int(weights.sum()) + 1].clip(_SMALLEST_P, 1)


def p_above(right: Scores, chances: Scores, clusters: Clusters) -> float:
    """The p-value of so many right answers, if each problem is right with no more than its own chance.

    With one problem to a cluster it is exact. Otherwise the sum varies most when each cluster is right or wrong as
    a whole, in the sense that no convex function of it has a higher mean. So Markov's inequality on the best hinge
    of that sum bounds the p-value, however a cluster's answers hang together.
    """
    members, total = numbered(clusters), int(np.sum(right))
    sizes = np.bincount(members)
    tails = _tails(sizes, np.bincount(members, chances) / sizes)
    if total == 0 or sizes.max() == 1:
        return float(tails[total])
    hinges = tails[:0:-1].cumsum()[::-1]  # at t, the mean of max(0, sum - t)
    return min(1.0, float((hinges[:total] / (total - np.arange(total))).min()))


def p_gain(differences: Scores, clusters: Clusters) -> float:
    """The one-sided p-value of paired differences, if each cluster's sum might as well have had the other sign.

    With one pair to a cluster, this is McNemar's exact test.
    """
    sums = np.bincount(numbered(clusters), differences).round(9)
    if not len(sums := sums[sums != 0]):
        return 1.0
    # The test is exact with any weights that do not look at the signs, so large or broken sums are put on a scale.
    sizes = np.abs(sums)
    if sizes.max() > _MOST_WEIGHTS or (sizes % 1).any():
        sizes = np.ceil((_MOST_WEIGHTS * sizes / sizes.max()).round(6))
    weights = sizes.astype(int) // np.gcd.reduce(sizes.astype(int))
    return float(_tails(weights, np.full(len(weights), 0.5))[weights[sums > 0].sum()])


def p_difference(differences: Array, clusters: Clusters) -> float:
    """Two-sided."""
    return min(1.0, 2 * min(p_gain(differences, clusters), p_gain(-differences, clusters)))


def holm(values: Mapping[str, float]) -> dict[str, float]:
    """P-values corrected so that the chance of even one false finding among them is at most the level."""
    corrected, highest = {}, 0.0
    for place, name in enumerate(sorted(values, key=values.__getitem__)):
        corrected[name] = highest = min(1.0, max(highest, (len(values) - place) * values[name]))
    return corrected


def p_in_words(p: float) -> str:
    """Rounded up, so that it never claims more than was found."""
    digits = 3 if p < 0.1 else 2
    return "p < 0.001" if p < 0.001 else f"p = {ceil(round(p * 10**digits, 6)) / 10**digits:.{digits}f}"
