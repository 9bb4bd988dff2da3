"""The lab against its targets.

    python -m benchmarks.lab [speed | budgets | high-levels]...

A step at level 4 may cost a fifth of a `ladder` task, in CPU time. Within the default budget, `ideal` must score 95%,
and `random-experiments` must be worse by a paired test at 5%. Exits with 1 if a target is missed.
"""

import sys
import time
from statistics import fmean

from scipy.stats import binomtest

import causalarc
from benchmarks.circuit import cost
from causalarc.generators.recipes import make_plan
from causalarc.lab.opening import lab_of
from causalarc.prompts.cases import Composer
from causalarc.scms.keyed import Pick

MOST_PER_STEP, LEAST_FOR_IDEAL, SEED = 0.2, 0.95, 1
LEVELS, HIGH_LEVELS = {1: 40, 2: 40, 3: 40, 4: 40, 5: 20, 6: 20, 7: 16, 8: 16}, {10: 8, 12: 6, 14: 6}


def speed():
    """Whole episodes of the default length, in plain text, in which each intervention sets every input."""
    ladder, pick = cost(make_plan("ladder"), 1024), Pick(0)
    tasks, composer = causalarc.generate("circuit", n=200, options={"level": 4}), Composer(["lab"])
    composer.cases_of(tasks[0], "")
    start = time.process_time()
    episodes = [causalarc.Episode(task) for task in tasks]
    opening = (time.process_time() - start) / len(tasks)
    terms = lab_of(tasks[0]).terms
    verbs = ["intervene", "counterfactual 1"] * terms.budget
    actions = [
        f"ACTION: {verb} " + " ".join(f"{name}={pick.between(0, 2)}" for name in list(terms.controls)[:-2])
        for verb in verbs[: terms.budget]
    ]
    start = time.process_time()
    for episode in episodes:
        for action in actions:
            episode.lab.say(action)
    step = (time.process_time() - start) / len(episodes) / terms.budget
    assert all(len(episode.lab.experiments) == terms.budget for episode in episodes)
    print(f"a ladder task: {1000 * ladder:.2f} ms; opening an episode: {1000 * opening:.2f} ms")
    print(f"a step: {1000 * step:.2f} ms, or {step / ladder:.2f} of a ladder task (target: {MOST_PER_STEP})")
    return step <= MOST_PER_STEP * ladder


def compared(name, tasks):
    runs = [causalarc.evaluate(tasks, s, settings=["lab"], progress=False) for s in ("ideal", "random-experiments")]
    gains = dict.fromkeys((task.id for task in tasks), 0)
    for sign, run in zip((1, -1), runs, strict=True):
        for asked, result in run.records():
            gains[asked.task_id] += sign * (result.verdict == "correct")
    wins, losses = (sum(sign * gain > 0 for gain in gains.values()) for sign in (1, -1))
    p = binomtest(wins, wins + losses, alternative="greater").pvalue if wins + losses else 1
    ideal, random = (run.summary for run in runs)
    budget = fmean(lab_of(task).terms.budget for task in tasks)
    figures = [f"{budget:.3g}", f"{ideal['lab']['experiments']:.1f}", f"{ideal['accuracy']:.0%}"]
    figures += [f"{random['accuracy']:.0%}", f"{random['lab']['settled']:.0%}"]
    print(f"| {name} | {len(tasks)} | {' | '.join(figures)} |", flush=True)
    return ideal["accuracy"] >= LEAST_FOR_IDEAL and p <= 0.05


def table(sources):
    print("| tasks | n | budget | ideal makes | ideal | random | random settles |\n" + "|---" * 7 + "|")
    passed = [compared(name, tasks) for name, tasks in sources]
    return all(passed)


def circuits(levels):
    for level, n in levels.items():
        yield f"level {level}", causalarc.generate("circuit", n=n, seed=SEED, options={"level": level})


def budgets():
    suites = [(f"`{name}`", causalarc.generate(name, n=n, seed=SEED)) for name, n in (("ladder", 80), ("composed", 20))]
    return table([*circuits(LEVELS), *suites])


PARTS = {"speed": speed, "budgets": budgets, "high-levels": lambda: table(circuits(HIGH_LEVELS))}

if __name__ == "__main__":
    passed = [PARTS[name]() for name in sys.argv[1:] or PARTS]
    sys.exit(0 if all(passed) else 1)
