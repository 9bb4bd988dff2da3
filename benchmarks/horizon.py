"""How near the horizon comes to that of planted models, and how often its 95% interval holds the truth.

    python -m benchmarks.horizon [--runs 100] [--problems 150]

No task is made: a planted curve answers in place of a model, through the real chooser and estimator. A run has three
horizons. In brackets is the baseline, which spends as many problems evenly over the levels. Exits with 1 if a model's
horizons are within one level, or inside their intervals, less than 90% of the time.
"""

import argparse
import sys

import numpy as np

from tests.horizon.planted import MODELS, adaptive, even, trials

TARGET = 0.9


def figures(rows: np.ndarray) -> list[str]:
    errors, covered, widths = rows.T
    return [f"{np.mean(errors <= 1):.1%}", f"{covered.mean():.1%}", f"{errors.mean():.2f}", f"{widths.mean():.1f}"]


def show(name: str, searched: np.ndarray, swept: np.ndarray) -> None:
    cells = (f"{own} ({baseline})" for own, baseline in zip(figures(searched), figures(swept), strict=True))
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--problems", type=int, default=150)
    options, found = parser.parse_args(), []
    print("| planted model | within one level | covered | mean error | mean width |")
    print("|---" * 5 + "|")
    for name, model in MODELS.items():
        found.append([trials(model, design, options.runs, options.problems) for design in (adaptive, even)])
        show(name, *found[-1])
    show("all", *np.concatenate(found, axis=1))
    worst = min(min(np.mean(searched[:, 0] <= 1), searched[:, 1].mean()) for searched, _ in found)
    return 0 if worst >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
