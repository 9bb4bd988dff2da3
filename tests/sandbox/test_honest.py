"""Programs as models write them. Each of these that failed would be a model scored too low."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.sandbox.support import IDENTITY

GRID, MIRRORED = [[1, 2, 0], [3, 4, 0]], [[0, 2, 1], [0, 4, 3]]
MIRROR = "def transform(grid):\n    return [row[::-1] for row in grid]\n"

EXPRESSIONS = [
    "np.fliplr(grid)",
    "np.fliplr(grid).astype(np.uint8)",
    "np.fliplr(grid).astype('>i4')",
    "np.asfortranarray(np.fliplr(grid))",
    "np.fliplr(grid).astype(np.longlong)",
    "np.zeros((2, 3)) + np.fliplr(grid)",
    "np.fliplr(grid).astype(np.float32)",
    "np.fliplr(grid).astype(object)",
    "np.matrix(np.fliplr(grid))",
    "list(np.fliplr(grid))",
    "[list(row) for row in np.fliplr(grid)]",
    "tuple(tuple(row[::-1]) for row in grid)",
    "np.unique(grid)[np.fliplr(grid)]",
    "np.array(grid) @ np.eye(3)[::-1]",
    "np.fliplr(grid) * (np.ones((300, 300)) @ np.ones((300, 300)))[0, 0] / 300",
    "np.fft.ifft2(np.fft.fft2(np.fliplr(grid))).real.round()",
    "np.linalg.solve(np.eye(2), np.fliplr(grid))",
]
PROGRAMS = {
    "helpers": "def flip(row): return row[::-1]\ndef transform(grid): return [flip(row) for row in grid]",
    "main block": MIRROR + "if __name__ == '__main__':\n    transform(eval(input()))",
    "example and exit": MIRROR + "print(transform([[1]]))\nexit()",
    "printing": "import sys\nprint('é→', file=sys.stderr, flush=True)\nsys.stdout.buffer.write(b'\\xff')\n" + MIRROR,
    "in place": "def transform(grid):\n    for row in grid: row.reverse()\n    return grid",
    "scipy": "from scipy import ndimage\ndef transform(g): return ndimage.rotate(g, 180, order=0)[::-1]",
    "scipy, late": "def transform(g):\n from scipy.sparse import csr_array\n return csr_array(g).toarray()[:, ::-1]",
    "scipy, unannounced": "__import__('sci' + 'py.ndimage')\n" + MIRROR,
    "standard library, late": "import argparse, datetime, decimal, hashlib, logging, statistics, unittest\n" + MIRROR,
    "dataclass": "from __future__ import annotations\nimport dataclasses\n@dataclasses.dataclass\nclass P:\n x: int\n"
    + MIRROR,
    "enum cells": "import enum\nC = enum.IntEnum('C', 'a b c d e', start=0)\n"
    "def transform(grid): return [[C(cell) for cell in row[::-1]] for row in grid]",
    "deep recursion": "def down(n): return n and down(n - 1)\ndown(4900)\n" + MIRROR,
    "clock": "import time\ntime.sleep(0.001), time.time(), time.process_time()\n" + MIRROR,
    "byte order mark": "\ufeff" + MIRROR,
    "another name": MIRROR.replace("transform", "solve"),
    "another name, with helpers": "def flip(row): return row[::-1]\ndef each(rows, n): return list(map(flip, rows))\n"
    "def solve(grid, n=0): return each(grid, n)\ndef show(grid): print(solve(grid))\ndef main(): show([[1]])",
    "beside a private helper": "def _copy(grid): return grid\n" + MIRROR.replace("transform", "mirror"),
    "before an unused helper": MIRROR.replace("transform", "solve") + "\ndef transform_cell(cell): return cell",
    "after an unused helper": "def height(grid): return len(grid)\n" + MIRROR.replace("transform", "apply_rule"),
    "another name, and imports": "from copy import deepcopy\nsolve = lambda g: [row[::-1] for row in deepcopy(g)]",
}


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_results_of_any_usual_type(sandbox, expression):
    (result,) = sandbox.run(f"import numpy as np\ndef transform(grid): return {expression}", [GRID]).results
    assert repr(result.grid) == repr(MIRRORED), result.failure  # by repr, since 1.0 == 1


@pytest.mark.parametrize("name", PROGRAMS)
def test_programs_of_any_usual_form(sandbox, name):
    first, second = sandbox.run(PROGRAMS[name], [GRID, GRID]).results
    assert first.grid == second.grid == MIRRORED, first.failure


def test_a_grid_beyond_arcs_limits_is_still_a_grid(sandbox):
    assert sandbox.run("def transform(grid): return [[-1, 12] * 45] * 90", [GRID]).grids == [[[-1, 12] * 45] * 90]


def test_inputs_arrive_as_lists_whose_rows_are_distinct(sandbox):
    source = "def transform(grid):\n    grid[0].append(grid[0].pop() + 1)\n    return grid"
    assert sandbox.run(source, [[[0]] * 2, np.zeros((2, 1), dtype=np.int8)]).grids == [[[1], [0]]] * 2


def test_chance_and_set_order_repeat_from_run_to_run(sandbox):
    source = """
import random, numpy as np
def transform(grid): return [[random.getrandbits(30), np.random.randint(2**30), hash("a") % 2**30]]
"""
    first, other_server = sandbox.run(source, [GRID] * 2), sandbox.run(source + "# scipy", [GRID] * 2)
    assert first == sandbox.run(source, [GRID] * 2) == other_server
    assert first.grids[0] != first.grids[1]


def rows(width):
    return st.lists(st.lists(st.integers(-(2**63), 2**63 - 1), min_size=width, max_size=width), min_size=1, max_size=5)


@given(st.lists(st.integers(1, 5).flatmap(rows), max_size=4))
def test_any_grids_come_back_as_they_went(sandbox, grids):
    assert sandbox.run(IDENTITY, grids).grids == grids


@pytest.mark.parametrize("dtype", ["int16", "int64", "uint32", ">i4"])
def test_an_array_comes_back_whole_whether_or_not_it_holds_digits(sandbox, dtype):
    grids = [[[1, 2, 3], [0, 9, 4]], [[7]], [[1, 10]], [[256, 0]], [[257], [1]], [[12], [3]]]
    source = f"import numpy as np\ndef transform(grid): return np.array(grid, {dtype!r}).T"
    assert sandbox.run(source, grids).grids == [list(map(list, zip(*grid, strict=True))) for grid in grids]


def test_a_function_is_called_by_name_with_any_data(sandbox):
    source = "def transform(grid): return [[0]]\ndef pick(grid, options): return [grid[options['row']]]"
    assert sandbox.call(source, "pick", [[1], [2]], {"row": 1}).grid == [[2]]
    assert str(sandbox.call(source, "choose", [[1]]).failure) == "no program: there is no function choose"
