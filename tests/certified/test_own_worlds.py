import re
from pathlib import Path

import numpy as np
import pytest

import causalarc
from benchmarks.own_worlds import users_world
from causalarc.errors import WorldError
from causalarc.scms import (
    Arrangement,
    Choice,
    Color,
    Intervention,
    Set,
    Switch,
    Vector,
    exogenous,
    mechanism,
    offer,
    rule,
)
from causalarc.scms.inference.interface import Evidence, Observation
from causalarc.scms.registry import load_file
from tests.certified.brute_force import BruteForce, assert_certificates_hold

EXAMPLES = Path(__file__).parents[2] / "examples"
[ThreeLamps], [Garden] = load_file(EXAMPLES / "three_lamps.py"), load_file(EXAMPLES / "garden.py")


def test_an_author_writes_no_inference():
    tasks = causalarc.generate(worlds=ThreeLamps, n=4)
    for task in tasks:
        assert_certificates_hold(task)
        assert [q.certificate.ceiling for q in task.questions] == [0.333333, 0.25]
    assert causalarc.evaluate(tasks, "ideal").summary["accuracy"] == 1


class Relabelled(ThreeLamps):
    """Its rules look alike in distribution, though not unit by unit: the code only renames a hidden value."""

    code = rule(Arrangement(Color((1, 2, 3)), 3))
    raw = exogenous(Choice((0, 1, 2)))

    @mechanism(Color((1, 2, 3)))
    def signal(self, code, raw):
        return code[np.arange(len(raw)), raw]


def test_look_alikes_are_found_by_distribution():
    world = Relabelled({"lever": 0, "code": [1, 2, 3]})
    lamps = Intervention.of(lamp_a=1, lamp_b=2, lamp_c=3)
    question = [Observation([[4, 0, 0, 0], [1, 2, 3, 6]], do=lamps)]
    inference = world.inference()
    assert inference.knowing(world.rule).predict(question) == {((1,),): 1}
    assert inference.look_alikes(world.rule).predict(question) == pytest.approx({((k,),): 1 / 3 for k in (1, 2, 3)})


class Huge(ThreeLamps):
    lever = rule(Arrangement(Choice(range(20)), 10))


class OpenNoise(ThreeLamps):
    @exogenous
    def length(self, rng):
        return rng.integers(1, 4)


class NeverCovered(ThreeLamps):
    covered = exogenous(Switch(0))


class OneLampAtATime(ThreeLamps):
    @offer
    def set_lamps(self, pick):
        return Set(variable=pick.one(("lamp_a", "lamp_b", "lamp_c")), value=pick.one((1, 2, 3)))


class Misread(ThreeLamps):
    def read(self, grid):
        return {**super().read(grid), "lamp_a": 1}


class Peeking(ThreeLamps):
    @offer
    def set_lamps(self, pick, length):
        return Set(variable="lamp_a", value=min(length, 3))


class Undeclared(ThreeLamps):
    frame = exogenous(Color((6, 7)))


