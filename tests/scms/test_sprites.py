from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from causalarc.scms import Box, Pick, sprites
from tests.generators.support import rows


def scatter_by_trying_every_place(shapes, spots, height, width):
    owners = {}
    for number, (shape, spot) in enumerate(zip(shapes, spots, strict=True), 1):
        near = {(r + down, c + right) for r, c in owners for down, right in product((-1, 0, 1), repeat=2)}
        allowed = set(product(range(1, height - 1), range(1, width - 1))) - near
        own = np.argwhere(shape).tolist()
        places = [[(top + r, left + c) for r, c in own] for top, left in product(range(height), range(width))]
        if free := [cells for cells in places if allowed.issuperset(cells)]:
            owners |= dict.fromkeys(free[int(spot * len(free))], number)
    return [[owners.get((r, c), 0) for c in range(width)] for r in range(height)]


@given(
    shapes=arrays(bool, (2, 4, 3, 3)),
    spots=arrays(float, (2, 4), elements=st.floats(0, 0.999)),
    height=st.integers(4, 10),
    width=st.sampled_from([4, 7, 10, 30]),
)
def test_scatter_chooses_evenly_among_the_free_places(shapes, spots, height, width):
    shapes[..., 0, 1] = shapes[..., 1, 0] = True  # each lies at the top left of its frame
    expected = [scatter_by_trying_every_place(*unit, height, width) for unit in zip(shapes, spots, strict=True)]
    assert sprites.scatter(shapes, spots, height, width).tolist() == expected


def test_a_sprite_has_a_frame_only_if_it_is_there_and_alone_in_it():
    grid = np.array(rows("0000000/0111030/0100030/0102000/0000000"))
    assert sprites.frame_of(grid, 3) == Box(row=1, column=5, height=2)
    assert sprites.frame_of(grid, 1) is None
    assert sprites.frame_of(grid, 4) is None
    assert sprites.turn_sprite(Pick(0), "input", grid, 3) is None
