from itertools import combinations
from math import sqrt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from causalarc.evaluators.statistics import difference_interval, effective_size, pass_at, share_interval

UNEVEN = [2, 3, 5, 8, 10, 15, 20, 30, 40, 60, 80, 120]


@given(st.lists(st.booleans(), min_size=1, max_size=60))
def test_without_clusters_it_is_wilsons_interval(right):
    wilson = binomtest(sum(right), len(right)).proportion_ci(method="wilson")
    assert share_interval(right, range(len(right))) == pytest.approx(tuple(wilson))


@given(st.lists(st.booleans(), min_size=1, max_size=40), st.integers(2, 9))
def test_asking_the_same_again_adds_no_certainty(right, times):
    clusters = list(range(len(right)))
    assert share_interval(right * times, clusters * times) == pytest.approx(share_interval(right, clusters))


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5)), min_size=1, max_size=60))
def test_an_interval_holds_its_estimate_and_clusters_never_narrow_it(rows):
    right, clusters = zip(*rows, strict=True)
    low, high = share_interval(right, clusters)
    assert 0 <= low <= np.mean(right) <= high <= 1
    assert 1 <= effective_size(right, clusters) <= len(rows)


def test_without_clusters_a_difference_has_bonett_and_prices_interval():
    gained, lost = (7 + 1) / (21 + 2), (1 + 1) / (21 + 2)
    half = 1.96 * sqrt((gained + lost - (gained - lost) ** 2) / 23)
    expected = (gained - lost - half, gained - lost + half)
    assert difference_interval([1] * 7 + [-1] + [0] * 13, range(21)) == pytest.approx(expected, abs=1e-4)


@given(st.lists(st.booleans(), min_size=1, max_size=8), st.integers(1, 8))
def test_pass_at_k_is_the_share_of_subsets_with_a_right_sample(samples, k):
    k = min(k, len(samples))
    assert pass_at(k, sum(samples), len(samples)) == pytest.approx(np.mean([any(s) for s in combinations(samples, k)]))


def draw(rng, sizes, accuracy, correlation):
    """Each cluster has an accuracy of its own, from a beta distribution."""
    weight = 1 / correlation - 1
    chances = np.repeat(rng.beta(accuracy * weight, (1 - accuracy) * weight, len(sizes)), sizes)
    return (rng.random(len(chances)) < chances).astype(int)


def coverage(interval, sample, sizes, truth, clustered=True):
    rng, clusters = np.random.default_rng(0), np.repeat(range(len(sizes)), sizes).tolist()
    ends = np.array([interval(sample(rng), clusters if clustered else range(len(clusters))) for _ in range(600)])
    return np.mean((ends[:, 0] <= truth) & (truth <= ends[:, 1]))


@pytest.mark.parametrize("sizes", [[3] * 100, [20] * 10, UNEVEN], ids=["tasks", "few rules", "uneven rules"])
@pytest.mark.parametrize(("accuracy", "correlation"), [(0.5, 0.1), (0.3, 0.5), (0.05, 0.3)])
def test_intervals_cover_the_truth(sizes, accuracy, correlation):
    def scores(rng, accuracy=accuracy):
        return draw(rng, sizes, accuracy, correlation)

    assert coverage(share_interval, scores, sizes, accuracy) >= 0.92
    assert coverage(difference_interval, lambda rng: scores(rng, accuracy + 0.1) - scores(rng), sizes, 0.1) >= 0.92


def test_the_simulation_tells_a_bad_interval_from_a_good_one():
    def scores(rng):
        return draw(rng, [20] * 30, 0.4, 0.3)

    assert coverage(share_interval, scores, [20] * 30, 0.4, clustered=False) < 0.7
    assert 0.93 < coverage(share_interval, scores, [20] * 30, 0.4) < 0.985
