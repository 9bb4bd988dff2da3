"""95% intervals for scores that come in clusters, such as questions on one task or one rule.

The clusters set an effective sample size, which goes into an interval that behaves well near 0 and 1: Wilson's for
an accuracy, and Bonett and Price's for a paired difference. With one score to a cluster, they are those exactly.
"""

from collections.abc import Hashable, Sequence
from math import comb, sqrt
from typing import TypeAlias

import numpy as np
from scipy.special import stdtrit

from causalarc.grids.checks import Array

Scores: TypeAlias = Sequence[float] | Array
Clusters: TypeAlias = Sequence[Hashable] | Array

Z = 1.959963984540054


def numbered(labels: Clusters) -> Array:
    """Equal labels get equal numbers, from 0 up without gaps."""
    if isinstance(labels, np.ndarray):
        return np.unique(labels, return_inverse=True)[1]
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels], int)


def effective_size(values: Scores, clusters: Clusters) -> float:
    """How many independent scores would tell as much about the mean as these do.

    It is at most their number, and at least what it would be if all scores in a cluster were one (Kish's formula).
    That floor also serves when all scores are equal, and so say nothing of how far they move together.
    """
    members = numbered(clusters)
    scores, sizes = np.asarray(values, float), np.bincount(members)
    n, floor = len(scores), float(len(scores) ** 2 / (sizes**2).sum())
    if len(sizes) in (1, n) or np.ptp(scores) == 0:
        return floor
    # The jackknife, since the usual sandwich is too small when clusters are few or uneven.
    without_each = (scores.sum() - np.bincount(members, scores)) / (n - sizes)
    influence = (without_each - scores.mean()) ** 2
    size, freedom = float(n), floor - 1
    if influence.sum() > 1e-20:  # else the clusters' means are equal, but for rounding
        size = min(size, scores.var() / (influence.sum() * (len(sizes) - 1) / len(sizes)))
        # The variance is itself an estimate, and a poor one if a few clusters hold all the successes.
        freedom = min(freedom, influence.sum() ** 2 / (influence**2).sum())
    return max(floor, float(size * (Z / stdtrit(max(1.0, freedom), 0.975)) ** 2))


def share_interval(values: Scores, clusters: Clusters) -> tuple[float, float]:
    """For the mean of scores from 0 to 1."""
    share, n = float(np.sum(values)) / len(values), effective_size(values, clusters)
    centre, half = share + Z**2 / (2 * n), Z * sqrt(max(0.0, share * (1 - share)) / n + Z**2 / (4 * n**2))
    low, high = (centre - half) / (1 + Z**2 / n), (centre + half) / (1 + Z**2 / n)
    return 0.0 if share == 0 else low, 1.0 if share == 1 else high


def difference_interval(differences: Scores, clusters: Clusters) -> tuple[float, float]:
    """For the mean of paired differences from -1 to 1."""
    n, each = effective_size(differences, clusters), np.asarray(differences, float)
    gained, lost = ((n * np.maximum(sign * each, 0).mean() + 1) / (n + 2) for sign in (1, -1))
    half = Z * sqrt((gained + lost - (gained - lost) ** 2) / (n + 2))
    return max(-1.0, float(gained - lost - half)), min(1.0, float(gained - lost + half))


def pass_at(k: int, right: int, samples: int) -> float:
    """The chance that k of the samples, drawn without replacement, hold a right one."""
    return 1 - comb(samples - right, k) / comb(samples, k)
