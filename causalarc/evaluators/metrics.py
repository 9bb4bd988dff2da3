"""Adds up a run's rows. They are held as columns of numbers, at about 24 bytes a problem."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from causalarc.evaluators.estimates import accuracy_of, answer_counts, interrupted, share_of
from causalarc.evaluators.logs import number_of
from causalarc.evaluators.mistakes import MistakeTally
from causalarc.evaluators.rows import ResultRow
from causalarc.grids.checks import Array
from causalarc.problems.problem import RUNGS


@dataclass
class Spending:
    usage: Counter[str] = field(default_factory=Counter)
    models: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))


@dataclass(frozen=True)
class Metrics:
    """Rows that differ only in id, task, cluster, tokens and mistake are of one kind; the first stands for all."""

    kinds: list[ResultRow]
    kind: Array
    id: Array
    task: Array
    cluster: Array
    spending: Spending  # of the whole run
    mistakes: MistakeTally  # likewise

    @classmethod
    def of(cls, rows: Iterable[ResultRow]) -> "Metrics":
        numbers: dict[Hashable, int] = {}
        kinds: list[ResultRow] = []
        spending, mistakes = Spending(), MistakeTally()
        kind, ids, task, cluster = array("i"), array("Q"), array("Q"), array("Q")
        for row in rows:
            kind.append(numbers.setdefault(_kind_of(row), len(numbers)))
            if len(numbers) > len(kinds):
                kinds.append(row)
            ids.append(number_of(row.id))
            task.append(number_of(row.task))
            cluster.append(number_of(":".join(row.cluster)))
            mistakes.add(row)
            spending.usage.update(row.usage)
            for model, used in row.models.items():
                spending.models[model].update(used)
        return cls(kinds, np.array(kind), np.array(ids), np.array(task), _from_zero(cluster), spending, mistakes)

    def __len__(self) -> int:
        return len(self.kind)

    @cached_property
    def _present(self) -> dict[int, int]:
        numbers, first, counts = np.unique(self.kind, return_index=True, return_counts=True)
        order = first.argsort()
        return dict(zip(numbers[order].tolist(), counts[order].tolist(), strict=True))

    def counted(self) -> list[tuple[ResultRow, int]]:
        """Each kind that is here, in order of appearance, with its number of problems."""
        return [(self.kinds[number], count) for number, count in self._present.items()]

    def count(self, labels: Callable[[ResultRow], Iterable[Any]]) -> Counter[Any]:
        counts: Counter[Any] = Counter()
        for row, count in self.counted():
            for label in labels(row):
                counts[label] += count
        return counts

    def each(self, value: Callable[[ResultRow], Any], dtype: type = float) -> Array:
        values: Array = np.zeros(len(self.kinds), dtype)
        values[list(self._present)] = [value(self.kinds[number]) for number in self._present]
        found: Array = values[self.kind]
        return found

    @property
    def right(self) -> Array:
        return self.each(lambda row: row.right, bool)

    def mean(self, score: Callable[[ResultRow], Any]) -> dict[str, Any]:
        """Of a score from 0 to 1, with its interval."""
        return accuracy_of(self.each(score), self.cluster, self.causes)

    @property
    def causes(self) -> Array:
        """Why each problem went unanswered; empty if it did not."""
        return self.each(lambda row: row.unanswered or "", object)

    @property
    def answered(self) -> Array:
        return self.each(lambda row: not row.unanswered, bool)

    def answers(self) -> dict[str, Any]:
        return answer_counts(self.causes)

    def share(self, holds: Callable[[ResultRow], Any]) -> dict[str, Any]:
        return share_of(self.each(lambda row: bool(holds(row)), bool), self.cluster, self.causes)

    def share_of_questions(self, holds: Callable[[ResultRow], Any]) -> dict[str, Any]:
        """For what is true of a problem whether or not it was answered."""
        return share_of(self.each(lambda row: bool(holds(row)), bool), self.cluster)

    def share_of_units(self, holds: Callable[[ResultRow], Any], units: Array) -> dict[str, Any]:
        """The share of units, such as tasks, in which it holds of every problem."""
        _, first, members = np.unique(units, return_index=True, return_inverse=True)
        held, causes = self.each(lambda row: bool(holds(row)), bool), self.causes
        whole, at_most = (np.bincount(members, ~each) == 0 for each in (held, held | interrupted(causes)))
        return share_of(whole, self.cluster[first], causes, at_most)

    def within_tasks(self, key: Callable[[ResultRow], str]) -> Array:
        """For each problem, a number that it shares with those of its task that have the same key."""
        units: Array = self.task ^ self.each(lambda row: number_of(key(row)), np.uint64)
        return units

    def where(self, holds: Callable[[ResultRow], Any]) -> "Metrics":
        return self.part(self.each(lambda row: bool(holds(row)), bool))

    def grouped(self, key: Callable[[ResultRow], Any]) -> dict[Any, "Metrics"]:
        """Rows whose key is None are left out."""
        codes: dict[Any, int] = {}
        each = self.each(lambda row: codes.setdefault(key(row), len(codes)), np.int32)
        return {label: self.part(each == code) for label, code in codes.items() if label is not None}

    def by_column(self) -> dict[str, "Metrics"]:
        """The ladder's rungs in their order, then the other kinds of question."""
        groups = self.grouped(lambda row: row.column)
        return {column: groups[column] for column in (*RUNGS, *groups) if column in groups}

    def by_rung(self) -> dict[str, "Metrics"]:
        """Each rung's first column. Kinds that share a rung ask different things, so they are never pooled."""
        first: dict[str | None, Metrics] = {}
        for group in self.by_column().values():
            first.setdefault(group.first.rung, group)
        return {rung: first[rung] for rung in RUNGS if rung in first}

    @property
    def first(self) -> ResultRow:
        return self.kinds[int(self.kind[0])]

    def part(self, chosen: Array) -> "Metrics":
        if chosen.all():
            return self
        return replace(
            self, kind=self.kind[chosen], id=self.id[chosen], task=self.task[chosen], cluster=self.cluster[chosen]
        )


def _kind_of(row: ResultRow) -> Hashable:
    tags = [tag for tag in row.tags.items() if tag[0] != "rule"]
    rest = row.verdict, row.attempts, row.error, row.shortcuts, row.score, row.details, row.outcome
    return number_of(repr((row.column, row.rung, row.context, row.labels, tags, rest)))


def _from_zero(numbers: "array[int]") -> Array:
    return np.unique(np.frombuffer(numbers, np.uint64), return_inverse=True)[1].astype(np.int32)
