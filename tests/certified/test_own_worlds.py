from pathlib import Path

import numpy as np
import pytest

import causalarc
from causalarc.errors import WorldError
from causalarc.scms import Arrangement, Choice, Color, Intervention, Set, Switch, exogenous, mechanism, offer, rule
from causalarc.scms.inference.interface import Observation
from causalarc.scms.registry import load_file
from tests.certified.brute_force import assert_certificates_hold

[ThreeLamps] = load_file(Path(__file__).parents[2] / "examples" / "three_lamps.py")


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
