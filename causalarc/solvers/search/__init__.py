"""A solver that searches for a program which turns the demos' inputs into their outputs.

The search needs numba, but importing this module does not.
"""

import math
import multiprocessing
import signal
import threading
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from typing import Any

from causalarc.errors import InputError, brief
from causalarc.extras import require
from causalarc.grids.checks import Grid, grid_fault
from causalarc.interrupts import end_with_parent
from causalarc.problems.problem import Problem
from causalarc.problems.solving import Attempt, Solution, Solver

# Work and memory grow with each demo, and a rule that these do not settle is out of reach anyway.
_MOST_DEMOS = 24


class SearchSolver(Solver):
    """Searches for a program that fits the grids of a problem's demos, and reads nothing else. It needs the extra
    `search`.

    `time_limit` is in CPU seconds a problem, so a busy machine does not lower a score. With `nodes`, the search counts
    its steps instead of reading a clock, and gives the same attempts on every run. `without` names members of the
    search to leave out, to measure what they add.
    """

    name = "search"

    def __init__(
        self, time_limit: float = 2, *, nodes: int | None = None, workers: int = 1, without: Iterable[str] = ()
    ) -> None:
        if not 0 < time_limit < math.inf:
            raise InputError(f"the time limit must be a positive number of seconds, not {brief(time_limit)}")
        if workers < 1 or (nodes is not None and nodes < 1):
            raise InputError("nodes and workers must be at least 1")
        require("search", "the search solver")
        self.time_limit, self.nodes, self.workers = time_limit, nodes, workers
        self.without = sorted(without)
        self._lock = threading.Lock()
        self._pool: ProcessPoolExecutor | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy that goes to a cluster searches in its worker's own process."""
        return partial(SearchSolver, self.time_limit, nodes=self.nodes, without=self.without), ()

    def settings(self) -> dict[str, Any]:
        limit = {"time_limit": float(self.time_limit)} if self.nodes is None else {"nodes": self.nodes}
        return {**limit, "without": self.without} if self.without else limit

    def solve(self, problem: Problem, attempts: int) -> Solution:
        demos = [(example.input, example.output) for example in problem.examples]
        usable = [demo for demo in demos if not any(map(grid_fault, demo))][:_MOST_DEMOS]
        if problem.query is None or grid_fault(problem.query.input) or not usable:
            return Solution()
        job = (usable, problem.query.input, self.time_limit, self.nodes, self.without)
        if self.workers == 1:
            found = _search(*job)
        else:
            pool = self._running_pool()
            try:
                found = pool.submit(_search, *job).result()
            except BrokenProcessPool:
                self._stop(pool)
                return Solution(error="a search worker died: is memory short, or does the script lack a main guard?")
        return Solution([Attempt(grid, evidence=said | {"demos": len(usable)}) for grid, said in found[:attempts]])

    def close(self) -> None:
        """End the worker processes. A later `solve` starts new ones."""
        if pool := self._pool:
            self._stop(pool)

    def _running_pool(self) -> ProcessPoolExecutor:
        with self._lock:
            if self._pool is None:
                self._pool = ProcessPoolExecutor(self.workers, multiprocessing.get_context("spawn"), _follow_parent)
            return self._pool

    def _stop(self, pool: ProcessPoolExecutor) -> None:
        with self._lock:
            if self._pool is pool:
                self._pool = None
        pool.shutdown(cancel_futures=True)


def is_search(spec: object) -> bool:
    return isinstance(spec, str) and spec.lower() == SearchSolver.name


def _search(
    demos: list[tuple[Grid, Grid]], query: Grid, seconds: float, nodes: int | None, without: list[str]
) -> list[tuple[Grid, dict[str, Any]]]:
    # The import compiles or loads every kernel, so it comes before the budget starts.
    from causalarc.solvers.search.engine import search
    from causalarc.solvers.search.puzzle import Budget, Puzzle

    found = search(Puzzle.of(demos, query), Budget(seconds, nodes), without)
    return [(answer.grid.tolist(), answer.evidence) for answer in found]


def _follow_parent() -> None:
    """A worker ends at once on Ctrl-C, without a traceback, and does not outlive a parent that was killed."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    end_with_parent()
