"""How near the horizon comes to that of planted models, and how often its 95% interval holds the truth.

    python -m benchmarks.horizon [--runs 200] [--problems 150]

No task is made: a planted curve answers in place of a model, through the real chooser and estimator. The baseline
spends as many problems evenly over the levels. Exits with 1 if a model's horizons are within one level, or inside
their intervals, less than 90% of the time.
"""

import argparse
import sys

import numpy as np

from tests.horizon.planted import MODELS, adaptive, even, trials

TARGET = 0.9


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--problems", type=int, default=150)
    options, passed = parser.parse_args(), True
    print(
        "| planted model | within one level | covered | mean error | interval's width | even sweep: within one level |"
    )
    print("|---" * 6 + "|")
    for name, model in MODELS.items():
        (errors, covered, widths), (swept, _, _) = (
            trials(model, design, options.runs, options.problems).T for design in (adaptive, even)
        )
        near, baseline = np.mean(errors <= 1), np.mean(swept <= 1)
        figures = f"{near:.1%} | {covered.mean():.1%} | {errors.mean():.2f} | {np.median(widths):.1f} | {baseline:.1%}"
        print(f"| {name} | {figures} |", flush=True)
        passed &= bool(min(near, covered.mean()) >= TARGET)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
