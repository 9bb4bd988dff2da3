"""Augmentation runs in flat memory, and the search for shared tasks in near-linear time.

python -m benchmarks.augmenting
"""

import time
import tracemalloc
from collections import deque
from collections.abc import Callable
from itertools import islice

import numpy as np

from causalarc.datasets.shared import shared_tasks
from causalarc.generators.augmentation import Augmentation
from causalarc.tasks.record import Task


def random_tasks(n: int, demos: int, seed: int) -> list[Task]:
    tasks = []
    for index, grids in enumerate(np.random.default_rng(seed).integers(0, 10, (n, demos + 1, 2, 10, 10)).tolist()):
        pairs = [{"input": given, "output": output} for given, output in grids]
        tasks.append(Task.model_validate({"id": f"{seed}-{index}", "train": pairs[:-1], "test": pairs[-1:]}))
    return tasks


def peak_mb(keep: Callable[..., object], count: int) -> float:
    [task] = random_tasks(1, 10, 0)
    tracemalloc.start()
    keep(islice(Augmentation(None).records(task), count))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def seconds_to_compare(n: int) -> float:
    """A tenth of the second source is the first's, turned and recoloured."""
    first = random_tasks(n, 3, 1)
    leaks = [deque(Augmentation(2, "paper", 1).variants(task), 1)[0] for task in first[: n // 10]]
    second = random_tasks(n - len(leaks), 3, 2) + [task.model_copy(update={"view": None}) for task in leaks]
    start = time.process_time()
    assert len(shared_tasks(first, second)) == len(leaks)
    return time.process_time() - start


def main() -> None:
    streamed = [peak_mb(lambda records: deque(records, 0), count) for count in (5_000, 50_000)]
    print(
        f"5,000 and 50,000 variants: {streamed[0]:.2f} and {streamed[1]:.2f} MB; held, {peak_mb(list, 50_000):.0f} MB"
    )
    few, many = seconds_to_compare(250), seconds_to_compare(2_500)
    print(f"250 and 2,500 tasks a side: {few:.2f} and {many:.2f} CPU s, a ratio of {many / few:.0f} (quadratic is 100)")
    raise SystemExit(streamed[1] > 2 * streamed[0] or many > 20 * few)


if __name__ == "__main__":
    main()
