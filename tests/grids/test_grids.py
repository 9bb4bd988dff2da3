import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from causalarc.grids.batch import color_counts, first_cell, stack, trim, unstack
from causalarc.grids.checks import grid_fault
from causalarc.grids.render import as_digits, as_json
from causalarc.grids.views import SYMMETRIES, transform
from tests.generators.support import rows

some_grids = st.lists(arrays(np.int8, array_shapes(min_dims=2, max_dims=2), elements=st.integers(0, 9)), min_size=1)


def lists(grids):
    return [grid.tolist() for grid in grids]


@pytest.mark.parametrize(
    ("value", "fault"),
    [
        ([], "empty"),
        ([[]], "empty"),
        ([1], "list of rows"),
        ("12", "list of rows"),
        ([[1, 2], [3]], "row 1 has 1 cells"),
        ([[], [3]], "ragged"),
        ([[0, 0]] * 31, "31x2"),
        ([[0] * 31] * 2, "2x31"),
        ([[0, 1], [2, 10]], "row 1, column 1 holds 10"),
        ([[-1]], "holds -1"),
        ([[1, True]], "holds True"),
        ([[1, 1.0]], "holds 1.0"),
        ([[[1]]], "holds [1]"),
    ],
)
def test_an_illegal_grid_is_named(value, fault):
    assert fault in grid_fault(value)


def test_the_limits_are_legal():
    assert grid_fault([[0]]) is None
    assert grid_fault([[9] * 30] * 30) is None


def test_the_eight_symmetries():
    turned = {symmetry: transform(np.array(rows("123/456")), symmetry).tolist() for symmetry in SYMMETRIES}
    assert turned == {
        "identity": rows("123/456"),
        "flip-vertical": rows("456/123"),
        "flip-horizontal": rows("321/654"),
        "turn-half": rows("654/321"),
        "turn-left": rows("36/25/14"),
        "turn-right": rows("41/52/63"),
        "transpose": rows("14/25/36"),
        "anti-transpose": rows("63/52/41"),
    }


@given(some_grids, st.sampled_from(SYMMETRIES))
def test_turning_a_ragged_batch_turns_each_grid(grids, symmetry):
    assert lists(unstack(transform(stack(grids), symmetry))) == lists(transform(grid, symmetry) for grid in grids)


@given(some_grids)
def test_counts_leave_out_the_margin(grids):
    expected = [[grid.ravel().tolist().count(color) for color in range(10)] for grid in grids]
    assert color_counts(stack(grids)).tolist() == expected


def test_trim_and_first_cell():
    batch = np.array([rows("123/456")] * 3)
    first, second, third = unstack(trim(batch, heights=np.array([1, 2, 0]), widths=np.array([3, 1, 2])))
    assert (first.tolist(), second.tolist(), third.shape) == (rows("123"), rows("1/4"), (0, 0))
    assert unstack(batch[:, :, :0])[0].shape == (0, 0)
    assert first_cell(batch, np.array([1, 3, 5])).tolist() == [0, 2, 4]


def test_text_forms():
    assert as_json(rows("10/02")) == "[[1,0],\n [0,2]]"
    assert as_digits(rows("10/02")) == "1 0\n0 2"
