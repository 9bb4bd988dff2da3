"""Partial credit: only for what cannot be had without the rule."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from statistics import mode

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from causalarc.evaluators.answer_keys import AnswerKey
from causalarc.evaluators.records import Judged
from causalarc.grids.checks import Array, Grid, grid_fault
from causalarc.grids.replay import replays


def share_earned(key: AnswerKey, judged: Judged) -> float:
    """From 0 up to, but not including, 1, for an answer that was read and is wrong. Other forms have no degrees."""
    if key.asked.form == "grid":
        return _grid_share(key, judged.value)
    return _program_share(key, judged) if key.asked.form == "program" else 0.0


def _grid_share(key: AnswerKey, grid: Grid) -> float:
    """It starts at half the errors of the best free guess.

    So a grid that earns anything is nearer to the answer than to every free guess. A free guess with k cells changed
    earns only if fewer than k are still wrong: with one cell changed, never.
    """
    if grid_fault(grid) or grid_fault(key.asked.expected) or np.shape(grid) != np.shape(key.asked.expected):
        return 0.0
    answer = np.array(key.asked.expected)
    free = min(int((guesses != answer).sum((-2, -1)).min()) for guesses in _free_guesses(key, answer.shape))
    return max(0.0, 1 - 2 * int((answer != grid).sum()) / free) if free else 0.0


def _free_guesses(key: AnswerKey, shape: tuple[int, ...]) -> Iterator[Array]:
    """Grids of the answer's shape, some of them stacked, that take no rule to make."""
    yield np.broadcast_to(np.arange(10)[:, None, None], (10, *shape))
    for grid in (np.array(grid) for grid in (*key.inputs, *key.outputs) if not grid_fault(grid)):
        if len(grid) >= shape[0] and len(grid[0]) >= shape[1]:
            yield sliding_window_view(grid, shape)  # the grid itself, or any piece of it, such as one panel
    outputs = [grid for grid in key.outputs if not grid_fault(grid) and np.shape(grid) == shape]
    if outputs:
        yield (np.array(outputs)[..., None] == np.arange(10)).sum(0).argmax(-1)  # each cell's commonest colour
    if key.asked.factual_output and key.asked.input:
        before, after, output = map(np.array, (key.inputs[-2], key.asked.input, key.asked.factual_output))
        yield from (guess for guess in replays(before, after, output) if guess.shape == shape)


def _program_share(key: AnswerKey, judged: Judged) -> float:
    """The share of the graded inputs that it gets right, beyond all that lazy answers and one constant could."""
    graded = [*key.asked.expected["test"], *key.asked.expected["fresh"]]
    others = Counter(str(output) for given, output in graded if not (key.shows(output) or _is_lazy(given, output)))
    earnable = others.total() - max(others.values(), default=0)
    wrong = len(graded) - sum(judged.findings.get(group, {}).get("correct", 0) for group in ("test", "fresh"))
    return max(0.0, 1 - wrong / earnable) if earnable else 0.0


def _is_lazy(given: Grid, output: Grid) -> bool:
    """Whether the output is the input, or blank, or all of the input's commonest colour."""
    colors = set(chain.from_iterable(output))
    return output == given or colors in ({0}, {mode(chain.from_iterable(given))})
