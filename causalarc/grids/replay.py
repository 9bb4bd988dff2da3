"""Answers that need no rule, such as repeating on an output the edit that was made to its input."""

from collections.abc import Iterator

import numpy as np

from causalarc.grids.checks import Array
from causalarc.grids.views import SYMMETRIES, transform

GridPair = tuple[Array, Array]


def shortcut(pair: GridPair, factual: GridPair | None = None) -> str | None:
    """Name a shortcut that gives the pair's output, if there is one. `factual` is an L3 question's own."""
    given, answer = pair
    if not answer.any():
        return "blank"
    if same(given, answer):
        return "copy-input"
    if factual is None:
        return None
    if same(factual[1], answer):
        return "copy-factual"
    return "carry-over" if any(same(guess, answer) for guess in replays(factual[0], given, factual[1])) else None


def replays(before: Array, after: Array, output: Array) -> Iterator[Array]:
    """`output` under each reading of the edit that took the input from `before` to `after`.

    Flips and turns come first, then a colour substitution, then edits of single cells.
    """
    for symmetry in SYMMETRIES:
        if same(transform(before, symmetry), after):
            yield transform(output, symmetry)
    if before.shape != after.shape:
        return
    substitution = np.arange(max(10, int(before.max()) + 1, int(output.max()) + 1))
    substitution[before] = after
    if same(substitution[before], after):
        yield substitution[output]
    # Where the output has another size, the edits that fall inside it are made.
    shared = np.s_[: min(len(before), len(output)), : min(before.shape[1], output.shape[1])]
    edited = output.copy()
    np.copyto(edited[shared], after[shared], where=(before != after)[shared])
    yield edited


def same(first: Array, second: Array) -> bool:
    return first.shape == second.shape and bool((first == second).all())
