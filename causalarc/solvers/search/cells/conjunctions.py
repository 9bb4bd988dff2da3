"""The kernel that looks for a short conjunction of conditions which holds on many good cells and on no bad one."""

import numpy as np

from causalarc.grids.checks import Array
from causalarc.solvers.search.compiled import count_ones, kernel

LONGEST, _BEAM = 4, 6
# A rule's merit is the logarithm of the cells that it explains, less this much for each unit of its length.
PRICE = 0.45


@kernel("Tuple((f8, i8[::1]))(i8[:,::1], f8[::1], i8[::1], i8[::1], f8)")
def best_conjunction(conditions: Array, costs: Array, good: Array, bad: Array, to_beat: float) -> tuple[float, Array]:
    """A beam search. Gives the merit, which is `to_beat` if it found no better, and the conditions, padded with -1."""
    words = len(good)
    # A row of a beam has the conditions so far, and a row of its scores has their promise and their cost.
    beam, scores = np.full((_BEAM, LONGEST), -1, np.int64), np.zeros((_BEAM, 2), np.float64)
    best, merit, entries = np.full(LONGEST, -1, np.int64), to_beat, 1
    still_good, still_bad = np.zeros(words, np.int64), np.zeros(words, np.int64)
    all_good = all_bad = 0
    for word in range(words):
        all_good, all_bad = all_good + count_ones(good[word]), all_bad + count_ones(bad[word])
    if not all_bad:
        return max(np.log(all_good), to_beat), best
    base = np.log(all_good / (all_good + all_bad))
    for depth in range(LONGEST):
        next_beam, next_scores = np.full((_BEAM, LONGEST), -1, np.int64), np.zeros((_BEAM, 2), np.float64)
        weakest = 0
        for entry in range(entries):
            bad_before = 0
            for word in range(words):
                holds = -1
                for step in range(depth):
                    holds &= conditions[beam[entry, step], word]
                still_good[word], still_bad[word] = good[word] & holds, bad[word] & holds
                bad_before += count_ones(still_bad[word])
            for index in range(len(conditions)):
                condition, cost, hits, errors = conditions[index], scores[entry, 1] + costs[index], 0, 0
                for word in range(words):
                    hits += count_ones(condition[word] & still_good[word])
                if not hits or np.log(hits) - PRICE * cost <= merit:
                    continue
                for word in range(words):
                    errors += count_ones(condition[word] & still_bad[word])
                if not errors:
                    merit = np.log(hits) - PRICE * cost
                    for step in range(LONGEST):
                        best[step] = index if step == depth else beam[entry, step]
                    continue
                promise = hits * (np.log(hits / (hits + errors)) - base) * (1 - 0.08 * cost)
                if errors == bad_before or promise <= next_scores[weakest, 0]:
                    continue
                repeated = False
                for other in range(_BEAM):
                    repeated |= abs(next_scores[other, 0] - promise) < 1e-9
                if not repeated:
                    next_scores[weakest, 0], next_scores[weakest, 1] = promise, cost
                    for step in range(LONGEST):
                        next_beam[weakest, step] = index if step == depth else beam[entry, step]
                    for other in range(_BEAM):
                        if next_scores[other, 0] < next_scores[weakest, 0]:
                            weakest = other
        # Rows fill from the first, since the weakest is always the first that is empty.
        beam, scores, entries = next_beam, next_scores, 0
        while entries < _BEAM and scores[entries, 0] > 0:
            entries += 1
    return merit, best
