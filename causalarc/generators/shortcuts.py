"""Answers that can be had without the rule."""

from causalarc.grids.checks import Array
from causalarc.grids.replay import replays, same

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
