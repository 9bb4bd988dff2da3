"""A run's marks as columns of numbers, so that adding up a large run takes about 24 bytes a problem."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b
from statistics import fmean
from typing import Any

import numpy as np

from causalarc.evaluators.marks import Mark
from causalarc.evaluators.statistics import share_interval
from causalarc.grids.checks import Array
from causalarc.problems.problem import RUNGS


def number_of(name: str) -> int:
    """Stands for a name, in 8 bytes. Two of a million names share one about once in 40 million runs."""
    return int.from_bytes(blake2b(name.encode(), digest_size=8).digest())


class NameSet:
    """A set of names that keeps only their numbers."""

    def __init__(self) -> None:
        self._numbers: set[int] = set()

    def add(self, name: str) -> None:
        self._numbers.add(number_of(name))

    def __contains__(self, name: object) -> bool:
        return number_of(str(name)) in self._numbers

    def __len__(self) -> int:
        return len(self._numbers)


@dataclass
class Spending:
    usage: Counter[str] = field(default_factory=Counter)
    models: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))


@dataclass(frozen=True)
class Tally:
    """Marks that differ only in their id, task, cluster and tokens are of one kind, and the first stands for all."""

    kinds: list[Mark]
    kind: Array
    id: Array
    task: Array
    cluster: Array
    spending: Spending  # of the whole run

    @classmethod
    def of(cls, marks: Iterable[Mark]) -> "Tally":
        numbers: dict[Hashable, int] = {}
        kinds: list[Mark] = []
        spending = Spending()
        kind, ids, task, cluster = array("i"), array("Q"), array("Q"), array("Q")
        for mark in marks:
            kind.append(numbers.setdefault(_kind_of(mark), len(numbers)))
            if len(numbers) > len(kinds):
                kinds.append(mark)
            ids.append(number_of(mark.id))
            task.append(number_of(mark.task))
            cluster.append(number_of(":".join(mark.cluster)))
            spending.usage.update(mark.usage)
            for model, used in mark.models.items():
                spending.models[model].update(used)
        return cls(kinds, np.array(kind), np.array(ids), np.array(task), _from_zero(cluster), spending)

    def __len__(self) -> int:
        return len(self.kind)

    @cached_property
    def _present(self) -> dict[int, int]:
        numbers, first, counts = np.unique(self.kind, return_index=True, return_counts=True)
        order = first.argsort()
        return dict(zip(numbers[order].tolist(), counts[order].tolist(), strict=True))

    def counted(self) -> list[tuple[Mark, int]]:
        """Each kind that is here, in order of appearance, with its number of problems."""
        return [(self.kinds[number], count) for number, count in self._present.items()]

    def count(self, labels: Callable[[Mark], Iterable[Any]]) -> Counter[Any]:
        counts: Counter[Any] = Counter()
        for mark, count in self.counted():
            for label in labels(mark):
                counts[label] += count
        return counts

    def each(self, value: Callable[[Mark], Any], dtype: type = float) -> Array:
        values: Array = np.zeros(len(self.kinds), dtype)
        values[list(self._present)] = [value(self.kinds[number]) for number in self._present]
        found: Array = values[self.kind]
        return found

    @property
    def right(self) -> Array:
        return self.each(lambda mark: mark.right, bool)

    def mean(self, score: Callable[[Mark], Any]) -> dict[str, Any]:
        """Of a score from 0 to 1, with its interval."""
        scores = self.each(score)
        return {
            "n": len(self),
            "accuracy": fmean(scores),
            "interval": list(share_interval(scores, self.cluster)),
        } | self.answers()

    @property
    def answered(self) -> Array:
        return self.each(lambda mark: not mark.unanswered, bool)

    def answers(self) -> dict[str, Any]:
        """How many problems were answered, and how many were not, by cause."""
        causes = self.count(lambda mark: filter(None, [mark.unanswered]))
        return {"answered": len(self) - causes.total(), "unanswered": dict(causes)}

    def share(self, holds: Callable[[Mark], Any]) -> dict[str, Any]:
        return {"n": len(self), "correct": len(self.where(holds))} | self.mean(holds)

    def share_of_units(self, holds: Callable[[Mark], Any], units: Array) -> dict[str, Any]:
        """The share of units, such as tasks, in which it holds of every problem."""
        _, first, members = np.unique(units, return_index=True, return_inverse=True)
        whole = np.bincount(members, ~self.each(lambda mark: bool(holds(mark)), bool)) == 0
        interval = list(share_interval(whole, self.cluster[first]))
        return {
            "n": len(whole),
            "correct": int(whole.sum()),
            "accuracy": fmean(whole),
            "interval": interval,
        } | self.answers()

    def within_tasks(self, key: Callable[[Mark], str]) -> Array:
        """For each problem, a number that it shares with those of its task that have the same key."""
        units: Array = self.task ^ self.each(lambda mark: number_of(key(mark)), np.uint64)
        return units

    def where(self, holds: Callable[[Mark], Any]) -> "Tally":
        return self.part(self.each(lambda mark: bool(holds(mark)), bool))

    def grouped(self, key: Callable[[Mark], Any]) -> dict[Any, "Tally"]:
        """Marks whose key is None are left out."""
        codes: dict[Any, int] = {}
        each = self.each(lambda mark: codes.setdefault(key(mark), len(codes)), np.int32)
        return {label: self.part(each == code) for label, code in codes.items() if label is not None}

    def by_column(self) -> dict[str, "Tally"]:
        """The rungs in their order, then the settings that have none."""
        groups = self.grouped(lambda mark: mark.column)
        return {column: groups[column] for column in (*RUNGS, *groups) if column in groups}

    def part(self, chosen: Array) -> "Tally":
        if chosen.all():
            return self
        return Tally(
            self.kinds, self.kind[chosen], self.id[chosen], self.task[chosen], self.cluster[chosen], self.spending
        )


def _kind_of(mark: Mark) -> Hashable:
    tags = [tag for tag in mark.tags.items() if tag[0] != "rule"]
    rest = mark.verdict, mark.attempts, mark.error, mark.shortcuts, mark.changed_cells, mark.program
    return number_of(repr((mark.column, mark.rung, mark.context, mark.labels, tags, rest)))


def _from_zero(numbers: "array[int]") -> Array:
    return np.unique(np.frombuffer(numbers, np.uint64), return_inverse=True)[1].astype(np.int32)
