"""Each member, on its own, learns rules of its family from three demos and answers a fourth input."""

import numpy as np
import pytest
from scipy import ndimage

from causalarc.solvers.search import SearchSolver
from causalarc.solvers.search.engine import MEMBERS
from tests.solvers.search.grids import grid, problem_of, scattered


def noise(rng, shape, colors=(0, 1, 2, 3)):
    return rng.choice(colors, shape)


def kaleidoscope(rng):
    before = noise(rng, (3, 3))
    return before, np.block([[before, np.rot90(before, -1)], [np.rot90(before), np.rot90(before, 2)]])


def fractal(rng):
    before = noise(rng, (3, 3))
    return before, np.kron(before != 0, before)


def exclusive_or(rng):
    left, right = noise(rng, (2, 4, 4), (0, 1))
    return np.hstack([left, np.full((4, 1), 5), 2 * right]), 3 * (left ^ right)


def overlay(rng):
    first, second, third = noise(rng, (3, 4, 4), (0, 1)) * [[[4]], [[7]], [[2]]]
    return np.vstack([first, second, third]), np.where(second, second, np.where(third, third, first))


def odd_one_out(rng):
    usual, odd = rng.integers(1, 10, (2, 2, 3))
    return scattered(rng, [usual, odd, usual, usual], 18)[0], odd


def mirror_patch(rng):
    quarter = rng.integers(1, 8, (7, 7))
    whole = np.pad(quarter, (0, 7), "symmetric")[2:, 1:]
    top, left = rng.integers(0, 3, 2)
    before = whole.copy()
    before[top : top + 2, left : left + 3] = 9
    return before, whole[top : top + 2, left : left + 3]


def noisy_wallpaper(rng):
    after = np.tile(rng.permutation(9)[:6].reshape(2, 3), (7, 5))
    return np.where(rng.random(after.shape) < 0.06, rng.integers(0, 10, after.shape), after), after


def count_objects(rng):
    count = rng.integers(1, 6)
    return scattered(rng, [grid("44 4.")] * count, 18)[0], np.full((1, count), 8)


def colors_by_size(rng):
    colors = rng.permutation(9)[:3] + 1
    return scattered(rng, [np.full((2, size), color) for size, color in enumerate(colors, 1)], 16)[0], colors[:, None]


def color_by_holes(rng):
    pictures = [grid(text) for text in ("555 5.5 555", "555 .5. 555", "5555 5..5 5555", "55 55")]
    before, boxes = scattered(rng, pictures, 24)
    after = before.copy()
    for box in boxes:
        solid = before[box] > 0
        after[box] = solid * (2 if (ndimage.binary_fill_holes(solid) != solid).any() else 1)
    return before, after


def color_table(rng):
    before = noise(rng, (6, 6), range(10))
    return before, (3 * before + 1) % 10


def complete_copies(rng):
    picture = grid("112 131 14.")
    picture[picture == 1] = rng.integers(5, 10)
    copies = [picture, np.rot90(picture, rng.integers(1, 4)), picture[::-1]]
    after, boxes = scattered(rng, copies, 18)
    before = after.copy()
    for box in boxes[1:]:
        before[box] *= before[box] < 5
    return before, after


def flowers(rng):
    after, _ = scattered(rng, [grid(".4. 424 .47"), grid("6.6 .1. 6.."), grid(".4. 424 .47")], 18)
    return after * (after < 3), after


def fall_to_floor(rng):
    before, after = np.zeros((2, 10, 10), int)
    floor = rng.integers(7, 10)
    before[floor] = after[floor] = 5
    for left in (0, 4, 7):
        top, height, color = rng.integers(0, 3), rng.integers(1, 4), rng.integers(1, 5)
        before[top : top + height, left : left + 2] = after[floor - height : floor, left : left + 2] = color
    return before, after


def crop_and_mirror(rng):
    picture = rng.integers(1, 10, rng.integers(2, 5, 2))
    return scattered(rng, [picture], 10)[0], picture[:, ::-1].repeat(2, 0).repeat(2, 1)


