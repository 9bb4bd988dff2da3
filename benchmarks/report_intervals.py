"""How often the reports' 95% intervals hold the truth, beside intervals that ignore clusters.

python -m benchmarks.report_intervals [--draws 1000]
"""

import argparse
from itertools import product

import numpy as np

from causalarc.evaluators.statistics import difference_interval, share_interval
from tests.evaluators.test_statistics import UNEVEN, draw

DESIGNS = {"100 tasks of 3": [3] * 100, "30 rules of 20": [20] * 30, "10 rules of 20": [20] * 10, "12 uneven": UNEVEN}
ACCURACIES, CORRELATIONS, GAIN = (0.05, 0.2, 0.5), (0.02, 0.3, 0.6), 0.1


def coverages(sizes: list[int], accuracy: float, correlation: float, draws: int) -> np.ndarray:
    rng, clusters = np.random.default_rng(0), np.repeat(range(len(sizes)), sizes).tolist()
    held = np.zeros(3)
    for _ in range(draws):
        scores, better = (draw(rng, sizes, chance, correlation) for chance in (accuracy, accuracy + GAIN))
        trials = (
            (share_interval(scores, clusters), accuracy),
            (difference_interval(better - scores, clusters), GAIN),
            (share_interval(scores, range(len(scores))), accuracy),
        )
        held += [low <= truth <= high for (low, high), truth in trials]
    return held / draws


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=1000)
    draws = parser.parse_args().draws
    print("mean (worst) coverage: accuracy | paired difference | accuracy, ignoring clusters")
    for name, sizes in DESIGNS.items():
        cases = np.array([coverages(sizes, *case, draws) for case in product(ACCURACIES, CORRELATIONS)])
        print(name, *(f"{column.mean():.1%} ({column.min():.1%})" for column in cases.T), sep=" | ")


if __name__ == "__main__":
    main()
