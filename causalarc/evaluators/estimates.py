"""An accuracy or a paired difference, in which what was never answered does not speak against the solver."""

from collections import Counter
from statistics import fmean
from typing import Any

import numpy as np

from causalarc.evaluators.significance import p_difference
from causalarc.evaluators.statistics import difference_interval, share_interval
from causalarc.grids.checks import Array

# These might have been answered rightly. The other cause, `missing`, is a solver's own choice to give no attempt.
INTERRUPTED = ("error", "not_run", "truncated", "refused")


def answer_counts(causes: Array) -> dict[str, Any]:
    """From why each problem went unanswered, which is empty if it did not."""
    counts = Counter(causes.tolist())
    return {"answered": counts.pop("", 0), "unanswered": dict(counts)}


def interrupted(causes: Array) -> Array:
    return np.isin(causes, INTERRUPTED)


def accuracy_of(
    scores: Array, clusters: Array, causes: Array | None = None, at_most: Array | None = None
) -> dict[str, Any]:
    """The mean of scores from 0 to 1, or None if nothing was answered.

    Leaving interrupted problems out would flatter a model that stalls on hard ones. So they stay in, the mean is a
    lower bound, and the interval reaches as high as it would if they had all been right, or scored `at_most`.
    """
    answers = {} if causes is None else answer_counts(causes)
    if answers.get("answered") == 0:
        return {"n": len(scores), "accuracy": None, "interval": None} | answers
    low, high = share_interval(scores, clusters)
    if causes is not None and (unknown := interrupted(causes)).any():
        high = max(high, share_interval(np.maximum(scores, unknown) if at_most is None else at_most, clusters)[1])
    return {"n": len(scores), "accuracy": fmean(scores), "interval": [low, high]} | answers


def share_of(
    right: Array, clusters: Array, causes: Array | None = None, at_most: Array | None = None
) -> dict[str, Any]:
    return {"n": len(right), "correct": int(right.sum())} | accuracy_of(right, clusters, causes, at_most)


def difference_of(gains: Array, clusters: Array, answered: Array) -> dict[str, Any]:
    """Of paired gains, which are NaN where a side was interrupted: those pairs are left out.

    `answered` is the share of each pair that was answered, on the side with less.
    """
    known, lacking = ~np.isnan(gains), int((answered < 1).sum())
    found: dict[str, Any] = dict.fromkeys(("difference", "interval", "p"))
    if answered.any():
        pairs = gains[known], clusters[known]
        found = {
            "difference": fmean(pairs[0]),
            "interval": list(difference_interval(*pairs)),
            "p": p_difference(*pairs),
        }
    unanswered = {"pairs": lacking} if lacking else {}
    return {"n": len(gains), **found, "answered": int((answered > 0).sum()), "unanswered": unanswered}
