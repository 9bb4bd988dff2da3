from collections import Counter

import jsonschema
import numpy as np
import orjson
import pytest

import causalarc
from causalarc.errors import InputError
from causalarc.generators.fanout import stream_lines
from causalarc.generators.recipes import make_plan
from causalarc.generators.records import task_lines
from causalarc.grids.replay import shortcut
from causalarc.scms import SCM, Choice, Set, evidence, exogenous, mechanism, offer, registry
from causalarc.tasks.schema import task_schema
from tests.generators.support import records, suite_records
from tests.second_route import APPLY
from tests.second_route.tasks import pairs_of

both_suites = pytest.mark.parametrize("suite", ["standard", "paper"])


def grids(pair):
    return pair["input"], pair["output"]


@pytest.mark.slow
@both_suites
def test_a_task_is_the_same_alone_and_in_any_slice(suite):
    plan, whole = make_plan(suite, options={"counterfactuals": 2}), suite_records(suite)
    alone_or_scattered = [*range(100, 120), 239, 3, 43]
    assert list(map(orjson.loads, task_lines(plan, alone_or_scattered))) == [whole[i] for i in alone_or_scattered]


@pytest.mark.slow
def test_workers_give_the_same_bytes():
    plan = make_plan("standard", seed=3)
    assert list(stream_lines(plan, range(5, 30), workers=2)) == list(stream_lines(plan, range(5, 30)))


@pytest.mark.slow
@both_suites
def test_a_record_is_enough_to_make_it_again(suite):
    for record in suite_records(suite)[40:60]:
        world, origin = record["world"], record["origin"]
        own = world["options"] | world["rule"] | origin["options"]
        options = {f"{world['name']}.{name}": value for name, value in own.items()}
        (again,) = causalarc.generate(origin["suite"], n=1, seed=origin["seed"], start=origin["index"], options=options)
        assert again.record() == record


def test_seeds_share_no_task_and_no_id():
    tasks = [task for seed in (0, 1) for task in records(30, worlds=["color-histogram"], seed=seed)]
    assert len({task["id"] for task in tasks}) == len({str(task["test"]) for task in tasks}) == 60


@both_suites
def test_tasks_are_spread_evenly(suite):
    assert Counter(task["world"]["name"] for task in suite_records(suite)) == dict.fromkeys(APPLY, 12)


def test_the_numbers_of_demos_are_options():
    (task,) = records(1, worlds=["dky5"], demos=2, counterfactuals=3, interventional=4)
    assert [len(demo["counterfactuals"]) for demo in task["train"]] == [3, 3]
    assert (len(task["interventional"]), len(task["test"])) == (4, 1)
    assert [question["rung"] for question in task["questions"]] == ["L2", "L3"]


@pytest.mark.slow
@both_suites
def test_grids_are_legal_and_nothing_repeats(suite):
    for task in suite_records(suite):
        pairs = [pair for pair, _ in pairs_of(task)]
        for grid in (np.array(grid) for pair in pairs for grid in grids(pair)):
            assert (grid.ndim, grid.dtype.kind) == (2, "i")
            assert max(grid.shape) <= 30
            assert 0 <= grid.min() <= grid.max() <= 9
        assert len({str(grids(pair)) for pair in pairs}) == len(pairs)
        # Only a pair's own counterfactuals may share its input.
        units = {str(pair["input"]): pair["unit"] for pair in pairs}
        assert all(units[str(pair["input"])] == pair["unit"] for pair in pairs)


@both_suites
def test_an_l2_pair_is_a_fresh_unit_on_which_the_intervention_has_an_effect(suite):
    for task in suite_records(suite)[:40]:
        world = causalarc.world(task["world"]["name"], task["world"]["rule"], **task["world"]["options"])
        fresh = [*task["interventional"], task["questions"][0]]
        left_alone = world.run(world.draw_units([int(pair["unit"], 16) for pair in fresh])).pairs()
        shown = [grids(pair) for pair, _ in pairs_of(task)]
        assert not any(pair in shown for pair in left_alone)


def shortcut_guesses(question):
    """What can be guessed without the rule, in plain Python and apart from the package's own filter."""
    before, output, after = *grids(question["factual"]), question["input"]
    yield from (after, output, [[0] * len(row) for row in question["output"]])
    turned = [before, output]
    for step in range(8):
        if turned[0] == after:
            yield turned[1]
        turned = [grid[::-1] if step % 2 else [list(line) for line in zip(*grid, strict=True)] for grid in turned]
    if (len(before), len(before[0])) == (len(after), len(after[0])):
        cells = {(r, c): (old, after[r][c]) for r, row in enumerate(before) for c, old in enumerate(row)}
        colors = dict(cells.values())
        if len(colors) == len(set(cells.values())):
            yield [[colors.get(value, value) for value in row] for row in output]
        edits = {place: new for place, (old, new) in cells.items() if old != new}
        yield [[edits.get((r, c), value) for c, value in enumerate(row)] for r, row in enumerate(output)]


def has_a_shortcut(question):
    return question["output"] in shortcut_guesses(question)


def test_no_shortcut_answers_an_l3_question_of_standard():
    assert [task["id"] for task in suite_records("standard") if has_a_shortcut(task["questions"][1])] == []


def test_the_filter_refuses_exactly_the_questions_that_have_a_shortcut():
    questions = [task["questions"][1] for task in suite_records("paper")]
    refused = [
        shortcut(*(tuple(map(np.array, grids(pair))) for pair in (question, question["factual"]))) is not None
        for question in questions
    ]
    assert refused == list(map(has_a_shortcut, questions))
    assert 0.5 < np.mean(refused) < 0.9


def test_records_pass_the_published_schema_under_a_plain_validator():
    jsonschema.Draft202012Validator.check_schema(task_schema())
    validator = jsonschema.Draft202012Validator(task_schema())
    small = ["dky5", "v4bg", "hlh2"]
    tasks = records(6, worlds=small, size=3, counterfactuals=3, demos=2)
    assert [error.message for task in tasks for error in validator.iter_errors(task)] == []
    tasks[0]["questions"][1]["factual"]["output"][0][0] = 10
    assert not validator.is_valid(tasks[0])


class Dot(SCM):
    """A sound world, which each case below breaks in one way."""

    shade = exogenous(Choice((1, 2)))

    @exogenous
    def input(self, rng):
        return rng.integers(1, 9, (2, 2))

    @mechanism
    def output(self, input):
        return input.swapaxes(1, 2)

    @offer
    def repaint(self, pick):
        return Set(variable="input", value=[[pick.between(1, 9), pick.between(1, 9)]])


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"input": exogenous(lambda self, rng: rng.integers(1, 2, (1, 1)))}, "too few different inputs; raise size"),
        ({"output": mechanism(lambda self, input: input.repeat(31, 1))}, "side over 30; change size"),
        ({"output": mechanism(lambda self, input: input)}, "set shortcuts=allow"),
        ({"output": mechanism(lambda self, input: input + 9)}, "not a colour 0-9"),
        ({"repaint": offer(lambda self, pick: Set(variable="shade", value=1))}, "change neither grid; lower counter"),
        ({"repaint": None}, "offers no intervention"),
        ({"never": evidence(lambda self, shade: shade == 3)}, "no demo passes never; change size"),
    ],
)
def test_a_hopeless_world_ends_in_a_message_that_says_what_to_change(body, message, monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})
    monkeypatch.setattr("causalarc.generators.sampler.MAX_ROUNDS", 40)
    assert len(records(1, worlds=[Dot])) == 1
    with pytest.raises(InputError, match=message):
        records(1, worlds=[type("Broken", (Dot,), body)])
