"""Variable elimination: sums variables out of a product of tables, smallest step first."""

from collections.abc import Collection, Sequence
from functools import reduce
from heapq import heapify, heappop, heappush
from math import frexp, prod
from operator import mul
from typing import NamedTuple

import numpy as np

from causalarc.grids.checks import Array

MOST_ENTRIES = 2**23  # of one table
_MOST_WORK = 2**28  # entries of all tables together
_COST_OF_EXACTNESS = 16  # an entry that is a Python number, against a float


class Potential(NamedTuple):
    variables: tuple[int, ...]  # in rising order, one for each axis
    table: Array


class TooLargeError(Exception):
    """Its argument is a number of entries that tables would need, at the least."""


def potential(variables: Sequence[int], table: Array) -> Potential:
    """From axes in any order."""
    if len(variables) < 2:
        return Potential(tuple(variables), table)
    order = sorted(range(len(variables)), key=variables.__getitem__)
    return Potential(tuple([variables[axis] for axis in order]), table.transpose(order))


def _order(potentials: Sequence[Potential], sizes: Sequence[int], keep: Collection[int], most_work: int) -> list[int]:
    """Worked out before any arithmetic, so that a query that is too large is refused at once."""
    near: dict[int, set[int]] = {}
    for variables, _ in potentials:
        for variable in variables:
            near.setdefault(variable, set()).update(variables)
    costs = {variable: prod([sizes[v] for v in near[variable]]) for variable in near if variable not in keep}
    heap, order = [(cost, variable) for variable, cost in costs.items()], []
    heapify(heap)
    work = 0
    while costs:
        cost, variable = heappop(heap)
        if costs.get(variable) == cost:
            work += cost
            if cost > MOST_ENTRIES or work > most_work:
                raise TooLargeError(work)
            order.append(variable)
            del costs[variable]
            others = near.pop(variable) - {variable}
            for other in others:
                near[other] |= others
                near[other].discard(variable)
                if other in costs:
                    costs[other] = prod([sizes[v] for v in near[other]])
                    heappush(heap, (costs[other], other))
    if (cost := prod(sizes[variable] for variable in keep)) > MOST_ENTRIES:
        raise TooLargeError(cost)
    return order


def _product(potentials: Sequence[Potential], sizes: Sequence[int]) -> Potential:
    if len(potentials) == 1:
        return potentials[0]
    union = tuple(sorted({variable for variables, _ in potentials for variable in variables}))
    tables = [
        own if variables == union else own.reshape([sizes[v] if v in variables else 1 for v in union])
        for variables, own in potentials
    ]
    return Potential(union, np.asarray(reduce(mul, tables), tables[0].dtype))


def eliminate(
    potentials: Sequence[Potential],
    sizes: Sequence[int],
    keep: Collection[int] = (),
    steps: list[tuple[int, Potential]] | None = None,
    exact: bool = False,
) -> tuple[Array, int]:
    """The sum over all other variables, with an axis for each kept one in rising order; and the exponent of a
    power of two that was taken out of it, which rounds nothing, so that long products do not underflow.

    `steps` is given each variable with the table that it was summed out of, from which it can be sampled.
    `exact` says that the tables hold Python's integers and fractions, from which nothing is taken out.
    """
    order = _order(potentials, sizes, keep, _MOST_WORK // _COST_OF_EXACTNESS if exact else _MOST_WORK)
    turn = dict.fromkeys(keep, len(order)) | {variable: step for step, variable in enumerate(order)}
    buckets: list[list[Potential]] = [[] for _ in range(len(order) + 1)]
    for each in potentials:
        buckets[min(map(turn.__getitem__, each.variables), default=len(order))].append(each)
    scale, number = 0, 1.0
    for variable, bucket in zip(order, buckets, strict=False):
        variables, table = whole = _product(bucket, sizes)
        if steps is not None:
            steps.append((variable, whole))
        axis = variables.index(variable)
        variables, table = variables[:axis] + variables[axis + 1 :], np.add.reduce(table, axis)
        if exact:
            table = np.asarray(table, object)
        elif not variables:
            number, exponent = frexp(number * table)
            scale += exponent
            continue
        elif exponent := frexp(np.maximum.reduce(table, None))[1]:
            table, scale = np.ldexp(table, -exponent), scale + exponent
        buckets[min(map(turn.__getitem__, variables), default=len(order))].append(Potential(variables, table))
    kept = tuple(sorted(keep))
    rest = Potential(kept, np.full([sizes[v] for v in kept], 1 if exact else number, object if exact else float))
    return _product([rest, *buckets[-1]], sizes).table, scale
