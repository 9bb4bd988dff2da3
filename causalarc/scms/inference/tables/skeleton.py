"""The finite part of a world, as tables.

Values are numbered. Rule variables that share a mechanism form a factor, whose joint values are its
candidates; a set of candidates is an integer with one bit each. So a rule space of billions is held as a few
small integers, one for each factor.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from math import prod
from operator import itemgetter
from typing import Any, NoReturn, TypeAlias

import numpy as np

from causalarc.errors import WorldError
from causalarc.grids.checks import Array
from causalarc.scms.domains import Finite
from causalarc.scms.engine import call
from causalarc.scms.model import SCM
from causalarc.scms.structure import GRIDS

MOST_CANDIDATES = 20_000  # joint values of the rule variables that share a mechanism
MOST_VALUES = 4096  # values of one variable, and joint values of what the output shows
MOST_NOISE = 20_000  # joint values of the noise
_ROWS_AT_A_TIME = 2048

Masks: TypeAlias = tuple[int, ...]  # a set of candidates for each factor
Values: TypeAlias = tuple[int, ...]


def hashable(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


@dataclass(eq=False)
class Factor:
    columns: dict[str, Array]  # each rule variable's value, by candidate
    size: int
    drawn: int  # the candidates that are not rivals
    numbers: dict[tuple[Any, ...], int]


@dataclass(eq=False)
class Node:
    name: str
    members: Array
    numbers: dict[Any, int]
    prior: list[tuple[int, float]] | None  # None for a mechanism
    parents: tuple[int, ...] = ()
    factor: int = 0
    table: dict[Values, dict[int, int]] = field(default_factory=dict)

    @cached_property
    def parents_in(self) -> Callable[[Sequence[int]], Values]:
        """Picks the parents' values out of all values. This is inference's innermost step."""
        if len(self.parents) > 1:
            return itemgetter(*self.parents)
        return lambda values: (values[self.parents[0]],) if self.parents else ()


class Skeleton:
    def __init__(self, world: SCM, read: Callable[[Array], dict[str, Any]]) -> None:
        self.read = read
        self.world, self.variables = world, world.structure.variables
        drawn, painted = (self.variables[grid].parents for grid in GRIDS)
        self._check_drawing(drawn, painted)
        self.nodes: list[Node] = []
        self.index: dict[str, int] = {}
        self.factors = self._factors()
        # Noise that is drawn and feeds no mechanism, such as where a stone lies, needs no inference.
        feeding = {p for name, v in self.variables.items() if name not in GRIDS for p in v.parents}
        self.scenery = [name for name in drawn if self.variables[name].role != "mechanism" and name not in feeding]
        for name in (*drawn, *painted):
            if name not in self.scenery:
                self._add(name)
        self.shown = tuple(self.index[name] for name in drawn if name in self.index)
        self.effects = tuple(self.index[name] for name in painted if name not in drawn)
        self.noise = tuple(k for k, node in enumerate(self.nodes) if node.prior)
        self._within(prod(len(self.nodes[k].members) for k in self.noise), MOST_NOISE, "its noise")
        self._within(prod(len(self.nodes[k].members) for k in self.effects), MOST_VALUES, "what its output shows")
        if not self.effects:
            self.refuse("its output shows nothing that its input does not")
        self.every_rule: Masks = tuple((1 << factor.size) - 1 for factor in self.factors)
        self.drawn_rules: Masks = tuple(factor.drawn for factor in self.factors)

    def refuse(self, reason: str) -> NoReturn:
        raise WorldError(f"{self.world.name}: it cannot be certified: {reason}")

    def _within(self, size: int, limit: int, what: str) -> None:
        if size > limit:
            self.refuse(f"{what} has {size:,} values, and the limit is {limit:,}")

    def _check_drawing(self, drawn: Iterable[str], painted: Iterable[str]) -> None:
        for name in (*drawn, *painted):
            if self.variables[name].role == "rule" or name in GRIDS:
                self.refuse(f"a grid reads {name} directly; draw both grids from variables with finite domains")
        for name, variable in self.variables.items():
            if name not in GRIDS and variable.visible != (name in drawn):
                self.refuse(f"{name} must be declared visible if, and only if, the input reads it")

    def _domain(self, name: str) -> Finite:
        variable = self.variables[name]
        if not isinstance(variable.domain, Finite) or (variable.role == "exogenous" and variable.function):
            self.refuse(f"{name} bears on the answer, so it needs a finite domain, and noise must be drawn from it")
        return variable.domain

    def _factors(self) -> list[Factor]:
        rules = self.world.structure.named("rule")
        groups = [{name} for name in rules]
        for variable in self.variables.values():
            joined = [group for group in groups if group.intersection(variable.parents)]
            if len(joined) > 1:
                groups = [group for group in groups if group not in joined] + [set().union(*joined)]
        # The first factor is empty, and serves the mechanisms that the rule does not touch.
        return [self._factor([name for name in rules if name in group]) for group in (set(), *groups)]

    def _factor(self, names: list[str]) -> Factor:
        domains = [self._domain(name) for name in names]
        self._within(prod(d.size for d in domains), MOST_CANDIDATES, f"the rule space of {', '.join(names)}")
        members = [domain.members() for domain in domains]
        for name, (_, prior) in zip(names, members, strict=True):
            if not np.allclose(prior[prior > 0], prior.max()):
                self.refuse(f"the values of {name} must be equally likely, or have the weight 0")
        rows = list(product(*(range(domain.size) for domain in domains)))
        columns = {name: members[k][0][[row[k] for row in rows]] for k, name in enumerate(names)}
        drawn = sum(all(members[k][1][i] for k, i in enumerate(row)) << bit for bit, row in enumerate(rows))
        keys = zip(*(map(hashable, column.tolist()) for column in columns.values()), strict=True)
        return Factor(columns, len(rows), drawn, {key: bit for bit, key in enumerate(keys)} or {(): 0})

    def _add(self, name: str) -> int:
        """Noise comes just before its first use, so that a wrong guess at it is dropped early."""
        if name not in self.index:
            variable, domain = self.variables[name], self._domain(name)
            self._within(domain.size, MOST_VALUES, name)
            members, prior = domain.members()
            numbers = {hashable(value): k for k, value in enumerate(members.tolist())}
            node = Node(name, members, numbers, [(k, p) for k, p in enumerate(prior.tolist()) if p])
            if variable.role == "constant":
                node.prior = [(numbers[hashable(variable.value)], 1.0)]
            elif variable.role == "mechanism":
                node.prior = None
                node.parents = tuple(self._add(p) for p in variable.parents if self.variables[p].role != "rule")
                owners = (k for k, factor in enumerate(self.factors) if factor.columns.keys() & variable.parents)
                node.factor = next(owners, 0)
            self.index[name] = len(self.nodes)
            self.nodes.append(node)
        return self.index[name]

    def outcomes(self, node: Node, parents: Values) -> dict[int, int]:
        """For each value that a mechanism can give on these parents, the candidates that give it."""
        if parents not in node.table:
            self._tabulate(node, parents)
        return node.table[parents]

    def _tabulate(self, node: Node, wanted: Values) -> None:
        """Run a mechanism on every candidate. A call has a fixed cost, so nearby values of the parents ride along."""
        factor, variable = self.factors[node.factor], self.variables[node.name]
        ranges, rows = [[value] for value in wanted], factor.size
        for k in reversed(range(len(wanted))):
            rows *= len(self.nodes[node.parents[k]].members)
            if rows <= _ROWS_AT_A_TIME:
                ranges[k] = list(range(len(self.nodes[node.parents[k]].members)))
        settings = list(product(*ranges))
        given = {name: np.concatenate([column] * len(settings)) for name, column in factor.columns.items()}
        for parent, values in zip(node.parents, zip(*settings, strict=True), strict=True):
            given[self.nodes[parent].name] = self.nodes[parent].members[list(values)].repeat(factor.size, 0)
        assert variable.function is not None
        arguments = [given[name] for name in variable.parents]
        made = call(
            self.world, self.world.structure, node.name, variable.function, arguments, len(settings) * factor.size
        )
        found: list[dict[Any, int]] = [{} for _ in settings]
        for value in set(made.tolist() if made.ndim == 1 else map(tuple, made.tolist())):
            matches = (made.reshape(len(settings), factor.size, -1) == value).all(2)
            for by_value, bits in zip(found, np.packbits(matches, axis=1, bitorder="little"), strict=True):
                if candidates := int.from_bytes(bits, "little"):
                    by_value[value] = candidates
        for setting, by_value in zip(settings, found, strict=True):
            # A value outside the domain is a fault only on parents that really occur.
            if setting == wanted or by_value.keys() <= node.numbers.keys():
                node.table[setting] = dict(sorted((self.number(node, v), bits) for v, bits in by_value.items()))

    def number(self, node: Node, value: Any) -> int:
        number = node.numbers.get(hashable(value))
        if number is None:
            raise WorldError(f"{self.world.name}: {node.name} has the value {value}, which is outside its domain")
        return number

    def rule_masks(self, rule: Mapping[str, Any]) -> Masks:
        return tuple(1 << f.numbers[tuple(hashable(rule[name]) for name in f.columns)] for f in self.factors)
