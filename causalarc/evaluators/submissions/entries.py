"""Answers problems from a submission, and accounts for whatever in it does not count."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from hashlib import sha256
from typing import Any

from causalarc.datasets.submissions import Submission
from causalarc.evaluators.records import SolverRecord
from causalarc.grids.checks import DATASET_LIMITS, GridLimits, grid_fault, limits_kept_by
from causalarc.problems.reading.notations import as_grid
from causalarc.problems.solving import Attempt, Solution

_PUNCTUATION = re.compile(r"[\W_]+")


class Submitted:
    """`tests` gives each task of the source with its number of test inputs. The denominator comes from there alone."""

    def __init__(self, submission: Submission, tests: Mapping[str, int], attempts: int | None = None) -> None:
        self.submission, self.tests = submission, tests
        self.attempts = submission.attempts if attempts is None else attempts
        self.loose = match_loosely(submission.tasks, tests)
        self._tasks = {self.loose.get(name, name): entries for name, entries in submission.tasks.items()}

    def record(self, name: str | None = None) -> SolverRecord:
        answers = [(task, sorted(self._tasks[task].items())) for task in self.tests if task in self._tasks]
        digest = sha256(ascii(answers).encode()).hexdigest()[:16]
        return SolverRecord(name=name or self.submission.name, settings={"submission": digest})

    def solution(self, task: str, test: int) -> Solution:
        """An entry's place decides which test it answers. An attempt that is left out still uses up its place."""
        answers = self._tasks.get(task, {}).get(test, {})
        last = max((slot for slot in answers if slot < self.attempts), default=-1)
        return Solution([_attempt(answers.get(slot)) for slot in range(last + 1)])

    def audit(self, answers: Iterable[tuple[str, int, Any]]) -> dict[str, Any]:
        """Given each problem's task, test and right answer. That answer is valid even where it breaks ARC's limits."""
        missing, invalid, beyond = [], [], 0
        for task, test, expected in answers:
            given = self._tasks.get(task, {}).get(test, {})
            counted = {slot: value for slot, value in given.items() if slot < self.attempts}
            beyond += len(given) - len(counted)
            if not counted:
                missing.append({"task": task, "test": test})
            for slot, value in counted.items():
                if as_grid(value) != expected and (fault := _fault(value, limits_kept_by(expected))):
                    invalid.append({"task": task, "test": test, "attempt": slot + 1, "fault": fault})
        surplus = [
            {"task": task, "test": test}
            for task, count in self.tests.items()
            for test in self._tasks.get(task, ())
            if test >= count
        ]
        return {
            "missing": missing,
            "unknown": [task for task in self._tasks if task not in self.tests],
            "invalid": invalid,
            "surplus_entries": surplus,
            "attempts_not_counted": beyond,
            "matched_loosely": self.loose,
            "files_passed_over": self.submission.passed_over,
        }


def match_loosely(given: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """For ids that differ only in punctuation, where neither side has a second id that could be meant."""
    groups: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, names in enumerate((given, known)):
        for name in names:
            groups[_PUNCTUATION.sub("", name)][side].append(name)
    return {
        theirs[0]: ours[0]
        for bare, (theirs, ours) in groups.items()
        if bare and len(theirs) == len(ours) == 1 and theirs != ours
    }


def _attempt(value: Any) -> Attempt:
    fault = _fault(value, DATASET_LIMITS)
    return Attempt(as_grid(value), evidence={"fault": fault} if fault else {})


def _fault(value: Any, limits: GridLimits) -> str | None:
    return "it is null" if value is None else grid_fault(value, limits)
