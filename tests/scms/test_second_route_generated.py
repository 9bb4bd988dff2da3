"""Every label that the paper's worlds generate is reproduced from the grids and the descriptions alone."""

from copy import deepcopy

import pytest

from causalarc.scms.model import structure_of
from causalarc.scms.registry import built_in
from tests.generators.support import records, suite_records
from tests.second_route import APPLY
from tests.second_route.common import cells_of, colors_in
from tests.second_route.tasks import disagreements, pairs_of


def of_world(name, suite="standard"):
    tasks = [task for task in suite_records(suite) if task["world"]["name"] == name]
    assert len(tasks) == 12
    return tasks


def test_the_second_route_covers_the_papers_worlds():
    assert {name for name, world in built_in().items() if world.paper_id} == set(APPLY)


@pytest.mark.parametrize("name", APPLY)
@pytest.mark.parametrize("suite", ["standard", "paper"])
def test_a_suite_agrees_and_uses_every_kind_that_it_should(suite, name):
    tasks = of_world(name, suite)
    assert [fault for task in tasks for fault in disagreements(task)] == []
    offers = structure_of(built_in()[name]).offers
    used = {pair["kind"] for task in tasks for pair, _ in pairs_of(task) if "kind" in pair}
    assert used == {kind for kind, offer in offers.items() if offer.paper or suite == "standard"}


@pytest.mark.parametrize("name", APPLY)
def test_extreme_sizes_and_difficulties_agree(name):
    sizes = built_in()[name].sizes()
    tasks = records(4, worlds=[name], size=[sizes[0], sizes[-1]], difficulty=[0, 1])
    assert len({str(task["world"]["options"]) for task in tasks}) == 4
    assert [fault for task in tasks for fault in disagreements(task)] == []


@pytest.mark.parametrize("name", APPLY)
def test_a_world_offers_three_kinds_beyond_the_papers(name):
    assert sum(not offer.paper for offer in structure_of(built_in()[name]).offers.values()) >= 3


@pytest.mark.parametrize("name", APPLY)
def test_the_second_route_notices_a_wrong_cell(name):
    task = deepcopy(of_world(name)[0])
    for question in (*task["test"], *task["questions"]):
        question["output"][-1][-1] = (question["output"][-1][-1] + 1) % 10
    assert len(disagreements(task)) == 3


def test_the_second_route_notices_a_false_description():
    task = deepcopy(of_world("up-left-rays")[0])
    task["questions"][1]["do"]["description"] = "Turn the input by a half turn."
    (fault,) = disagreements(task)
    assert fault.startswith("the description is not what was done")


def test_the_width_does_not_tell_how_far_to_stretch():
    for task in of_world("stretch-by-count"):
        first, second = task["train"][:2]
        assert len(first["input"][0]) == len(second["input"][0])
        assert len(first["output"][0]) != len(second["output"][0])


@pytest.mark.parametrize("name", ["rarest-color", "count-rectangles"])
def test_the_first_demo_shows_that_ties_go_by_color_and_not_by_place(name):
    for task in of_world(name):
        grid, output = task["train"][0]["input"], task["train"][0]["output"]
        bars = [(sum(map(bool, row)), row[0]) for row in output]
        assert bars != sorted(bars, key=lambda bar: (bar[0], cells_of(grid, bar[1])[0]))


@pytest.mark.parametrize("name", ["first-color-wins", "latest-color-wins"])
def test_the_demos_show_what_paint_does_past_a_source_and_past_a_grey(name):
    for task in of_world(name):
        first, second = task["train"][:2]
        assert any(len(set(colors_in([row[:-1]])) - {5}) > 1 for row in first["input"])
        greys = cells_of([row[:-1] for row in second["input"]], 5)
        assert {second["output"][r][c] == 5 for r, c in greys} == {True, False}


def test_no_drips_input_is_without_a_source_or_uses_the_outputs_colors():
    for task in of_world("overlap-drips", "paper"):
        for pair, _ in pairs_of(task):
            assert not {3, 4} & set(colors_in(pair["input"]))
            assert "do" in pair or 7 in colors_in(pair["input"])
