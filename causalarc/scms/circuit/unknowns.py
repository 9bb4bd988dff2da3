"""Solves equations modulo 3 for the hidden values: completely by SAT, or within a budget of steps by backtracking."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count, product
from typing import NamedTuple

from causalarc.scms.circuit.formulas import KINDS, TABLES, VALUES


class GateTerm(NamedTuple):
    """A function of two unknowns, by their places. Its table has the value for (a, b) at 3 * a + b."""

    table: tuple[int, ...]
    first: int
    second: int


class Equation(NamedTuple):
    gates: tuple[GateTerm, ...]  # at most three
    total: int


@cache
def table_of(kind: str, first: tuple[int, ...] = VALUES, second: tuple[int, ...] = VALUES) -> tuple[int, ...]:
    """`first` and `second` give the value of each argument for each value of its unknown."""
    return tuple(int(TABLES[KINDS.index(kind), a, b]) for a in first for b in second)


@cache
def _clauses(table: tuple[int, ...]) -> list[list[tuple[int, int, int]]]:
    """Every shortest clause that holds of (a, b, result), so that values propagate each way.

    A literal is its sign, which of the three it speaks of, and a value.
    """
    rows = [(a, b, table[3 * a + b]) for a in VALUES for b in VALUES]
    literals = {frozenset[int](): (0, 0)}
    literals |= {frozenset([value]): (1, value) for value in VALUES}
    literals |= {frozenset(VALUES) - {value}: (-1, value) for value in VALUES}
    true = [c for c in product(literals, repeat=3) if all(any(map(frozenset.__contains__, c, row)) for row in rows)]
    shortest = [c for c in true if not any(other != c and all(map(frozenset.issubset, other, c)) for other in true)]
    return [[(literals[own][0], which, literals[own][1]) for which, own in enumerate(c) if own] for c in shortest]


def _encoded(unknowns: int, equations: Sequence[Equation]) -> Iterator[list[int]]:
    """A ternary variable is three Boolean ones in a row, of which exactly one is true."""
    fresh = count(3 * unknowns + 1, 3)

    def tied(table: tuple[int, ...], *starts: int) -> list[list[int]]:
        return [[sign * (starts[which] + value) for sign, which, value in clause] for clause in _clauses(table)]

    for gates, total in equations:
        results = [next(fresh) for _ in range(3)]
        for (table, first, second), result in zip(gates, results, strict=False):
            yield from tied(table, 3 * first + 1, 3 * second + 1, result)
        yield from ([result] for result in results[len(gates) :])
        yield from tied(tuple((total - a - b) % 3 for a in VALUES for b in VALUES), *results)
    for start in range(1, next(fresh), 3):
        a, b, c = range(start, start + 3)
        yield from ([a, b, c], [-a, -b], [-a, -c], [-b, -c])


def solutions(
    unknowns: int, equations: Sequence[Equation], besides: tuple[int, ...] | None = None
) -> Iterator[tuple[int, ...]]:
    """Every solution. Their order is the solver's choice, so nothing that is stored may depend on it."""
    from pysat.solvers import Minisat22  # on these equations, about twice as fast as CaDiCaL

    with Minisat22(bootstrap_with=_encoded(unknowns, equations)) as solver:
        found = besides
        while True:
            if found:
                solver.add_clause([-(3 * place + 1 + value) for place, value in enumerate(found)])
            if not solver.solve():
                return
            found = tuple((literal - 1) % 3 for literal in solver.get_model()[: 3 * unknowns] if literal > 0)
            yield found


_OPEN = 3  # in a search, an unknown that has no value yet


@cache
def _reachable(table: tuple[int, ...]) -> tuple[int, ...]:
    """At 4 * a + b, a bit for each value that the gate can still take."""
    options = [*((value,) for value in VALUES), VALUES]
    return tuple(sum({1 << table[3 * a + b] for a in first for b in second}) for first in options for second in options)


_SUMS = [
    [sum({1 << (a + b) % 3 for a in VALUES for b in VALUES if x >> a & y >> b & 1}) for y in range(8)] for x in range(8)
]


def _search_order(unknowns: int, equations: Sequence[Equation]) -> list[int]:
    """Next comes the unknown that brings the most equations nearest to being decided."""
    waiting = [{place for gate in equation.gates for place in gate[1:]} for equation in equations]
    order: list[int] = []
    for _ in range(unknowns):
        scores = {place: 0 for place in range(unknowns) if place not in order}
        for places in waiting:
            for place in places:
                scores[place] += 4 ** (6 - len(places))
        order.append(max(scores, key=scores.__getitem__))
        waiting = [places - {order[-1]} for places in waiting]
    return order


def search(unknowns: int, equations: Sequence[Equation], steps: int) -> tuple[int, ...]:
    """The first solution, or else the values held when the steps ran out. A step tries one value for one unknown."""
    order, values = _search_order(unknowns, equations), [_OPEN] * unknowns
    checks = [
        [
            ([(_reachable(table), first, second) for table, first, second in gates], 1 << total)
            for gates, total in equations
            if any(place in gate[1:] for gate in gates)
        ]
        for place in order
    ]

    def can_hold(depth: int) -> bool:
        for gates, total in checks[depth]:
            sums = 1
            for reachable, first, second in gates:
                sums = _SUMS[sums][reachable[4 * values[first] + values[second]]]
            if not sums & total:
                return False
        return True

    depth = 0
    while steps and 0 <= depth < unknowns:
        place = order[depth]
        values[place] = (values[place] + 1) % 4  # from open to 0, and from 2 to open again
        if values[place] == _OPEN:
            depth -= 1
        else:
            steps -= 1
            depth += can_hold(depth)
    return tuple(value % 3 for value in values)
