import pickle

import pytest
from hypothesis import given

from causalarc.errors import InputError
from causalarc.grids.views import PAPER_SYMMETRIES, SYMMETRIES, UPRIGHT, View
from causalarc.scms import Box, Cells, Lines, Move, Phrase, Set, Transform
from causalarc.scms.glossary import Glossary
from causalarc.scms.interventions import Described
from causalarc.scms.phrases import UnsayableError, Voice
from tests.augment.strategies import grids, views
from tests.second_route.views import TURNS, numbered


def test_the_papers_five_variants():
    assert [View(symmetry).grid([[1, 2, 3], [4, 5, 6]]) for symmetry in PAPER_SYMMETRIES] == [
        [[1, 2, 3], [4, 5, 6]],
        [[4, 1], [5, 2], [6, 3]],
        [[3, 6], [2, 5], [1, 4]],
        [[3, 2, 1], [6, 5, 4]],
        [[4, 5, 6], [1, 2, 3]],
    ]


@given(views, views, grids)
def test_views_have_exact_inverses_and_compose(first, second, grid):
    assert first.grid(grid) == [[first.colors[cell] for cell in row] for row in TURNS[first.symmetry](grid)]
    assert first.inverse.grid(first.grid(grid)) == grid
    assert first.then(first.inverse) == first.inverse.then(first) == UPRIGHT
    assert first.then(second).grid(grid) == second.grid(first.grid(grid))


@pytest.mark.parametrize("symmetry", SYMMETRIES)
def test_cells_and_motions_follow_the_grid(symmetry):
    view, probe = View(symmetry), numbered(2, 5)
    for row, cells in enumerate(TURNS[symmetry](probe)):
        assert [view.cell(*cell, (2, 5)) for cell in cells] == [(row, column) for column in range(len(cells))]
    for motion in SYMMETRIES:
        assert TURNS[view.motion(motion)](TURNS[symmetry](probe)) == TURNS[symmetry](TURNS[motion](probe))


def test_values_that_are_no_colours_stay():
    assert View(colors=(0, 2, 1, *range(3, 10))).grid([[1, 14, -1]]) == [[2, 14, -1]]


@pytest.mark.parametrize("arguments", [("sideways",), ("identity", (0, 1)), ("identity", (0,) * 10)])
def test_a_view_that_has_no_inverse_is_refused(arguments):
    with pytest.raises(InputError):
        View(*arguments)


def test_a_phrase_is_its_upright_wording_until_it_is_turned():
    phrase = pickle.loads(pickle.dumps(Phrase("the <top left> <red> cell of the 1st lamp[ from the <left>]")))
    assert phrase == "the top left red cell of the 1st lamp"
    assert Voice(View("flip-vertical")).say(phrase) == "the bottom left red cell of the 1st lamp"
    view = View("turn-right", (0, 2, 1, *range(3, 10)))
    assert Voice(view).say(phrase) == "the top right blue cell of the 1st lamp from the top"
    with pytest.raises(UnsayableError):
        Voice(view).say("the left lamp")


def described(*changes):
    return Described(changes=changes, description=" ".join(change.words(Glossary()) for change in changes))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (
            [Set(variable="input", where=Cells(cells=((0, 0), (1, 4))), value=0)],
            "Set the cells at (row 0, column 2) and (row 4, column 1) of the input to black (0).",
        ),
        (
            [Set(variable="output", where=Lines(region="columns", indices=(1,), skip=2), value=0)],
            "Set row 1 (from column 2 (counted from the right) on) of the output to black (0).",
        ),
        (
            # The turn changes the shape, so the last row of the shown input is not that of the box.
            [
                Move(variable="input", where=Box(row=0, column=1), down=2),
                Transform(variable="input", symmetry="transpose"),
            ],
            "Move the cell at row 1, column 0 (counted from the right) of the input 2 columns to the left. "
            "Mirror the input about the diagonal from the top right.",
        ),
        (
            [Set(variable="input", where=Box(row=0, column=0, width=2), value=[[1, 2]])],
            "Set the block at row 0, columns 0 to 1 of the input to [[1,2]]. "
            "(This speaks of the grids as they were before they were turned a quarter turn clockwise.)",
        ),
    ],
)
def test_changes_that_no_built_in_world_offers(changes, words):
    do, view = described(*changes), View("turn-right")
    turned = Glossary().retold(do, (3, 5), UPRIGHT, view)
    assert turned.description == words
    assert Glossary().retold(turned, (5, 3), view, UPRIGHT) == do
