"""Grids for the tests: written as text, drawn at random, or made by hypothesis."""

import numpy as np
from hypothesis import strategies
from hypothesis.extra.numpy import array_shapes, arrays

from causalarc.problems.forms import GridForm
from causalarc.problems.problem import Example, Problem, Query

sparse_grids = arrays(
    np.int8,
    array_shapes(min_dims=2, max_dims=2, max_side=9),
    elements=strategies.sampled_from([0, 0, 0, 1, 1, 2, 9]),
    fill=strategies.nothing(),
)


def grid(text):
    """Rows are separated by spaces, and a dot is black."""
    return np.array([[int(cell) for cell in row] for row in text.replace(".", "0").split()], np.int8)


def scattered(rng, pictures, side=14):
    """The pictures on black, clear of each other and of the edge; and the box of each."""
    canvas, boxes = np.zeros((side, side), np.int8), []
    for picture in pictures:
        height, width = picture.shape
        free = [
            (top, left)
            for top in range(2, side - height - 1)
            for left in range(2, side - width - 1)
            if not canvas[top - 2 : top + height + 2, left - 2 : left + width + 2].any()
        ]
        top, left = free[rng.integers(len(free))]
        boxes.append(np.s_[top : top + height, left : left + width])
        canvas[boxes[-1]] = picture
    return canvas, boxes


def problem_of(demos, query):
    examples = tuple(Example("L1", np.asarray(before).tolist(), np.asarray(after).tolist()) for before, after in demos)
    return Problem("ar", "L1", examples, None if query is None else Query(np.asarray(query).tolist()), (), GridForm())
