"""Makes a run of tasks in chunks, on one process or several, in order and in flat memory."""

import os
import signal
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path

from causalarc.errors import InputError
from causalarc.generators.recipes import Plan
from causalarc.generators.records import task_lines
from causalarc.interrupts import end_with_parent
from causalarc.scms.registry import load_file, loaded_files

# Large enough that numpy's cost per call is spread thin; small enough for a lively progress bar.
_TASKS_PER_RECIPE = 128
_LARGEST_CHUNK = 4096


def stream_lines(plan: Plan, indices: range, workers: int = 1) -> Generator[bytes, None, None]:
    """Each task's line of JSON. The bytes do not depend on the number of workers."""
    return stream_ranges(plan, [indices], workers)


def stream_ranges(plan: Plan, ranges: Sequence[range], workers: int = 1) -> Generator[bytes, None, None]:
    recipes = sum(map(len, plan.recipes))
    size = max(1, min(_TASKS_PER_RECIPE * recipes, _LARGEST_CHUNK, -(-sum(map(len, ranges)) // workers)))
    chunks = (indices[start : start + size] for indices in ranges for start in range(0, len(indices), size))
    if workers == 1:
        for chunk in chunks:
            yield from task_lines(plan, chunk)
        return
    # Forking would copy the locks of the progress bar's thread.
    pool = ProcessPoolExecutor(workers, get_context("spawn"), _start_worker, (loaded_files(),))
    running: deque[Future[list[bytes]]] = deque()
    try:
        for chunk in chunks:
            with _interrupts_held():
                running.append(pool.submit(task_lines, plan, chunk))
            if len(running) > workers:
                yield from running.popleft().result()
        while running:
            yield from running.popleft().result()
    except BrokenProcessPool:
        raise InputError(
            'a worker died: it ran out of memory, or the script lacks `if __name__ == "__main__":`; try one worker'
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A worker that starts meanwhile inherits the mask, so Ctrl-C cannot catch it before it has set itself up."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker(world_files: list[Path]) -> None:
    if hasattr(os, "setpgrp"):
        os.setpgrp()  # were it killed with its parent's group in the middle of a result, the pool would hang
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    end_with_parent()
    for path in world_files:
        load_file(path)
