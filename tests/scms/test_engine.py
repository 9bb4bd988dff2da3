"""Changes, regions and rewiring, against values worked by hand."""

import numpy as np
import pytest

import causalarc
from causalarc.errors import WorldError
from causalarc.grids.batch import trim
from causalarc.scms import (
    SCM,
    Add,
    Arrangement,
    Box,
    Cells,
    Choice,
    Color,
    Copy,
    Entry,
    Intervention,
    Lines,
    Mask,
    Move,
    Negate,
    OfColor,
    Recolor,
    Set,
    Swap,
    Transform,
    Use,
    Vector,
    alternative,
    constant,
    exogenous,
    mechanism,
    rule,
)
from tests.generators.support import rows


class Slate(SCM):
    lamps = constant([1, 2, 3], Arrangement(Color(), 3))
    word = constant("a", Choice(("a", "longer")))
    tally = constant([5, 6], Vector(Choice(range(9)), 2), entry=("the left tally", "the right tally"))

    @exogenous(Mask())
    def mask(self, rng):
        return np.tile([[True, False], [False, False]], (len(rng), 1, 1))

    @exogenous
    def input(self, rng):
        return np.tile(rows("120/304"), (len(rng), 1, 1))

    @mechanism
    def output(self, input):
        return input


class Chain(SCM):
    """cause -> middle -> width -> output"""

    step = rule(Choice((1, 2)))
    cause = exogenous(Choice((1, 2, 3)))
    bystander = constant(7, Choice(range(10)))

    @mechanism
    def middle(self, cause, step):
        return cause + step

    @alternative("middle", label="twice the cause")
    def doubled(self, cause):
        return 2 * cause

    @mechanism
    def width(self, middle):
        return middle + 1

    @mechanism
    def input(self, cause):
        return cause[:, None, None]

    @mechanism
    def output(self, width):
        return trim(np.ones((len(width), 1, 30), int), widths=width)


def after(*changes):
    world = Slate().do(*changes)
    return world.run(world.sample_units(1)).each(changes[0].variable)[0].tolist()


def chain_outcome():
    """Three units, whose causes are 1, 2 and 3."""
    world = Chain({"step": 1})
    units = world.sample_units(40)
    units = units.take([units.values["cause"].tolist().index(cause) for cause in (1, 2, 3)])
    return world, world.run(units)


def cell(row, column):
    return Box(row=row, column=column)


def set_input(where, value):
    return Set(variable="input", where=where, value=value)


SQUARE = Box(row=0, column=0, height=2, width=2)
FIRST, LAST = Entry(position=0), Entry(position=2)

GRID_CHANGES = [
    (set_input(None, 7), "777/777", "Set every cell of the input to orange (7)."),
    (set_input(None, [[9], [8]]), "9/8", "Set the input to [[9],[8]]."),
    (set_input(cell(1, 2), 8), "120/308", "Set the cell at row 1, column 2 of the input to light blue (8)."),
    (
        set_input(Box(row=0, column=1, height=2, width=2), [[5, 6], [7, 8]]),
        "156/378",
        "Set the block at rows 0 to 1, columns 1 to 2 of the input to [[5,6],[7,8]].",
    ),
    (
        set_input(Cells(cells=((0, 2), (1, 0))), 9),
        "129/904",
        "Set the cells at (row 0, column 2) and (row 1, column 0) of the input to maroon (9).",
    ),
    (
        set_input(Lines(region="rows", indices=(1,), skip=1), 5),
        "120/355",
        "Set row 1 (from column 1 on) of the input to grey (5).",
    ),
    (
        set_input(Lines(region="columns", indices=(0, 2), skip=1), 6),
        "120/606",
        "Set columns 0 and 2 (from row 1 on) of the input to magenta (6).",
    ),
    (set_input(OfColor(color=0), 1), "121/314", "Set every black (0) cell of the input to blue (1)."),
    (Recolor(variable="input", old=2, new=4), "140/304", "Replace red (2) by yellow (4) in the input."),
    (Transform(variable="input", symmetry="turn-left"), "04/20/13", "Turn the input a quarter turn anticlockwise."),
    (Transform(variable="input", symmetry="flip-vertical"), "304/120", "Mirror the input top to bottom."),
    (
        Transform(variable="input", symmetry="turn-right", where=SQUARE),
        "310/024",
        "Turn the block at rows 0 to 1, columns 0 to 1 of the input a quarter turn clockwise.",
    ),
    (
        Swap(variable="input", first=cell(0, 0), second=cell(1, 2)),
        "420/301",
        "Swap the cell at row 0, column 0 of the input with the cell at row 1, column 2 of the input.",
    ),
    (
        Move(variable="input", where=SQUARE, right=1),
        "012/034",
        "Move the block at rows 0 to 1, columns 0 to 1 of the input 1 column to the right.",
    ),
    (
        Move(variable="input", where=cell(1, 2), down=-1, right=-2),
        "420/300",
        "Move the cell at row 1, column 2 of the input 1 row up and 2 columns to the left.",
    ),
]
OTHER_CHANGES = [
    (Negate(variable="mask"), [[False, True], [True, True]], "Negate the mask: on and off change places."),
    (
        Negate(variable="mask", where=Lines(region="columns", indices=(0,))),
        [[False, False], [True, False]],
        "Negate column 0 of the mask: on and off change places.",
    ),
    (Set(variable="mask", value=True), [[True, True], [True, True]], "Set every cell of the mask to on."),
    (Set(variable="word", value="longer"), "longer", 'Set the word to "longer".'),
    (Set(variable="lamps", value=(4, 0, 1)), [4, 0, 1], "Set the lamps to yellow (4), black (0), blue (1)."),
    (Set(variable="lamps", where=LAST, value=9), [1, 2, 9], "Set the 3rd entry of the lamps to maroon (9)."),
    (
        Swap(variable="lamps", first=FIRST, second=LAST),
        [3, 2, 1],
        "Swap the 1st entry of the lamps with the 3rd entry of the lamps.",
    ),
    (Add(variable="tally", amount=2), [7, 8], "Raise the tally by 2."),
    (Add(variable="tally", amount=-5, where=FIRST), [0, 6], "Lower the left tally by 5."),
]