def halo_of_the_rarest(rng):
    common, rare = rng.permutation(7)[:2] + 1
    before, _ = scattered(rng, [np.full((2, 3), common), np.full((1, 1), rare), np.full((1, 1), common)])
    return before, np.where(ndimage.binary_dilation(before == rare, np.ones((3, 3))) & (before == 0), 8, before)


def diagonal_stripes(rng):
    diagonals = np.add.outer(np.arange(8), np.arange(8))
    after, first = (rng.permutation(9)[:3] + 1)[diagonals % 3], rng.integers(0, 10)
    return after * (abs(diagonals - first - 1) < 2), after


def paint_silhouettes(rng):
    picture = rng.integers(1, 5, (2, 3)) * grid("111 .1.")
    after, boxes = scattered(rng, [picture, picture, grid("88 88")], 16)
    before = after.copy()
    before[boxes[1]] = 8 * (picture > 0)
    return before, after


def compare_with_mirror_image(rng):
    picture = noise(rng, (5, 6), (0, 1))
    picture[0, 0] = picture[-1, -1] = 1
    return scattered(rng, [picture], 12)[0], np.where(picture & picture[:, ::-1], 2, picture)


FAMILIES = {
    "stripes": [diagonal_stripes],
    "sockets": [paint_silhouettes],
    "composed rules": [compare_with_mirror_image],
    "tiling": [kaleidoscope, fractal],
    "panel logic": [exclusive_or, overlay],
    "selection": [odd_one_out],
    "symmetry": [mirror_patch],
    "periods": [noisy_wallpaper],
    "summaries": [count_objects],
    "arrangement": [colors_by_size],
    "local rules": [color_by_holes, color_table],
    "templates": [complete_copies],
    "stamps": [flowers],
    "motion": [fall_to_floor],
    "composition": [crop_and_mirror, halo_of_the_rarest],
}


def first_attempt(member, pairs):
    solver = SearchSolver(nodes=200_000, without=set(MEMBERS) - {member})
    (attempt,) = solver.solve(problem_of(pairs[:-1], pairs[-1][0]), 1).attempts
    return attempt


def pairs_of(rule, count=4):
    rng = np.random.default_rng(1)
    return [rule(rng) for _ in range(count)]


def test_every_member_has_a_family_here():
    assert set(FAMILIES) == set(MEMBERS)


@pytest.mark.parametrize(("member", "rule"), [(member, rule) for member, rules in FAMILIES.items() for rule in rules])
def test_a_member_learns_its_family(member, rule):
    pairs = pairs_of(rule)
    attempt = first_attempt(member, pairs)
    assert attempt.value == pairs[-1][1].tolist()
    assert (attempt.evidence["fit"], attempt.evidence["demos"]) == (3, 3)
    assert attempt.evidence["program"].startswith(f"{member}: ")


def test_a_background_of_any_color_is_seen_through():
    pairs = [
        [np.where(each, each, 7 + index % 3) for each in pair] for index, pair in enumerate(pairs_of(fall_to_floor))
    ]
    assert first_attempt("motion", pairs).value == pairs[-1][1].tolist()


def test_a_ruled_grid_is_solved_with_each_panel_as_one_cell():
    def ruled(cells):
        full = cells.repeat(3, 0).repeat(3, 1)
        full[2::3] = full[:, 2::3] = 8
        return full[:-1, :-1]

    pairs = [[ruled(each) for each in pair] for pair in pairs_of(fall_to_floor)]
    attempt = first_attempt("motion", pairs)
    assert attempt.value == pairs[-1][1].tolist()
    assert "each panel as one cell" in attempt.evidence["program"]


def test_a_rule_learnt_in_three_directions_holds_in_the_fourth():
    def beam(row, column, turns):
        before = np.zeros((9, 9), int)
        before[row, column : column + 2] = 1, 2
        after = before.copy()
        after[row, column + 2 :] = 4
        return np.rot90(before, turns), np.rot90(after, turns)

    pairs = [beam(2, 1, 0), beam(5, 3, 1), beam(6, 2, 2), beam(3, 2, 3)]
    assert first_attempt("local rules", pairs).value == pairs[-1][1].tolist()