class Blurred(ThreeLamps):
    @mechanism
    def output(self, color, length):
        return np.stack([color, length // 2], axis=1)[:, None]


@pytest.mark.parametrize(
    ("world", "reason"),
    [
        (Huge, "670,442,572,800 values, and the limit"),
        (OpenNoise, "length bears on the answer, so it needs a finite domain"),
        (NeverCovered, "hidden noise"),
        # The best guess from below gets 2/3.
        (OneLampAtATime, "L2 needs a ceiling of at most 0.5, .* 0.666667.* With ceiling=0.67, this task and 15"),
        (Misread, "`read` gives lamp_a=1, but the grid was drawn from lamp_a=[23]"),
        (Peeking, "looks at length"),
        (Undeclared, "frame must be declared with visible=True"),
        (Blurred, "draw the same output"),
    ],
)
def test_a_world_that_cannot_be_certified_is_told_why(world, reason):
    with pytest.raises(WorldError, match=reason):
        causalarc.generate(worlds=world, n=50)


class NeverShown(Garden):
    @mechanism(Vector(Color([5]), 4), visible=True)
    def soil(self, covered):
        return np.full((len(covered), 4), 5)


class Unconfounded(Garden):
    timer = exogenous(Color((1, 2, 3)))

    @mechanism(Color((1, 2, 3)), label="the sprinkler", visible=True)
    def sprinkler(self, timer):
        return timer


class AlwaysShown(Garden):
    covered = exogenous(Switch(0))


class ThreeSources(Garden):
    source = rule(Choice(["rain", "sprinkler", "more"]))


class SeasonDrawn(Garden):
    source = rule(Choice(["rain", "sprinkler", "season"]))

    @offer
    def set_one(self, pick):  # so that every intervention covers the season up
        return [Set(variable="rain", value=pick.one((1, 2))), Set(variable="sprinkler", value=3)]


class Clay(Garden):
    drains = exogenous(Vector(Switch(0.1), 4))


@pytest.mark.parametrize(
    ("world", "reason"),
    [
        (NeverShown, r"L1 needs an answer that the input settles, but hidden values \(drains\) .* Example: with rain="),
        (
            Unconfounded,
            r"L2 needs a ceiling .* is 1\. Example: after .* no other rule agrees with this one.* is set\.$",
        ),
        (AlwaysShown, r"L3 needs a ceiling .* is 1\. Example: with rain=.* noise that some inputs cover.* own\.$"),
    ],
)
def test_a_refusal_names_the_rung_and_an_example_and_no_option_that_cannot_help(world, reason):
    with pytest.raises(WorldError, match=reason):
        causalarc.generate(worlds=world, n=1)


@pytest.mark.slow
@pytest.mark.parametrize(("world", "rung", "ceiling"), [(ThreeSources, 0, 2 / 3), (Clay, 1, 0.9**4 / (1 - 0.1**4))])
def test_the_option_that_a_refusal_suggests_works(world, rung, ceiling):
    with pytest.raises(WorldError) as refusal:
        causalarc.generate(worlds=world, n=4)
    assert "Draw those values" not in str(refusal.value)  # it does so already
    [suggested] = re.findall(r"With ceiling=([\d.]+), this task and 15 others could be made", str(refusal.value))
    for task in causalarc.generate(worlds=world, n=4, options={"ceiling": float(suggested)}):
        assert task.questions[rung].certificate.ceiling == pytest.approx(ceiling, abs=1e-6)


@pytest.mark.slow
def test_a_confounder_that_is_drawn_as_the_cause_is_told_to_be_a_rival():
    with pytest.raises(WorldError, match=r"hidden values \(season.* give that rule the weight 0"):
        causalarc.generate(worlds=SeasonDrawn, n=8)


@pytest.mark.slow
def test_noise_may_mask_the_effect():
    for task in causalarc.generate(worlds=Garden, n=2):
        assert_certificates_hold(task)


class Sandy(Garden):
    """Most often every bed drains, and then no intervention has an effect."""

    drains = exogenous(Vector(Switch(0.8), 4))


def test_ideal_below_plays_the_guess_that_the_ceiling_is_the_chance_of():
    [task] = causalarc.generate(worlds=Sandy, n=1)
    run = causalarc.evaluate(task, "ideal-below", settings=["cr"])
    [guess] = next(run.records()).result.attempts
    # One given bed holds water, given that some bed does.
    assert guess.evidence["chance"] == pytest.approx(0.2 * 0.8**3 / (1 - 0.8**4), abs=1e-6)
    assert guess.evidence["chance"] == task.questions[-1].certificate.ceiling
    assert np.count_nonzero(guess.value) == 1


def test_with_too_few_demos_ideal_below_still_weighs_every_rule():
    world = Sandy({"source": "rain"})
    covered = [[0, 0, 0, 0], [5, 5, 5, 5]]
    do = Intervention.of(rain=2, sprinkler=3)
    question = [Observation([[1, 1, 1, 1], *covered], [[1, 0, 0, 0]]), Observation([[2, 2, 3, 3], *covered], do=do)]
    chances = world.inference().below(Evidence([], settled=False), question)
    assert len(chances) == 2 * 15  # the colour of either cause, in any beds but none
    assert sum(chances.values()) == pytest.approx(1)


class Twice(Garden):
    """Two of its rules differ only in name, so no demos can tell them apart."""

    source = rule(Choice(["rain", "sprinkler", "more", "less"]))
    spare = rule(Choice([0, 1]))


def test_the_demos_need_not_settle_the_rule():
    tasks = causalarc.generate(worlds=Twice, n=2)
    for task in tasks:
        assert len(BruteForce(task).rules_that_fit()) > 1
        assert_certificates_hold(task)


@pytest.mark.parametrize("shape", ["chain", "tree"])
@pytest.mark.parametrize("shown", [True, False])
@pytest.mark.slow
def test_a_world_of_many_variables_is_certified(shape, shown):
    [task] = causalarc.generate(worlds=users_world(shape, shown, n=12), n=1)
    assert causalarc.evaluate(task, "ideal").summary["accuracy"] == 1
    world, l3 = causalarc.world(task), task.questions[-1]
    assert world.probability({"output": l3.output}, do=l3.do, factual=l3.factual) == pytest.approx(1)


@pytest.mark.parametrize(("shape", "shown"), [("chain", False), ("tree", True)])
@pytest.mark.slow
def test_summing_out_in_stages_gives_the_certificates_of_brute_force(shape, shown, monkeypatch):
    monkeypatch.setattr("causalarc.scms.inference.tables.compiled._SMALL", 0)  # as for a large world
    [task] = causalarc.generate(worlds=users_world(shape, shown, n=4), n=1)
    assert_certificates_hold(task)
