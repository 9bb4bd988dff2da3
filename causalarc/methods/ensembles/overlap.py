"""How far several solvers solve the same things, and what each would add to another."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from causalarc.grids.checks import Array


def whole_tasks(right: Array, task: Array) -> Array:
    """For each task, whether all its problems are right."""
    solved: Array = np.bincount(np.unique(task, return_inverse=True)[1], ~right) == 0
    return solved


def overlap_and_gain(names: Sequence[str], solved: Sequence[Array], unit: str) -> dict[str, Any]:
    """`gain[a][b]` is what b solves and a does not. Overlap is what both solve, over the smaller of their counts.

    Those that add most to the others come first.
    """
    sets = np.array(solved, dtype=np.int64)
    both = sets @ sets.T
    counts = both.diagonal()
    order = np.argsort(-(counts - both).sum(axis=0), kind="stable")
    both, counts = both[np.ix_(order, order)], counts[order]
    smaller = np.minimum.outer(counts, counts)
    return {
        "unit": unit,
        "n": sets.shape[1],
        "names": [names[place] for place in order],
        "solved": counts.tolist(),
        "union": int(sets.any(axis=0).sum()),
        "both": both.tolist(),
        "overlap": [
            [shared / least if least else None for shared, least in zip(*rows, strict=True)]
            for rows in zip(both.tolist(), smaller.tolist(), strict=True)
        ],
        "gain": (counts - both).tolist(),
    }
