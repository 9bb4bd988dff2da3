"""What ensembles of three real submissions for ARC-1 score, beside their best member and their union.

python -m benchmarks.ensembles DATA [--search SECONDS] [--reflector hf:NAME] [--most-cells N] [--keep DIR]
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import causalarc
from causalarc.evaluators.submissions.marking import score_submission
from causalarc.methods.ensembles.combining import combine
from causalarc.models.local import LocalModel

SUBMISSIONS = ("o1_high", "claude_sonnet", "claude_haiku")


def show(run):
    summary = run.summary
    ensemble = summary["ensemble"]
    best, tasks = ensemble["best_member"], summary["tasks"]
    print(
        f"{summary['solver']}, {len(ensemble['members'])} members, {summary['attempts']} attempts: "
        f"{tasks['correct']}/{tasks['n']} tasks; best member {best['name']} {best['tasks']['correct']} "
        f"({best['at_equal_attempts']['tasks']['correct']} at equal attempts); "
        f"union {ensemble['union']['tasks']['correct']}"
    )
    if ensemble["reflection"]:
        print(ensemble["reflection"])


def cells(task):
    return sum(len(grid) * len(grid[0]) for _, pair in task.pairs() for grid in (pair.input, pair.output))


def measure(given, folder):
    source = given.data / "arc1" / "evaluation"
    if given.most_cells:
        small = [task for task in causalarc.load(source) if cells(task) <= given.most_cells]
        source = folder / "small.jsonl"
        causalarc.save(small, source, overwrite=True)
    files = given.data / "kaggle_2024" / "submissions"
    runs = [score_submission(source, files / f"{name}.json", folder / name) for name in SUBMISSIONS]
    if given.search:
        runs.append(causalarc.evaluate(source, "search", folder / "search", attempts=2, time_limit=given.search))
    for evidence in (False, True) if given.search else (False,):
        for attempts in (1, 2, 3):
            show(combine(runs, folder / "vote", attempts=attempts, evidence=evidence, overwrite=True))
    if given.reflector:
        model = LocalModel(given.reflector, max_tokens=given.max_tokens)
        show(combine(runs, folder / "reflection", reflector=model, attempts=1))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with arc1/ and kaggle_2024/")
    parser.add_argument("--search", type=float, help="add the search solver, with this many CPU seconds a problem")
    parser.add_argument("--reflector", help="local weights")
    parser.add_argument("--max-tokens", type=int, default=64)
    parser.add_argument("--most-cells", type=int, help="use only tasks with at most this many cells in all their grids")
    parser.add_argument("--keep", type=Path, help="a folder for the runs, which are resumed")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        measure(arguments, arguments.keep or Path(scratch))
