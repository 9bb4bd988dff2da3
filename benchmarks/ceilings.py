"""The three reference solvers beside the stated ceilings, on 2,000 tasks of each certified suite.

    python -m benchmarks.ceilings [SUITE]...

Exits with 1 unless ideal is always right, ideal-below stays within three standard errors above the ceiling, and
ideal-blind gets at most half of the ambiguous L2 questions.
"""

import sys
from collections import defaultdict
from math import sqrt
from statistics import fmean

import causalarc
from causalarc.prompts.cases import Composer
from causalarc.solvers.ideal import Ideal, IdealBelow, IdealBlind

TASKS = 2000


def measure(suite):
    scores = defaultdict(list)
    for case in Composer().cases(causalarc.generate(suite, n=TASKS, seed=0)):
        problem, tags = case.problem_with("class"), case.tags
        groups = [problem.rung, *["ambiguous L2"] * bool(tags.get("ambiguous"))]
        found = {s.name: s.solve(problem, 1).attempts[0].value == case.question.expected for s in SOLVERS}
        for group in groups:
            for name, value in (found | {"ceiling": tags.get("ceiling", 1)}).items():
                scores[group, name].append(value)
    passed = fmean(scores["ambiguous L2", "ideal-blind"]) <= 0.5
    for group in ("L1", "L2", "L3", "ambiguous L2"):
        ceiling, ideal, below, blind = (fmean(scores[group, name]) for name in ("ceiling", *(s.name for s in SOLVERS)))
        n = len(scores[group, "ideal"])
        print(f"| {suite} | {group} | {n} | {ideal:.1%} | {ceiling:.1%} | {below:.1%} | {blind:.1%} |", flush=True)
        passed &= ideal == 1 and below <= ceiling + 3 * sqrt(ceiling * (1 - ceiling) / n)
    return passed


SOLVERS = (Ideal(), IdealBelow(), IdealBlind())

if __name__ == "__main__":
    print("| suite | questions | n | ideal | ceiling | ideal-below | ideal-blind |\n|---|---|---|---|---|---|---|")
    passed = [measure(suite) for suite in sys.argv[1:] or ("ladder", "composed")]
    sys.exit(0 if all(passed) else 1)
