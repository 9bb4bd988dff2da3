"""The suite `circuit` against its targets, and the curves of the solvers with a limited search.

    python -m benchmarks.circuit [speed | ceilings | limited]...

Exits with 1 if a target is missed. Speed is CPU time for one certified task, beside a `ladder` task in the same run.
"""

import sys
import time
from itertools import product
from math import sqrt
from statistics import fmean

import causalarc
from causalarc.audit.guesser import guess
from causalarc.generators.fanout import stream_lines
from causalarc.generators.recipes import make_plan
from causalarc.prompts.cases import Composer
from causalarc.solvers.registry import as_solver

DESIGNS = ("hidden", "shown")
# For each level, the most that a task may cost in ladder tasks, and how many tasks are timed.
SPEED = {1: (1, 256), 2: (1, 256), 3: (1, 256), 4: (1, 256), 8: (20, 64), 12: (500, 12)}
CEILINGS = {1: 500, 4: 500, 8: 200}  # tasks to score, after as many to train the guesser
LIMITED = ("limited-100", "limited-1000", "limited-10000", "limited-100000")


def cost(plan, n):
    list(stream_lines(plan, range(n, n + len(plan.recipes))))  # imports
    start = time.process_time()
    list(stream_lines(plan, range(n)))
    return (time.process_time() - start) / n


def speed():
    ladder, passed = cost(make_plan("ladder"), 2048), True
    print(f"ladder: {1000 * ladder:.1f} ms a task\n")
    print("| level | target | hidden | shown |\n|---|---|---|---|")
    for level, (most, n) in SPEED.items():
        costs = [cost(make_plan("circuit", options={"level": level, "equations": e}), n) / ladder for e in DESIGNS]
        print(f"| {level} | {most} | {costs[0]:.2g} | {costs[1]:.3g} |", flush=True)
        passed &= max(costs) <= most
    return passed


def generate(equations, level, n):
    return causalarc.generate("circuit", n=n, options={"level": level, "equations": equations})


def accuracy(name, cases):
    solver = as_solver(name)
    return fmean(solver.solve(c.problem_with("class"), 1).attempts[0].value == c.question.expected for c in cases)


def ceilings():
    passed = True
    print("| equations | level | rung | n | ideal | ceiling | trained guesser | ideal-below | ideal-blind |")
    print("|---" * 9 + "|")
    for equations, (level, n) in product(DESIGNS, CEILINGS.items()):
        tasks = generate(equations, level, 2 * n)
        for rung, setting in (("L2", "ir"), ("L3", "cr")):
            cases, guessed = list(Composer([setting]).cases(tasks[n:])), guess(tasks[:n], tasks[n:], rung)
            ideal, below, blind = (accuracy(name, cases) for name in ("ideal", "ideal-below", "ideal-blind"))
            shares = " | ".join(f"{share:.1%}" for share in (ideal, guessed.ceiling, guessed.accuracy, below, blind))
            print(f"| {equations} | {level} | {rung} | {n} | {shares} |", flush=True)
            passed &= (
                ideal == 1 and not guessed.beats_ceiling and below <= guessed.ceiling + 4 * sqrt(guessed.ceiling / n)
            )
            passed &= level < 4 or (max(case.tags["ceiling"] for case in cases) <= 0.1 and blind <= 0.2)
    return passed


def limited(n=20):
    """Each solver stops at the first level where it is right less than a tenth of the time."""
    for equations in DESIGNS:
        curves, going = {name: [] for name in LIMITED}, list(LIMITED)
        for level in range(1, 15):
            cases = list(Composer().cases(generate(equations, level, n))) if going else []
            for name in list(going):
                curves[name].append([accuracy(name, cases[rung::3]) for rung in range(3)])
                if fmean(curves[name][-1]) < 0.1:
                    going.remove(name)
        for name, curve in curves.items():
            print(f"{equations}, {name}, from level 1:", " ".join(f"{fmean(rungs):.0%}" for rungs in curve))
            print(
                "  mean over these levels at L1, L2, L3:", *(f"{fmean(rung):.0%}" for rung in zip(*curve, strict=True))
            )
    return True


if __name__ == "__main__":
    parts = {"speed": speed, "ceilings": ceilings, "limited": limited}
    passed = [parts[name]() for name in sys.argv[1:] or parts]
    sys.exit(0 if all(passed) else 1)
