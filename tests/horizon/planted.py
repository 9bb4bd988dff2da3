"""Models whose horizons are known. Each gives, for a rung, its true horizon and its skill at any level."""

from collections import defaultdict

import numpy as np
from scipy.special import expit, logit

from causalarc.evaluators.horizon.adaptive import next_levels, shares_of
from causalarc.evaluators.horizon.curve import Curve, Tally

LEVELS = list(range(1, 15))
# About the ceilings of circuit with shown equations, which are the higher. L1 has none.
FLOORS = [defaultdict(float), *[defaultdict(lambda: 0.03, {1: 0.36, 2: 0.25, 3: 0.12})] * 2]


def logistic(scale, top=1.0, bottom=0.0):
    """Skill by the distance past the horizon. It falls from 73% to 27% over twice the scale."""
    return lambda past: bottom + (top - bottom) * expit(logit((0.5 - bottom) / (top - bottom)) - past / scale)


def planted(shape, low=3.0, high=12.0, drops=(0, 0, 0), guesses=True):
    """Each run draws its horizon afresh, so that no lucky place between two levels is tested alone."""

    def draw(rng):
        first = rng.uniform(low, high)
        return [(first - drop, chance_of(first - drop, floors)) for drop, floors in zip(drops, FLOORS, strict=True)]

    def chance_of(horizon, floors):
        def chance(level):
            floor, skill = floors[level], shape(level - horizon)
            lucky = floor + (1 - floor) * skill
            return lucky if guesses or skill >= 0.5 else skill * (1 + floor)

        return chance

    return draw


MODELS = {
    "a step": planted(lambda past: float(past < 0)),
    "steep: 90% to 10% in 1 level": planted(logistic(0.23)),
    "medium: in 3 levels": planted(logistic(0.68)),
    "shallow: in 6 levels": planted(logistic(1.37)),
    "slips on 15% at every level": planted(logistic(0.68, top=0.85)),
    "keeps 20% at every level": planted(logistic(0.68, bottom=0.2)),
    "a straight line over 6 levels": planted(lambda past: np.clip(0.5 - past / 6, 0, 1)),
    "a cliff, then a long tail": planted(lambda past: logistic(0.25 if past < 0 else 1.2)(past)),
    "a fixed risk at each step": planted(lambda past: 0.5 ** (1.6**past)),
    "rungs 2 levels apart": planted(logistic(0.68), 7, 12, drops=(0, 2, 4)),
    "near level 1": planted(logistic(0.68), 1, 2.5),
    "near level 1, never guessing": planted(logistic(0.68), 1, 2.5, guesses=False),
    "near level 14": planted(logistic(0.68), 12.5, 14),
    "outside the levels": planted(logistic(0.68), 14.5, 17, drops=(0, 0, 16.5)),
}


def tallies_of(answers, floors):
    return [Tally(level, np.mean(own), len(own), floors[level]) for level, own in answers.items()]


def adaptive(chance, floors, share, rng):
    answers, asked = defaultdict(list), 0
    while levels := next_levels([tallies_of(answers, floors)], LEVELS, asked, share):
        asked += len(levels)
        for level in levels:
            answers[level].append(rng.random() < chance(level))
    return answers


def even(chance, floors, share, rng):
    return {level: rng.random(n) < chance(level) for level, n in zip(LEVELS, shares_of(share, 14), strict=True) if n}


def trials(model, design, runs, problems=150):
    """For each rung of each run: the error, whether the interval holds the truth, and the interval's width.

    A truth past the levels counts as the last level, since no more may be claimed.
    """
    rng, rows = np.random.default_rng(0), []
    for _ in range(runs):
        for (truth, chance), floors, share in zip(model(rng), FLOORS, shares_of(problems, 3), strict=True):
            found = Curve(tallies_of(design(chance, floors, share, rng), floors)).horizon()
            low, high = found["interval"]
            covered = ("below" in found["open"] or low <= truth) and ("above" in found["open"] or truth <= high)
            rows.append((abs(found["level"] - np.clip(truth, 1, 14)), covered, high - low))
    return np.array(rows, float)
