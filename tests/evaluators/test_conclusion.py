from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

import causalarc
from causalarc.evaluators.significance import holm, p_above, p_difference, p_in_words
from tests.evaluators.support import problem, write_run
from tests.evaluators.test_statistics import UNEVEN, draw

CUT_OFF = {"verdict": "truncated", "attempts": [{"verdict": "truncated"}]}
CHANCES = st.sampled_from([0.02, 0.25, 1 / 3, 0.5, 1.0])


@settings(max_examples=40)
@given(st.lists(st.tuples(st.booleans(), CHANCES), min_size=1, max_size=7))
def test_each_problem_is_held_to_its_own_ceiling_exactly(problems):
    right, chances = zip(*problems, strict=True)
    outcomes = np.array(list(product([0, 1], repeat=len(right))))
    weights = np.where(outcomes, chances, 1 - np.array(chances)).prod(axis=1)
    expected = weights[outcomes.sum(axis=1) >= sum(right)].sum()
    assert p_above(right, chances, range(len(right))) == pytest.approx(expected, abs=1e-11)


@settings(max_examples=40)
@given(st.lists(st.booleans(), min_size=1, max_size=30), st.integers(2, 6))
def test_asking_the_same_again_adds_no_evidence(right, times):
    once = binomtest(sum(right), len(right), 0.3, "greater").pvalue
    again = p_above(right * times, [0.3] * len(right) * times, list(range(len(right))) * times)
    assert once - 1e-11 <= again <= 4 * once + 1e-9


@pytest.mark.parametrize("sizes", [[1] * 60, [4] * 30, UNEVEN], ids=["tasks", "replicates", "uneven rules"])
def test_luck_is_seldom_significant_however_a_cluster_hangs_together(sizes):
    rng, clusters = np.random.default_rng(0), np.repeat(range(len(sizes)), sizes)
    runs = [draw(rng, sizes, 0.3, correlation) for correlation in (0.05, 0.5, 0.99) for _ in range(150)]
    ceilings = np.full(len(clusters), 0.3)
    assert np.mean([p_above(run, ceilings, clusters) <= 0.05 for run in runs]) <= 0.05
    assert np.mean([p_difference(a - b, clusters) <= 0.05 for a, b in zip(runs[::2], runs[1::2], strict=True)]) <= 0.06
    if max(sizes) > 1:
        assert np.mean([p_above(run, ceilings, np.arange(len(run))) <= 0.05 for run in runs]) > 0.08


def test_a_difference_has_mcnemars_p_value_and_replicates_leave_it_alone():
    pairs = [1] * 12 + [-1] * 3 + [0] * 20
    assert p_difference(np.array(pairs), range(35)) == pytest.approx(binomtest(3, 15).pvalue)
    assert p_difference(np.array(pairs * 3) / 7, list(range(35)) * 3) == pytest.approx(binomtest(3, 15).pvalue)
    assert p_difference(np.array([1, 1, 1, 1, 1, -1]), [0, 0, 0, 1, 1, 2]) == pytest.approx(2 * 2 / 8)
    assert p_difference(np.zeros(5), range(5)) == 1


def test_holms_correction_and_its_wording():
    assert holm({"a": 0.03, "b": 0.01, "c": 0.04}) == pytest.approx({"a": 0.06, "b": 0.03, "c": 0.06})
    assert [p_in_words(p) for p in (0.0009, 0.05, 0.0501, 1)] == ["p < 0.001", "p = 0.050", "p = 0.051", "p = 1.00"]


def rung(name, right, n, lost=0, **tags):
    """The first `right` are right, and the last `lost` were cut off."""
    tags = {"certified": True, **({} if name == "L1" else {"ceiling": 0.3}), **tags}
    return [problem(k, name, k < right, CUT_OFF if k >= n - lost else {}, **tags) for k in range(n)]


@pytest.fixture
def concluded(tmp_path):
    folders = (tmp_path / str(k) for k in range(99))
    return lambda problems, **manifest: write_run(next(folders), problems, **manifest).summary["conclusion"]


def test_the_sentence_names_where_a_solver_stops(concluded):
    found = concluded(rung("L1", 100, 100) + rung("L2", 42, 100) + rung("L3", 28, 100))
    assert found["highest_rung"] == "L2"
    assert found["rungs"]["L2"]["p"] == pytest.approx(2 * binomtest(42, 100, 0.3, "greater").pvalue)
    assert found["text"] == (
        "beats every shortcut at L1 (p < 0.001) and what observation allows at L2 (p = 0.015); "
        "at L3 it does no better than without the factual output, to within 10 points."
    )


