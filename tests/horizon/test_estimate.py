"""The horizon of planted models, and of runs whose verdicts are set by the test."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, strategies

import causalarc
from causalarc.evaluators.horizon.curve import Curve, Tally
from causalarc.evaluators.horizon.summary import horizons
from causalarc.evaluators.metrics import Metrics
from causalarc.evaluators.records import Asked, Judged, Manifest, ProblemResult, SolverRecord
from causalarc.evaluators.rows import row_of
from tests.horizon.planted import MODELS, adaptive, logistic, trials


def answers(level, verdicts, *, task=None, setting="cr", **tags):
    """Problems at L3, with so many of each verdict. With a `task`, they are all of that one."""
    for number, verdict in enumerate(Counter(verdicts).elements()):
        name = f"{level}-{tags}-{task or number}"
        asked = Asked(
            id=f"{name}:{setting}{number}:all", task_id=name, setting=setting, rung="L3", demos="all",
            tags={"level": level, **tags}, messages=[], answer=None, form="grid", expected=[[1]],
        )  # fmt: skip
        failed = {"error": "down"} if verdict == "error" else {"attempts": [Judged(verdict=verdict)]}
        yield row_of(asked, ProblemResult(id=asked.id, verdict=verdict, **failed))


def right(level, correct, n=40, **tags):
    return answers(level, {"correct": correct, "wrong": n - correct}, **tags)


def horizon_of(*groups, attempts=1):
    manifest = Manifest(
        version="0", source="", fingerprint="", digest="", solver=SolverRecord(name="x"), attempts=attempts,
        prompts={}, n=0, options=["equations", "level"],
    )  # fmt: skip
    found = horizons(Metrics.of(row for group in groups for row in group), manifest)
    return found and found["L3"]


@pytest.mark.parametrize("floor", [0, 0.3])
@pytest.mark.parametrize("shape", [logistic(0.7), logistic(1.5, top=0.85), logistic(0.5, bottom=0.2)])
def test_exact_shares_give_the_planted_horizon_and_curve(shape, floor):
    levels = np.arange(1, 15)
    chances = floor + (1 - floor) * shape(levels - 6.3)
    curve = Curve([Tally(level, chance, 1000, floor) for level, chance in zip(levels, chances, strict=True)])
    assert curve.horizon()["level"] == pytest.approx(6.3, abs=0.2)
    assert curve.accuracy(levels) == pytest.approx(chances, abs=0.04)


@pytest.mark.slow
def test_150_problems_find_planted_horizons():
    names = "medium: in 3 levels", "slips on 15% at every level", "near level 1"
    errors, covered, widths = np.vstack([trials(MODELS[name], adaptive, runs=5) for name in names]).T
    assert np.mean(errors <= 1) >= 0.9
    assert covered.mean() >= 0.9
    assert np.median(widths) < 2.5


@given(
    strategies.lists(strategies.tuples(strategies.floats(0, 1), strategies.integers(1, 10**5)), min_size=1, max_size=5)
)
def test_any_scores_give_a_level_inside_its_interval_and_inside_the_levels(scores):
    found = Curve([Tally(3 * k + 2, share, n, 0.1) for k, (share, n) in enumerate(scores)]).horizon()
    assert 2 <= found["interval"][0] <= found["level"] <= found["interval"][1] <= 3 * len(scores) - 1


def test_the_floor_is_the_ceiling_of_all_attempts():
    def scores(**tags):
        return right(1, 36, **tags), right(2, 28, **tags), right(3, 20, **tags), right(4, 12, **tags)

    # Halfway from 40% to 100% is 70%.
    assert horizon_of(*scores())["level"] == pytest.approx(3, abs=0.25)
    assert horizon_of(*scores(ceiling=0.4))["level"] == pytest.approx(2, abs=0.25)
    assert horizon_of(*scores(ceiling=0.2), attempts=2)["level"] == pytest.approx(2, abs=0.25)
    assert horizon_of(*scores(ceiling=0.4), attempts=3)["level"] is None


def test_perfectly_separated_answers_leave_the_whole_gap_open():
    found = horizon_of(right(1, 40), right(4, 40), right(8, 0), right(12, 0))
    assert (found["interval"], found["bound"]) == ([4, 8], None)
    assert found["level"] == pytest.approx(6, abs=0.1)


@pytest.mark.parametrize(("scores", "level", "bound"), [((40, 38, 30), 4, "above"), ((0, 0, 0), 1, "below")])
def test_a_crossing_outside_the_levels_is_a_bound(scores, level, bound):
    found = horizon_of(*(right(at, correct, ceiling=0.1) for at, correct in zip((1, 2, 4), scores, strict=True)))
    assert (found["level"], found["bound"], found["open"]) == (level, bound, [bound])
    assert found["interval"] == [level, level]


def test_slips_at_an_easy_level_do_not_move_the_horizon():
    found = horizon_of(right(1, 24), right(2, 40), right(3, 39), right(4, 38), right(5, 20), right(6, 2))
    assert found["level"] == pytest.approx(5, abs=0.2)


def test_unanswered_problems_never_count_against_a_model():
    whole = right(1, 20, 20), right(2, 20, 20), right(3, 20, 20), right(4, 0, 20)
    lost = Counter(truncated=60, error=20, refused=10, correct=20)
    found = horizon_of(right(1, 20, 20), right(2, 20, 20), answers(3, lost), right(4, 0, 20), answers(5, {"error": 5}))
    assert found["level"] == horizon_of(*whole)["level"]
    assert (found["n"], found["cut_off"]) == (80, 60)
    assert found["unanswered"] == {"truncated": 60, "error": 25, "refused": 10}
    assert 2 < found["within_token_limit"]["level"] < 3


def test_a_level_with_no_answer_is_no_evidence_of_a_crossing():
    found = horizon_of(right(1, 40), right(2, 40), answers(3, {"truncated": 40}))
    assert (found["level"], found["bound"]) == (2, "above")
    assert horizon_of(answers(1, {"error": 3}), answers(2, {"error": 3}))["level"] is None


def test_problems_of_one_task_count_as_one():
    def width(**shared):
        low, high = horizon_of(right(1, 36, **shared), right(3, 22, **shared), right(5, 4, **shared))["interval"]
        return high - low

    assert width(task="one") > 2 * width()


def test_other_options_are_never_pooled():
    def cliff(after, **tags):
        return [row for level in range(1, 6) for row in right(level, 10 * (level <= after), 10, **tags)]

    found = horizon_of(cliff(4, equations="shown"), cliff(1, equations="hidden"))
    assert [(one["where"], one["interval"]) for one in (found, *found["others"])] == [
        ({"equations": "hidden"}, [1, 2]),
        ({"equations": "shown"}, [4, 5]),
    ]
    assert horizon_of(cliff(4, kind="a"), cliff(4, kind="b"))["others"] == []


def test_one_level_gives_no_horizon():
    assert horizon_of(right(3, 20)) is None
    assert horizon_of(right(3, 20, equations="shown"), right(4, 20, equations="hidden")) is None


def test_a_sweep_of_real_tasks_reports_it():
    tasks = causalarc.generate("circuit", n=12, options={"level": [4, 2], "equations": ["hidden", "shown"]})
    found = causalarc.evaluate(tasks, "limited-100").summary["horizon"]
    assert list(found) == ["L1", "L2", "L3"]
    for rung in found.values():
        assert (rung["where"], rung["bound"]) == ({"equations": "hidden"}, None)
        assert [(one["level"], one["correct"], one["n"]) for one in rung["levels"]] == [(2, 3, 3), (4, 0, 3)]
        assert rung["others"][0]["bound"] == "above"
    assert 0.1 < found["L3"]["levels"][0]["floor"] < 0.5
