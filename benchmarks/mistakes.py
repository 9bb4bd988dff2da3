"""Whether planted mistakes are named, and what naming them costs.

    python -m benchmarks.mistakes [planted | speed] [SUITE[:EQUATIONS:LEVEL]]...

`planted` exits with 1 unless 90% of each planted solver's wrong answers are counted under its kind, and no kind stands
out in 95% of the runs of the solvers that only guess or slip.
"""

import sys
from time import process_time
from unittest.mock import patch

import causalarc
from causalarc.evaluators.mistakes import standing_out
from tests.certified.planted import PLANTED, Planted, guesses_the_rest, scribbles

TASKS = 40
SUITES = ("ladder-v1", "composed", "circuit:hidden:4", "circuit:shown:4")
TIMED = (*SUITES, "circuit:hidden:14", "circuit:shown:8")


def tasks_of(suite, n):
    name, *options = suite.split(":")
    options = {"equations": options[0], "level": int(options[1])} if options else {}
    return list(causalarc.generate(name, n=n, options=options))


def planted(suites):
    print("| suite | solver | kind | wrong | of that kind | by chance | stands out at L2, L3 |")
    passed, alarms = True, []
    for suite in suites or SUITES:
        tasks = tasks_of(suite, TASKS)
        for answer, kind in PLANTED.items():
            solver = Planted(answer)
            run = causalarc.evaluate(tasks, solver, settings=["ir", "cr"], progress=False)
            assert not run.summary["errors"], next(result.error for _, result in run.records() if result.error)
            profiles = run.summary["mistakes"].values()
            n, expected, wrong = (sum(own[kind or "other"][key] for own in profiles) for key in ("n", "expected", "of"))
            alarms += [] if kind else [any(map(standing_out, profiles))]
            passed &= not run.summary["undiagnosed"] and (not kind or n >= 0.9 * wrong)
            shares = f"{n / wrong:.1%} | {expected / wrong:.1%}" if wrong else " | "
            stand_out = ", ".join(standing_out(own) or "none" for own in profiles)
            print(f"| {suite} | {solver.name} | {kind or 'other'} | {wrong} | {shares} | {stand_out} |", flush=True)
    print(f"A kind stood out in {sum(alarms)} of {len(alarms)} runs that had none.")
    return passed and sum(alarms) <= 0.05 * len(alarms)


def cpu_time(tasks, solver):
    start = process_time()
    summary = causalarc.evaluate(tasks, solver, settings=["ir", "cr"], progress=False).summary
    return process_time() - start, summary["n"] - summary["correct"]


def speed(suites):
    """The solver's own time is in both runs. The one with diagnoses comes first, and so fills every cache."""
    print("| suite | ms to generate a task | ms to solve it with `ideal` | ms to diagnose a guess | a scribble |")
    for suite in suites or TIMED:
        start = process_time()
        tasks = tasks_of(suite.removesuffix("-v1"), 30 if suite in SUITES else 5)
        costs = [(process_time() - start) / len(tasks)]
        for solver in map(Planted, (guesses_the_rest, scribbles)):
            with_it, wrong = cpu_time(tasks, solver)
            with patch("causalarc.evaluators.evaluator._diagnosed", lambda _, result: result):
                costs.append((with_it - cpu_time(tasks, solver)[0]) / wrong)
        costs.insert(1, cpu_time(tasks, "ideal")[0] / (2 * len(tasks)))
        print(f"| {suite} | " + " | ".join(f"{1000 * cost:.1f}" for cost in costs) + " |", flush=True)
    return True


if __name__ == "__main__":
    part, *names = sys.argv[1:] or ["planted"]
    sys.exit(0 if {"planted": planted, "speed": speed}[part](names) else 1)
