"""Scores a program by running it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from causalarc.evaluators.records import Judged, SandboxRecord
from causalarc.grids.checks import grid_fault, limits_kept_by
from causalarc.sandbox.runner import Check, Runner


def score_program(runner: Runner, expected: Mapping[str, Any], source: str) -> tuple[bool, dict[str, Any]]:
    """Right means right on every test and every fresh unit.

    The demos, the graded inputs and the counterfactuals each have a run of their own, with the full limits. So the
    fit that ranks a program cannot depend on a test, and its verdict cannot depend on which demos were shown.
    """
    demos = runner.check(source, expected["demos"])
    graded, tests = runner.check(source, [*expected["test"], *expected["fresh"]]), len(expected["test"])
    groups = {"demos": demos, "test": graded[:tests], "fresh": graded[tests:]}
    miss = next((check for check in graded if not check.right), None)
    if miss is None:
        groups["counterfactuals"] = runner.check(source, expected["counterfactuals"])
    counts = {name: _count(checks) for name, checks in groups.items() if checks}
    return miss is None, {"outcome": "right", **counts, **(_explained(miss) if miss else {})}


def _count(checks: Sequence[Check]) -> dict[str, int]:
    return {"n": len(checks), "correct": sum(check.right for check in checks)}


def _explained(miss: Check) -> dict[str, Any]:
    """The first graded input that the program gets wrong decides its outcome."""
    failure, grid = miss.result.failure, miss.result.grid
    output = None if grid_fault(grid, limits_kept_by(miss.expected)) else grid
    shown = {"input": miss.input, "expected": miss.expected, "output": output}
    if failure is None:
        return {"outcome": "wrong", "first_miss": shown}
    return {"outcome": str(failure.kind), "failure": str(failure), "line": failure.line, "first_miss": shown}


def ranked_by_fit(attempts: Sequence[Judged]) -> list[Judged]:
    """By the demos alone. Equals keep their order, and an attempt with no program comes last."""
    return sorted(attempts, key=lambda attempt: -attempt.findings.get("demos", {"correct": -1})["correct"])


def start_sandbox(runner: Runner, workers: int = 1) -> SandboxRecord:
    sandbox = runner.start(workers)
    return SandboxRecord(
        confined=not sandbox.unconfined,
        limits=asdict(sandbox.limits),
        guards=list(sandbox.guards),
        notices=list(sandbox.notices),
    )