def test_a_rung_that_passes_only_before_the_correction_is_not_credited(concluded):
    assert concluded(rung("L2", 39, 100))["highest_rung"] == "L2"
    assert concluded(rung("L2", 39, 100) + rung("L3", 30, 100))["highest_rung"] is None


@pytest.mark.parametrize(("right", "n"), [(2, 2), (0, 3), (3, 10), (5, 10), (36, 100)])
def test_too_few_problems_tell_nothing_and_the_number_needed_settles_it(concluded, right, n):
    found = concluded(rung("L2", right, n))
    needed = found["rungs"]["L2"]["needed"]
    assert found["text"] == f"cannot tell at L2 (needs about {needed} tasks, and has {n})."
    assert found["highest_rung"] is None
    assert concluded(rung("L2", round(needed * right / n), needed))["rungs"]["L2"]["finding"] != "cannot tell"


def test_what_was_never_answered_counts_neither_for_a_solver_nor_against_it(concluded):
    assert "no better" in concluded(rung("L3", 20, 100))["text"]
    assert concluded(rung("L3", 20, 100, lost=60))["text"].startswith("cannot tell at L3 (60 of 100 never answered")
    assert concluded(rung("L3", 30, 100, lost=70))["highest_rung"] is None
    assert "; 40 of 100 problems at L3 were never answered" in concluded(rung("L3", 60, 100, lost=40))["text"]


def test_a_solver_that_gives_no_answer_is_not_told_to_try_more_tasks(concluded):
    silent = {"verdict": "missing", "attempts": []}
    found = concluded([problem(k, "L2", False, silent, ceiling=0.3) for k in range(9)])
    assert (found["text"], found["rungs"]["L2"]["accuracy"]) == ("cannot tell at L2, where it gave no answer.", None)


def test_problems_that_are_not_certified_give_no_claim(concluded):
    plain = [problem(k, name, True) for k in range(30) for name in ("L1", "L3")]
    for problems in (plain, rung("L1", 30, 30, certified=False) + rung("L2", 30, 30, certified=False)):
        found = concluded(problems)
        assert (found["highest_rung"], found["text"][:8]) == (None, "no claim")
    found = concluded(rung("L3", 0, 30) + rung("L3", 30, 30, certified=False, demos="L1"))
    assert (found["highest_rung"], found["rungs"]["L3"]["n"]) == (None, 30)
    assert "leave out what is not certified: 30 of the problems" in found["text"]
    assert concluded(rung("L3", 0, 30) + rung("L3", 30, 30, apart=True, demos="L1"))["highest_rung"] is None


def test_one_rule_or_one_task_asked_many_times_is_one_piece_of_evidence(concluded):
    assert concluded(rung("L2", 40, 40, rule="one"))["rungs"]["L2"]["p"] == pytest.approx(0.3)
    variants = [row for demos in range(20) for row in rung("L2", 2, 2, demos=str(demos))]
    assert concluded(variants)["rungs"]["L2"]["p"] == pytest.approx(0.09)


def test_more_attempts_raise_the_ceiling_or_else_the_first_is_tested(concluded):
    assert concluded(rung("L2", 62, 100), attempts=2)["rungs"]["L2"]["bar"] == pytest.approx(0.6)
    late = {"attempts": [{"verdict": "wrong"}] * 3 + [{"verdict": "correct"}]}
    found = concluded([problem(k, "L2", True, late, ceiling=0.3) for k in range(50)], attempts=4)
    assert found["text"] == "at L2 it does no better than observation allows; only the first attempt is tested at L2."


def test_at_l1_it_must_beat_every_shortcut(concluded):
    def run(copied):
        shortcuts = [{"copy-input": False, "nearest-demo": k < copied} for k in range(30)]
        return [problem(k, "L1", k < 20, certified=True, shortcuts=shortcuts[k]) for k in range(30)]

    assert [concluded(run(copied))["highest_rung"] for copied in (10, 18)] == ["L1", None]


@pytest.mark.slow
def test_the_reference_solvers_are_placed_where_they_belong():
    tasks = causalarc.generate("ladder-v1", n=48)
    rungs = {"ideal": "L3", "ideal-below": "L1", "copy-input": None}
    assert {name: causalarc.evaluate(tasks, name).summary["conclusion"]["highest_rung"] for name in rungs} == rungs
