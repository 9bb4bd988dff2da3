"""The mechanisms that a composed rule is made of. Every variable has the levels 0, 1 and 2."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations, product

import numpy as np

from causalarc.grids.checks import Array

LEVELS = (0, 1, 2)


@dataclass(frozen=True)
class Mechanism:
    kind: str
    parents: tuple[str, ...]
    table: tuple[int, ...]  # by the first parent's level, then the second's
    name: str


def _tabled(kind: str, parents: tuple[str, ...], level: Callable[[int, int], int], detail: str = "") -> Mechanism:
    table = tuple(level(first, second) for first, second in product(LEVELS, LEVELS))
    return Mechanism(kind, parents, table, f"{kind}({', '.join([*parents, *filter(None, [detail])])})")


def constants() -> Iterator[Mechanism]:
    return (Mechanism("constant", (), (level,) * 9, f"constant({level})") for level in LEVELS)


def maps(parents: Sequence[str]) -> Iterator[Mechanism]:
    """One parent's level, through any one-to-one table."""
    for parent, order in product(parents, permutations(LEVELS)):
        yield _tabled("map", (parent,), lambda level, _: order[level], "".join(map(str, order)))  # noqa: B023


def joins(ordered: Sequence[str], hidden: Sequence[str]) -> Iterator[Mechanism]:
    """Functions of two parents whose levels have an order."""
    for pair in combinations([*ordered, *hidden], 2):
        yield _tabled("max", pair, max)
        yield _tabled("min", pair, min)
    for pair in product(ordered, hidden):
        yield _tabled("cycle", pair, lambda level, steps: (level + steps) % 3)


class Menu:
    """The mechanisms that one variable may have, applied to a batch in which each unit names its own."""

    def __init__(self, mechanisms: Sequence[Mechanism]) -> None:
        self.mechanisms = {mechanism.name: mechanism for mechanism in mechanisms}
        self.parents = tuple(dict.fromkeys(parent for mechanism in mechanisms for parent in mechanism.parents))
        by_name = sorted(mechanisms, key=lambda mechanism: mechanism.name)
        self._names = np.array([mechanism.name for mechanism in by_name])
        self._tables = np.array([mechanism.table for mechanism in by_name])
        self._reads = np.array(
            [[self.parents.index(p) for p in (*m.parents, *self.parents[:1] * 2)[:2]] for m in by_name]
        )

    def __call__(self, _world: object, names: Array, *parents: Array) -> Array:
        chosen = np.searchsorted(self._names, names)
        first, second = np.stack(parents)[self._reads[chosen].T, np.arange(len(names))]
        levels: Array = self._tables[chosen, 3 * first + second]
        return levels
