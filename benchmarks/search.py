"""Scores the search solver on a dataset or a suite, in one process, and prints totals only.

python benchmarks/search.py PATH [--time-limit S] [--members]
python benchmarks/search.py --suite NAME [-n N] [--demos D] [--time-limit S]
"""

import argparse
import math
import resource
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise

import causalarc
from causalarc.solvers.search import SearchSolver

ATTEMPTS = 3


class Metered(SearchSolver):
    """Notes the CPU seconds of each problem."""

    def __init__(self, time_limit: float) -> None:
        super().__init__(time_limit)
        self.seconds: list[float] = []

    def solve(self, problem: causalarc.Problem, attempts: int) -> causalarc.Solution:
        start = time.process_time()
        solution = super().solve(problem, attempts)
        self.seconds.append(time.process_time() - start)
        return solution


def right_attempts(run: causalarc.Run) -> dict[str, list[tuple[int, str]]]:
    """For each task that is wholly solved, and each of its problems: the right attempt's rank, and its member."""
    found = defaultdict(list)
    for asked, result in run.records():
        right = [
            (rank, attempt.evidence["program"].partition(":")[0])
            for rank, attempt in enumerate(result.attempts, 1)
            if attempt.verdict == "correct"
        ]
        found[asked.task_id].append(right[0] if right else None)
    return {task: problems for task, problems in found.items() if all(problems)}


def print_scores(run: causalarc.Run, seconds: list[float]) -> None:
    tasks, worst_ranks = run.summary["tasks"]["n"], [max(problems)[0] for problems in right_attempts(run).values()]
    solved = " / ".join(str(sum(rank <= attempts for rank in worst_ranks)) for attempts in range(1, ATTEMPTS + 1))
    print(f"tasks solved in 1 / 2 / 3 attempts: {solved} of {tasks}; errors: {run.summary['errors']}")
    print(f"CPU seconds: {sum(seconds) / tasks:.2f} a task, {max(seconds):.2f} for the longest problem")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")
    for rung, scores in run.summary["pass_at_k"]["1"]["split"].items():
        print(f"first attempt right at {rung}: {scores['accuracy']:.1%} of {scores['n']}")


def print_calibration(run: causalarc.Run) -> None:
    firsts = [attempt for _, result in run.records() for attempt in result.attempts[:1]]
    for low, high in pairwise((0, 6, 9, 12, math.inf)):
        right = [first.verdict == "correct" for first in firsts if low <= first.evidence["doubt"] < high]
        print(f"first attempts with doubt from {low} to {high}: {sum(right)} right of {len(right)}")


def print_members(run: causalarc.Run, tasks: Iterable[causalarc.Task], time_limit: float) -> None:
    """Run the tasks that a member answered again without it. Those that the rest cannot solve are what it adds."""
    members = {task: {member for _, member in problems} for task, problems in right_attempts(run).items()}
    for member, count in Counter(name for names in members.values() for name in sorted(names)).most_common():
        own = [task for task in tasks if member in members.get(task.id, ())]
        rerun = causalarc.evaluate(own, SearchSolver(time_limit, without=[member]), attempts=ATTEMPTS)
        print(f"{member}: answers {count}, of which {count - len(right_attempts(rerun))} are lost without it")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("path", nargs="?")
    source.add_argument("--suite")
    parser.add_argument("-n", type=int, default=40, help="tasks of the suite, from seed 0")
    parser.add_argument("--demos", default="all")
    parser.add_argument("--time-limit", type=float, default=2)
    parser.add_argument(
        "--members", action="store_true", help="also measure what doubt means, and what each member adds"
    )
    options = parser.parse_args()

    start = time.process_time()
    import causalarc.solvers.search.engine as _  # noqa: F401

    print(f"compiling or loading the kernels: {time.process_time() - start:.1f} CPU seconds")
    tasks = causalarc.generate(options.suite, n=options.n) if options.suite else list(causalarc.load(options.path))
    solver = Metered(options.time_limit)
    run = causalarc.evaluate(tasks, solver, attempts=ATTEMPTS, demos=[options.demos])
    print_scores(run, solver.seconds)
    if options.members:
        print_calibration(run)
        print_members(run, tasks, options.time_limit)


if __name__ == "__main__":
    main()