@pytest.mark.parametrize(
    ("change", "expected", "words"),
    [(change, rows(text), words) for change, text, words in GRID_CHANGES] + OTHER_CHANGES,
)
def test_a_change_does_what_it_says(change, expected, words):
    assert after(change) == expected
    assert Slate().do(change).describe() == words
    assert Intervention.model_validate_json(Intervention.of(change).model_dump_json()).changes == (change,)


def test_changes_are_made_in_order_and_a_hard_one_undoes_those_before_it():
    turn, paint = Transform(variable="input", symmetry="flip-horizontal"), set_input(cell(0, 0), 9)
    assert after(turn, paint) == rows("921/403")
    assert after(paint, turn) == rows("029/403")
    assert after(paint, set_input(None, [[1, 2]]), turn) == rows("21")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (set_input(cell(2, 0), 1), "outside"),
        (set_input(Lines(region="columns", indices=(3,)), 1), "outside"),
        (set_input(Cells(cells=((0, 3),)), 1), "outside"),
        (set_input(FIRST, 1), "axes"),
        (set_input(None, 10), "10 is not one of"),
        (set_input(None, -1), "-1 is not one of"),
        (set_input(None, [[1], [1, 2]]), "ragged"),
        (set_input(None, []), "not a number"),
        (set_input(SQUARE, [1, 2]), "shape"),
        (Set(variable="lamps", where=FIRST, value=2), "repeats"),
        (Set(variable="word", value="b"), "not one of"),
        (Set(variable="mask", where=OfColor(color=1), value=False), "no colours"),
        (Recolor(variable="mask", old=0, new=1), "no colours"),
        (Negate(variable="input"), "on or off"),
        (Add(variable="tally", amount=3), "9 is not one of"),
        (Add(variable="word", amount=1), "not a number"),
        (Transform(variable="lamps", symmetry="turn-half"), "only a grid"),
        (Transform(variable="input", symmetry="turn-left", where=Box(row=0, column=0, width=2)), "square"),
        (Swap(variable="input", first=SQUARE, second=Box(row=0, column=1, height=2, width=2)), "overlap"),
        (Swap(variable="input", first=SQUARE, second=cell(0, 2)), "one size"),
        (Move(variable="input", where=cell(0, 0), down=-1), "leaves the grid"),
        (Move(variable="input", where=SQUARE, right=2), "outside"),
        (Copy(variable="output", source="lamps"), "but lamps holds"),
        (Copy(variable="output", source="mask"), "but mask holds bool"),
        (Copy(variable="mask", source="input"), "but input holds"),
        (Copy(variable="tally", source="lamps"), r"shape \(3,\)"),
    ],
)
def test_an_impossible_change_is_refused(change, cause):
    with pytest.raises(WorldError, match=f"cannot change {change.variable}: .*{cause}"):
        after(change)


@pytest.mark.parametrize(
    "forced", [{"input": 12}, {"input": -1}, {"input": "red"}, {"lamps": [[1]]}, {"lamps": [1, 1]}]
)
def test_an_impossible_value_gets_no_description(forced):
    with pytest.raises(WorldError, match="cannot change"):
        Slate().do(**forced).describe()


@pytest.mark.parametrize(
    ("change", "widths", "parents", "cut"),
    [
        (Set(variable="middle", value=5), [6, 6, 6], set(), {"cause", "step"}),
        (Add(variable="middle", amount=2), [5, 6, 7], {"cause", "step"}, set()),
        (Copy(variable="middle", source="bystander"), [8, 8, 8], {"bystander"}, {"cause", "step"}),
        (Use(variable="middle", alternative="doubled"), [3, 5, 7], {"cause"}, {"step"}),
    ],
)
def test_a_change_reaches_descendants_and_cuts_the_right_edges(change, widths, parents, cut):
    world, factual = chain_outcome()
    changed = world.do(change)
    assert changed.run(factual.units).pairs() == [([[k]], [[1] * width]) for k, width in enumerate(widths, 1)]
    assert set(changed.graph.predecessors("middle")) == parents
    assert set(changed.graph.graph["cut"]) == {(parent, "middle") for parent in cut}
    assert world.run(factual.units)["width"].tolist() == [3, 4, 5]


