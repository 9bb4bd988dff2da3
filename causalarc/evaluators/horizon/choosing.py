"""Chooses the levels to ask next. The choice depends on the results so far, and on nothing else."""

from collections.abc import Sequence

import numpy as np

from causalarc.evaluators.horizon.curve import Curve, Tally

_ROUNDS, _SMALLEST_ROUND = 10, 3  # few rounds keep many workers busy, and more would gain little
_GOLDEN = (5**0.5 - 1) / 2


def shares_of(problems: int, tracks: int) -> list[int]:
    """As even as they can be."""
    return [(problems + tracks - 1 - track) // tracks for track in range(tracks)]


def next_levels(curves: Sequence[Sequence[Tally]], levels: Sequence[int], asked: int, share: int) -> list[int]:
    """The next round of a search that has asked so many of its `share` of problems. It is empty at the end.

    The round is spread over the levels as the crossing's posterior is. One that falls between two levels goes to each
    in proportion, since the nearer alone would not show how steep the curve is. Where one task informs several curves,
    it is spread over all their crossings.
    """
    count = min(share - asked, max(_SMALLEST_ROUND, -(-share // _ROUNDS)))
    if count <= 0:
        return []
    turns = np.arange(count)
    crossings = np.sort([Curve(tallies, levels).quantiles((turns + 0.5) / count) for tallies in curves], axis=None)
    places = np.interp(crossings[len(curves) // 2 :: len(curves)], levels, range(len(levels)))
    return [levels[int(place)] for place in places + (asked + turns + 1) * _GOLDEN % 1]
