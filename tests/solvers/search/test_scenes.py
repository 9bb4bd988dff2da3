"""The specialists' kernels against numpy, scipy and brute force."""

from itertools import product

import numpy as np
from hypothesis import given, strategies
from scipy import ndimage

from causalarc.solvers.search.cells.features import NONE, blocks, look
from causalarc.solvers.search.cells.learners import best_conjunction
from causalarc.solvers.search.cells.table import as_bits, as_flags
from causalarc.solvers.search.scenes import GridScene, draw, find_panels, oriented
from causalarc.solvers.search.specialists.motion import free_steps
from causalarc.solvers.search.specialists.patterns import agreeing_maps, fill_from_lookalikes, fill_from_maps
from tests.solvers.search.grids import grid, sparse_grids

BOX = np.ones((3, 3))


@given(sparse_grids)
def test_regions_agree_with_scipy(cells):
    scene = GridScene(cells)
    assert scene.objects("block").labels.tolist() == ndimage.label(cells)[0].tolist()
    assert scene.objects("object").labels.tolist() == ndimage.label(cells, BOX)[0].tolist()
    assert scene.objects("area").count == sum(ndimage.label(cells == color)[1] for color in range(10))


@given(sparse_grids)
def test_traits_agree_with_scipy(cells):
    objects = GridScene(cells).objects("object")
    assert objects.boxes == ndimage.find_objects(objects.labels)
    for index in range(objects.count):
        mask, alone = objects.mask(index), objects.alone(index)
        assert objects.traits["size"][index] == mask.sum()
        assert objects.traits["holes"][index] == ndimage.label(~np.pad(mask, 1))[1] - 1
        assert objects.traits["left-right symmetry"][index] == np.array_equal(alone, alone[:, ::-1])


def test_shapes_are_told_apart_and_recognised_when_turned():
    traits = GridScene(grid("1...22.3...4444 111.2..333..... ....2..........")).objects("object").traits
    assert (traits["shape"] == traits["shape"][0]).tolist() == [True, False, True, False]
    assert traits["number that share its shape in any orientation"].tolist() == [3, 3, 3, 1]
    assert traits["number that share its pattern"].tolist() == [1, 1, 1, 1]


def test_panels_lie_between_the_lines_even_where_a_row_is_all_black():
    panels = find_panels(grid("1.5.. ..5.. 55555 ..5.2 ..5.."))
    assert panels.rows == panels.columns == [slice(0, 2), slice(3, 5)]
    assert find_panels(grid("12 34")) is None


@given(sparse_grids, strategies.sampled_from([(0, 1), (-1, 0), (1, -1)]))
def test_looking_agrees_with_walking(cells, step):
    seen = look(cells, *step)
    for place in np.ndindex(cells.shape):
        path = np.add(place, np.outer(range(1, 10), step))
        colors = [int(cells[tuple(at)]) for at in path if (at >= 0).all() and (at < cells.shape).all()]
        first = next(color for color in [*colors, NONE] if color)
        assert seen[(slice(3), *place)].tolist() == [[*colors, NONE][0], first, [*colors, NONE].index(first) + 1]
        assert seen[(6, *place)] == sum(1 << color for color in set(colors))


@given(sparse_grids)
def test_squares_agree_with_opening(cells):
    sides = sum(
        ndimage.binary_opening(cells == color, np.ones((side, side))) * 1
        for color, side in product((0, 1, 2, 9), range(1, 10))
    )
    assert blocks(cells)[0].tolist() == sides.tolist()


def test_a_hole_is_filled_under_every_kind_of_symmetry():
    values = np.random.default_rng(0).integers(1, 10, (10, 10)).astype(np.int8)
    for orientation in range(1, 8):
        whole = values
        for _ in range(3):
            whole = np.maximum(whole, oriented(whole, orientation))
        holed = whole.copy()
        holed[1, 3] = 0
        maps = agreeing_maps(holed, 0, np.ones(10, np.int64))
        assert fill_from_maps(holed, 0, maps[[maps[:, 3].argmax()]]).tolist() == whole.tolist()
        assert fill_from_lookalikes(holed, 0).tolist() == whole.tolist()


def test_a_picture_slides_until_it_touches_and_is_clipped_at_the_edge():
    canvas, picture = grid("..... ....3 ....."), grid("11 1.")
    assert [free_steps(canvas, picture, 0, 0, *step) for step in ((0, 1), (1, 0), (-1, 0), (0, 0))] == [3, 1, 0, 0]
    draw(canvas, picture, -1, 0)
    draw(canvas, picture, 1, 4, behind=True)
    draw(canvas, picture, -5, 9)
    assert canvas.tolist() == grid("1.... ....3 ....1").tolist()


def test_a_planted_conjunction_is_found_among_random_conditions():
    flags = np.random.default_rng(0).random((60, 700)) < 0.6
    assert (as_flags(as_bits(flags), 700) == flags).all()
    holds = flags[[7, 21, 40]].all(0)
    _, found = best_conjunction(as_bits(flags), np.ones(60), as_bits(holds), as_bits(~holds), -10.0)
    assert sorted(found) == [-1, 7, 21, 40]