def test_the_graph_comes_from_the_arguments():
    edges = {("cause", "middle"), ("step", "middle"), ("middle", "width"), ("width", "output"), ("cause", "input")}
    assert set(Chain().graph.edges) == edges


def test_each_unit_may_have_its_own_wiring():
    world, factual = chain_outcome()
    use, copy = Use(variable="middle", alternative="doubled"), Copy(variable="width", source="cause")
    interventions = [Intervention.of(use, cause=3), Intervention.of(copy), Intervention.of(use)]
    changed = world.counterfactual(factual, interventions)
    assert changed.pairs() == [([[3]], [[1] * 7]), ([[2]], [[1] * 2]), ([[3]], [[1] * 7])]
    assert not changed["width"].flags.writeable


def test_interventions_compose_and_may_set_the_rule():
    world, factual = chain_outcome()
    changed = world.do(step=2).counterfactual(factual, Intervention.of(Add(variable="width", amount=1)))
    assert changed["width"].tolist() == [5, 6, 7]


def test_an_edge_can_be_reversed_but_a_cycle_is_refused():
    world, factual = chain_outcome()
    backwards = Copy(variable="cause", source="middle")
    assert world.do(backwards, middle=2).run(factual.units)["cause"].tolist() == [2, 2, 2]
    with pytest.raises(WorldError, match=r"cycle: .*cause"):
        world.do(backwards)


def test_a_forced_grid_does_not_follow_the_size_of_its_cut_parents():
    world, factual = chain_outcome()
    assert world.do(output=4, width=9).run(factual.units).pairs() == world.do(output=4).run(factual.units).pairs()


def test_one_grid_of_a_ragged_batch_is_turned_and_edited_at_its_own_size():
    world, factual = chain_outcome()
    mark, turn = Set(variable="output", where=cell(0, 0), value=9), Transform(variable="output", symmetry="turn-left")
    flip = Transform(variable="output", symmetry="flip-horizontal")
    changed = world.counterfactual(factual, [Intervention.of(mark, flip), Intervention.of(mark, turn), Intervention()])
    assert [output for _, output in changed.pairs()] == [rows("119"), rows("1/1/1/9"), rows("11111")]
    with pytest.raises(WorldError, match="outside"):
        world.counterfactual(factual, Intervention.of(Set(variable="output", where=cell(0, 3), value=9)))


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Chain().do(midle=1), "unknown variable 'midle'; did you mean 'middle'"),
        (lambda: Chain().do(Copy(variable="middle", source="caus")), "did you mean 'cause'"),
        (lambda: Chain().do(Use(variable="middle", alternative="double")), "did you mean 'doubled'"),
        (lambda: Chain().do(middle=lambda: 1), "a function is not data"),
        (lambda: Chain({"stp": 1}), "did you mean 'step'"),
        (lambda: Chain({"step": 3}), "3 is not one of 1, 2"),
        (lambda: Chain(sise=3), "did you mean 'size'"),
        (lambda: causalarc.world("dky5", size=16), "size=16 is impossible: give a whole number from 3 to 15"),
        (lambda: Choice((1, 2), (1, -1)), "negative"),
        (lambda: Arrangement(Choice((1, 2)), 3), "3 different entries from 2"),
    ],
)
def test_a_mistake_is_named(attempt, message):
    with pytest.raises(WorldError, match=message):
        attempt()


def writes_to_its_parent(self, middle):
    middle += 1
    return middle


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"width": mechanism(lambda self, midle: midle)}, "width reads an unknown variable 'midle'"),
        ({"width": mechanism(lambda self, output: output)}, "cycle"),
        ({"width": mechanism(lambda self, middle: 3)}, r"width gave the shape \(\) for a batch of 2"),
        ({"width": mechanism(writes_to_its_parent)}, "read-only"),
        ({"output": mechanism(lambda self, input: input / 2)}, "output must give integers"),
        ({"graph": exogenous(Choice((1, 2)))}, "'graph' belongs to the engine"),
    ],
)
def test_an_unsound_world_is_refused(body, message):
    def run():
        world = type("Broken", (Chain,), body)()
        world.run(world.sample_units(2))

    with pytest.raises(WorldError, match=message):
        run()


def test_finite_domains_list_their_members_with_their_prior():
    members, prior = Vector(Choice((1, 2), (1, 3)), 2).members()
    assert members.tolist() == [[1, 1], [1, 2], [2, 1], [2, 2]]
    assert prior.tolist() == [1 / 16, 3 / 16, 3 / 16, 9 / 16]
    members, prior = Arrangement(Choice((1, 2, 3)), 2).members()
    assert members.tolist() == [[1, 2], [1, 3], [2, 1], [2, 3], [3, 1], [3, 2]]
    assert prior.tolist() == [1 / 6] * 6
