"""Fits accuracy against level, and says where it crosses halfway between guessing and always being right.

The crossing itself is a parameter, and each side of it is half a logistic curve with its own width and its own
plateau. So slips at easy levels, scores below the floor and lopsided curves bend a side, and do not move the crossing.
The posterior is summed over a grid. That needs no optimiser, and holds where a maximum does not exist: when every
answer is right up to one level, and wrong from the next.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from causalarc.grids.checks import Array

_STEP, _MARGIN, _USUAL_SPAN = 0.1, 4, 16  # in levels; all grow with a span that is wider than usual
# A side covers three quarters of the way to its plateau in one width. The two widths are likely to be alike.
_WIDTHS = np.array([0.05, 0.15, 0.3, 0.5, 0.8, 1.3, 2, 3.2, 5, 8])
_BOTH_WIDTHS = np.exp(-(np.log(_WIDTHS[:, None] / _WIDTHS) ** 2)) + 0.02
# Plateaus are in skill, which is 0 for guessing and 1 for always right. Each has its prior weight.
_TOPS = {0.999: 6, 0.97: 4, 0.92: 3, 0.86: 2, 0.79: 1, 0.71: 0.5, 0.62: 0.3}
# The first of these is never right, even by luck.
_BOTTOMS = {-np.inf: 5, 0.001: 6, 0.06: 2, 0.13: 1.5, 0.21: 1, 0.29: 0.5, 0.38: 0.3}
_MOST_WEIGHT = 200  # real levels stray from any smooth curve, so none counts as more problems than this
_CLIFF = 0.8  # where skill falls so far from one level to the next, nothing says where between them it does
_NEVER = 1e-3


class Tally(NamedTuple):
    """What a solver did at one level."""

    level: int
    accuracy: float
    n: float  # how many independent problems these are worth
    floor: float  # what guessing scores


class Curve:
    """`reach` widens the range in which the crossing is looked for, to levels that have not been asked yet."""

    def __init__(self, tallies: Sequence[Tally], reach: Sequence[int] = ()) -> None:
        self._levels, accuracy, n, self._floors = np.array(sorted(tallies), float).reshape(-1, 4).T
        self.lowest, self.highest = min([*self._levels, *reach]), max([*self._levels, *reach])
        self._unit = max(1.0, (self.highest - self.lowest) / _USUAL_SPAN)
        ends = self.lowest - _MARGIN * self._unit, self.highest + _MARGIN * self._unit
        self._edges = np.linspace(*ends, round((ends[1] - ends[0]) / (_STEP * self._unit)) + 1)
        self._skills, n = (accuracy - self._floors) / (1 - self._floors), n / (1 + n / _MOST_WEIGHT)
        self._right, self._wrong = n * accuracy, n * (1 - accuracy)
        easy, hard, scale = self._sides((self._edges[1:] + self._edges[:-1]) / 2)
        density = np.einsum("ca,ab,cb->c", easy.sum(2), _BOTH_WIDTHS, hard.sum(2)) * np.exp(scale - scale.max())
        self._below = np.append(0, density.cumsum() / density.sum())

    def quantiles(self, shares: Sequence[float] | Array) -> Array:
        """Of the crossing. One that lies outside the levels says only on which side it does."""
        return np.asarray(np.interp(shares, self._below, self._edges))

    def horizon(self) -> dict[str, Any]:
        """Nothing is extrapolated: a value past the levels stops at the last one, and `bound` or `open` says so."""
        low, middle, high = self.quantiles([0.025, 0.5, 0.975])
        after = int(self._levels.searchsorted(middle))
        if 0 < after < len(self._levels) and self._skills[after - 1] - self._skills[after] >= _CLIFF:
            low, high = min(low, self._levels[after - 1]), max(high, self._levels[after])
        shown = np.clip([low, middle, high], self.lowest, self.highest).round(3).tolist()
        return {
            "level": shown[1],
            "interval": shown[::2],
            "bound": "above" if middle > self.highest else "below" if middle < self.lowest else None,
            "open": ["below"] * bool(low < self.lowest) + ["above"] * bool(high > self.highest),
        }

    def halfway(self, levels: Array) -> Array:
        """The accuracy that counts as half. Between two levels, the floor is a line from one's to the other's."""
        return np.asarray((1 + np.interp(levels, self._levels, self._floors)) / 2)

    def accuracy(self, levels: Array) -> Array:
        """The mean of the curves that cross at the estimate."""
        crossing = self.quantiles([0.5])
        [easy], [hard], _ = self._sides(crossing)
        floors, found = 2 * self.halfway(levels) - 1, []
        for plateaus, own, other in ((_TOPS, easy, hard), (_BOTTOMS, hard, easy)):
            weights = own * (_BOTH_WIDTHS @ other.sum(1))[:, None]
            chances = self._chances(np.abs(levels - crossing), floors, plateaus)
            found.append(np.einsum("lwp,wp->l", chances, weights / weights.sum()))
        return np.asarray(np.where(levels < crossing, *found))

    def _sides(self, crossings: Array) -> tuple[Array, Array, Array]:
        """For each crossing, width and plateau, the weight of each side; and the log of what was divided out."""
        sides, scale = [], np.zeros(len(crossings))
        for plateaus, sign in ((_TOPS, 1), (_BOTTOMS, -1)):
            logs = np.zeros((len(crossings), len(_WIDTHS), len(plateaus))) + np.log(list(plateaus.values()))
            for level, right, wrong, floor in zip(self._levels, self._right, self._wrong, self._floors, strict=True):
                own = (crossings > level) == (sign > 0)
                chances = self._chances(np.abs(crossings[own] - level), np.array([floor]), plateaus)
                logs[own] += right * np.log(chances) + wrong * np.log1p(-chances)
            most = logs.max((1, 2))
            sides.append(np.exp(logs - most[:, None, None]))
            scale += most
        return sides[0], sides[1], scale

    def _chances(self, distances: Array, floors: Array, plateaus: dict[float, float]) -> Array:
        """Of a right answer, for each distance from the crossing, width and plateau."""
        floors = floors[:, None, None]
        half, far = (1 + floors) / 2, np.maximum(floors + (1 - floors) * np.array(list(plateaus)), _NEVER)
        return np.asarray(half + (far - half) * np.tanh(distances[:, None] / (self._unit * _WIDTHS))[..., None])
