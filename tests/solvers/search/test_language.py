"""The language's kernels against numpy and scipy, and the enumeration against a plain interpreter."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from scipy import ndimage

from causalarc.solvers.search.compiled import by_address
from causalarc.solvers.search.dsl.catalog import Kind, catalog
from causalarc.solvers.search.dsl.composer import predict_sizes
from causalarc.solvers.search.dsl.enumeration import Enumeration, apply
from causalarc.solvers.search.dsl.images import packed_image
from causalarc.solvers.search.dsl.lists import join
from causalarc.solvers.search.dsl.roles import assign_roles
from causalarc.solvers.search.dsl.stacking import Stacker
from causalarc.solvers.search.puzzle import Budget, Puzzle
from tests.solvers.search.grids import grid, sparse_grids

COLORS = {1: "blue", 2: "red"}
OPERATIONS = {operation.name: operation for operation in catalog(COLORS, ["input"])}
BOX = np.ones((3, 3), bool)


def run(cells, *names, frame=None):
    """The cells that a chain of operations gives, with a list overlaid; or None if it fails."""
    value = packed_image(cells)
    for operation in map(OPERATIONS.get, names):
        source, value = value, np.zeros(1 << 14, np.int8)
        arguments = operation.kind.value, operation.variant, *(frame or cells.shape)
        if apply(by_address(operation.kernel), *arguments, source, value) < 0:
            return None
    return join(value, 0)[0].tolist()


def main_color(cells):
    return np.bincount(cells[cells > 0], minlength=1).argmax()


def merged(cells):
    return cells[np.append(True, (cells[1:] != cells[:-1]).any(1))]


REFERENCES = {
    "upside down": np.flipud,
    "mirrored": np.fliplr,
    "transposed": np.transpose,
    "turned left": np.rot90,
    "turned right": lambda cells: np.rot90(cells, -1),
    "keep red": lambda cells: cells * (cells == 2),
    "erase blue": lambda cells: cells * (cells != 1),
    "paint in its main colour": lambda cells: (cells > 0) * main_color(cells),
    "crop": lambda cells: cells[ndimage.find_objects((cells > 0).astype(int))[0]] if cells.any() else cells[:0],
    "the bottom half": lambda cells: cells[(len(cells) + 1) // 2 :],
    "trim the edge": lambda cells: cells[1:-1, 1:-1],
    "drop black lines": lambda cells: cells[cells.any(1)][:, cells.any(0)],
    "merge equal lines": lambda cells: merged(merged(cells).T).T,
    "let cells fall down": lambda cells: np.take_along_axis(cells, np.argsort(cells > 0, 0, kind="stable"), 0),
    "fill holes": lambda cells: np.where(cells, cells, ndimage.binary_fill_holes(cells) * main_color(cells)),
    "all but the rim": lambda cells: cells * ndimage.binary_erosion(cells, BOX),
    "extend the edge": lambda cells: np.pad(cells, 1, "edge"),
    "double": lambda cells: cells.repeat(2, 0).repeat(2, 1),
    "count objects as a row": lambda cells: np.full((1, ndimage.label(cells, BOX)[1]), main_color(cells)),
}


@pytest.mark.parametrize("name", REFERENCES)
@settings(max_examples=20)
@given(sparse_grids)
def test_an_operation_agrees_with_numpy(name, cells):
    expected = REFERENCES[name](cells)
    assert run(cells, name) == (expected.tolist() if expected.size else None)


@given(sparse_grids)
def test_tiling_agrees_with_padding(cells):
    margins = [(0, 11 - side) for side in cells.shape]
    assert run(cells, "tile the input", frame=(11, 11)) == np.pad(cells, margins, "wrap").tolist()
    assert run(cells, "mirror across the input", frame=(11, 11)) == np.pad(cells, margins, "symmetric").tolist()


@given(sparse_grids.filter(np.any))
def test_parts_go_back_to_their_places(cells):
    for split in ("objects", "patches", "figures", "colours", "rows"):
        assert run(cells, f"split into {split}", "overlay", "place in the input") == cells.tolist()


@pytest.mark.parametrize(
    ("before", "names", "after"),
    [
        ("1.1.2 ..... 1...2", ["connect straight"], "111.2 1...2 1...2"),
        ("1.2. ....", ["shine right across the input"], "1122 ...."),
        ("1...2", ["flood"], "11.22"),
        ("3", ["straight halo"], ".3. 3.3 .3."),
        ("1. 11", ["nest in itself"], "1... 11.. 1.1. 1111"),
        ("12.21..", ["repeat its colours across the input"], "1212121"),
        ("11..2 1....", ["split into objects", "the one with the least cells"], "2"),
        ("1.2.1", ["split into objects", "drop those with the most copies"], "2"),
        ("12.34", ["split into objects", "mirrored"], "21.43"),
        ("1.... ...22", ["split into objects", "line up by size"], "221"),
        ("115.1 1.5.1", ["split into panels", "common cells"], ".1 .."),
    ],
)
def test_worked_examples(before, names, after):
    assert run(grid(before), *names) == grid(after).tolist()


def enumerated(inputs, outputs, highest_cost):
    enumeration = Enumeration(inputs, outputs, COLORS, [each.shape for each in inputs], highest_cost)
    assert all(enumeration.grow(Budget(1, nodes=10**6)) for _ in range(highest_cost + 1))
    return enumeration


INPUTS = [grid("1..2 11.. ...2"), grid(".22 1.. ..1"), grid("2. 11 .1")]


def test_pieces_are_distinct_and_hold_every_short_program():
    enumeration = enumerated(INPUTS, INPUTS[:2], 4)
    drawn = [enumeration.draw(piece).tobytes() for piece in range(len(enumeration.pieces))]
    assert len(set(drawn)) == len(drawn)
    cheap = [name for name, operation in OPERATIONS.items() if operation.cost == 2 and operation.kind == Kind.MAP]
    for names in product(cheap, repeat=2):
        results = [run(cells, *names, "place in the input") for cells in INPUTS]
        if None not in results:
            assert np.concatenate([np.ravel(each) for each in results]).astype(np.int8).tobytes() in drawn, names


def test_a_pieces_bits_count_its_colored_and_wrong_cells():
    outputs = [each[::-1] for each in INPUTS[:2]]
    enumeration, wanted = enumerated(INPUTS, outputs, 3), np.concatenate(outputs, axis=None)
    for piece, bits in enumerate(enumeration.pieces):
        cells = enumeration.draw(piece)[: wanted.size]
        assert np.bitwise_count(bits.view(np.uint64)).sum(0).tolist() == [(cells > 0).sum(), (cells != wanted).sum()]


def test_stacking_reaches_what_no_piece_does():
    outputs = [np.where(each == 1, 7, each[:, ::-1]) for each in INPUTS]
    stacker = Stacker(enumerated(INPUTS, outputs[:2], 2))
    assert not stacker.exact(1)
    painted = stacker.paint(next(stacker.stacks(Budget(1, nodes=10**6), thorough=False)))
    assert [each.tolist() for each in painted] == [each.tolist() for each in outputs]


def test_sizes_follow_the_source_that_explains_every_demo():
    sources = np.array([[(9, 9), (9, 9), (9, 9), (9, 9)], [(2, 3), (4, 1), (3, 3), (5, 2)]], np.int16)
    outputs = [np.zeros(shape) for shape in ((5, 3), (9, 1), (7, 3))]
    assert predict_sizes(sources, outputs)[0][0] == (11, 2)


def test_colors_with_the_same_role_get_the_same_label():
    inputs = [grid("333 3.4 333"), grid("111 111 .7."), grid("4444 ..3.")]
    puzzle = Puzzle(inputs, [grid("4"), grid("7")])
    roles = assign_roles(puzzle)
    renamed = roles.applied(puzzle)
    assert renamed.outputs[0] == renamed.outputs[1] == renamed.inputs[2][1, 2]
    assert [each.tolist() for each in roles.undone(list(renamed.inputs))] == [each.tolist() for each in inputs]
