"""How often a report credits ideal-below with L2 or L3, which it cannot have, beside a bare look at the ceiling.

    python -m benchmarks.conclusion [SUITE]...

Fresh tasks are cut into runs that share none. Exits with 1 if over 5% of a suite's runs are credited.
"""

import sys
from dataclasses import replace

import numpy as np

import causalarc
from causalarc.evaluators.conclusion import LEVEL, conclude

SUITES = {"ladder": (4800, {}), "composed": (2400, {}), "circuit": (4800, {"level": [1, 2]})}  # tasks, and options
SIZES = (12, 24, 96)
DESIGNS = {"plain": (1, 1), "2 attempts": (2, 1), "3 replicates": (1, 3)}


def repeated(metrics, times):
    """The solver is deterministic, so a replicate is the same answer again: the worst case for a test."""
    columns = {name: value for name, value in vars(metrics).items() if isinstance(value, np.ndarray)}
    return replace(metrics, **{name: value.repeat(times) for name, value in columns.items()})


def measure(suite, tasks, options):
    run = causalarc.evaluate(causalarc.generate(suite, n=tasks, seed=7, options=options), "ideal-below", attempts=2)
    _, first, task = np.unique(run.metrics.task, return_index=True, return_inverse=True)
    place, credited = first.argsort().argsort()[task], []
    for size in SIZES:
        parts, cells = [run.metrics.part(place // size == k) for k in range(tasks // size)], []
        for attempts, times in DESIGNS.values():
            found = [conclude(repeated(part, times), attempts, {}) for part in parts]
            credited += (own := [one["highest_rung"] in ("L2", "L3") for one in found])
            cells.append(f"{np.mean(own):.1%}")
        above = [any(one["rungs"][r]["accuracy"] > one["rungs"][r]["bar"] for r in ("L2", "L3")) for one in found]
        print(f"| {suite} | {len(parts)} of {size} tasks | {' | '.join(cells)} | {np.mean(above):.0%} |", flush=True)
    whole = conclude(run.metrics, 1, {})["rungs"]
    print(suite, *(f"{r}: {whole[r]['accuracy']:.1%} against {whole[r]['bar']:.1%}" for r in ("L2", "L3")), flush=True)
    return np.mean(credited) <= LEVEL


if __name__ == "__main__":
    print(f"| suite | runs | {' | '.join(DESIGNS)} | score above the ceiling |")
    passed = [measure(suite, *SUITES[suite]) for suite in sys.argv[1:] or SUITES]
    sys.exit(0 if all(passed) else 1)
