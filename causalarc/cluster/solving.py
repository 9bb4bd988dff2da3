"""Runs a solver on a cluster. Only problems travel: answers, scoring and the log stay here."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Any

from causalarc.cluster.connection import Cluster
from causalarc.problems.problem import Problem
from causalarc.problems.solving import Solution, Solver


class RemoteSolver(Solver):
    """A run records it as the solver itself, so it may be resumed on another cluster, or on none."""

    def __init__(self, solver: Solver, cluster: Cluster) -> None:
        self.solver, self.cluster = solver, cluster
        self.name, self.access, self.sampled = solver.name, solver.access, solver.sampled
        self._job = cluster.pack(partial(_solve, solver))

    def settings(self) -> dict[str, Any]:
        return self.solver.settings()

    def solve(self, problem: Problem, attempts: int) -> Solution:
        solution: Solution = self.cluster.call(self._job, (problem, attempts))
        return solution

    def close(self) -> None:
        self.cluster.close()


def on_cluster(solver: Solver, address: str, workers: int, notice: Callable[[str], None]) -> tuple[Solver, int]:
    """The solver, and how many problems to have in flight."""
    remote = RemoteSolver(solver, Cluster(address, notice))
    with closing(remote):  # it connects again when it is used, and a run that never begins leaves nothing open
        in_flight = remote.cluster.in_flight
    return remote, workers if workers > 1 else in_flight


def _solve(solver: Solver, asked: tuple[Problem, int]) -> Solution:
    return solver.solve(*asked)
