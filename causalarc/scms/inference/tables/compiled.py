"""The finite part of a world, as tables.

Values are numbered. Rule variables that share a mechanism form a factor, whose joint values are its
candidates; a set of candidates is an integer with one bit each. So a rule space of billions is held as a few
small integers, one for each factor.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import product
from math import log, prod
from operator import itemgetter
from typing import Any, NamedTuple, NoReturn, TypeAlias

import numpy as np

from causalarc.errors import WorldError
from causalarc.grids.checks import Array
from causalarc.scms.changes import hashable
from causalarc.scms.domains import Finite
from causalarc.scms.engine import call
from causalarc.scms.inference.decoding import MOST_LISTED
from causalarc.scms.model import SCM
from causalarc.scms.structure import GRIDS

MOST_CANDIDATES = 20_000  # joint values of the rule variables that share a mechanism
MOST_VALUES = 4096  # of one variable
_WAYS_IN_A_STAGE = 16  # past this many, a stage ends, and what is no longer needed is summed out
_SMALL = 512  # joint values of the noise, and of what the output shows
_ROWS_AT_A_TIME = 2048

Masks: TypeAlias = tuple[int, ...]  # a set of candidates for each factor
Values: TypeAlias = tuple[int, ...]


def picker(places: Sequence[int]) -> Callable[[Sequence[int]], Values]:
    """Picks some values out of a tuple. This is inference's innermost step."""
    if len(places) > 1:
        return itemgetter(*places)
    if places:
        [place] = places
        return lambda values: (values[place],)
    return lambda _: ()


@dataclass(eq=False)
class Factor:
    columns: dict[str, Array]  # each rule variable's value, by candidate
    size: int
    drawn: int  # the candidates that are not rivals
    numbers: dict[tuple[Any, ...], int]


@lru_cache(maxsize=64)
def _tiled(factor: Factor, times: int) -> dict[str, Array]:
    columns = {name: np.concatenate([column] * times) for name, column in factor.columns.items()}
    for column in columns.values():
        column.setflags(write=False)
    return columns


@dataclass(eq=False)
class Node:
    name: str
    members: Array
    numbers: dict[Any, int]
    prior: list[tuple[int, float]] | None  # None for a mechanism
    parents: tuple[int, ...] = ()
    factor: int = 0
    table: dict[Values, list[tuple[int, int]]] = field(default_factory=dict)

    @cached_property
    def parents_in(self) -> Callable[[Sequence[int]], Values]:
        return picker(self.parents)


class Stage(NamedTuple):
    """Nodes that are run together. A block is a run of stages that no factor reaches out of."""

    nodes: range
    needed: set[int]  # the nodes that later stages read
    block: int
    opens: bool
    closes: bool


@dataclass(eq=False)
class Schedule:
    model: "CompiledModel"
    stages: list[Stage]
    blocks: list[tuple[int, ...]]  # the factors of each


class CompiledModel:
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
        for name in self._order([name for name in (*drawn, *painted) if name not in self.scenery]):
            self._add(name)
        self.shown = tuple(self.index[name] for name in drawn if name in self.index)
        self.effects = tuple(sorted(self.index[name] for name in painted if name not in drawn))
        self.shown_in, self.effects_in = picker(self.shown), picker(self.effects)
        self.as_painted = picker([self.effects.index(self.index[name]) for name in painted if name not in drawn])
        self.few_outputs = prod(len(self.nodes[k].members) for k in self.effects) <= MOST_LISTED
        self.noise = tuple(k for k, node in enumerate(self.nodes) if node.prior)
        self.repainted = [name for name in painted if name in drawn]
        self.to_read = {*self.repainted, *(self.nodes[k].name for k in self.shown)}
        if not self.effects:
            self.refuse("its output shows nothing that its input does not")
        self.every_rule: Masks = tuple((1 << factor.size) - 1 for factor in self.factors)
        self.drawn_rules: Masks = tuple(factor.drawn for factor in self.factors)
        self.fine = self._scheduled(self._cuts())
        # Summing out has a price of its own, which a small world does not earn back.
        self.schedule = self._scheduled([]) if self._is_small() else self.fine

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
                fault = "does not read it" if variable.visible else "reads it"
                self.refuse(f"{name} must be declared with visible={not variable.visible}, since the input {fault}")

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

    def _factor_of(self, name: str) -> int:
        parents = self.variables[name].parents
        return next((k for k, factor in enumerate(self.factors) if factor.columns.keys() & parents), 0)

    def _order(self, wanted: Iterable[str]) -> list[str]:
        """These variables and their causes, causes first, in an order that keeps few values in hand at once."""
        causes: dict[str, set[str]] = {}
        waiting = list(wanted)
        for name in waiting:
            if name not in causes:
                parents = [p for p in self.variables[name].parents if self.variables[p].role != "rule"]
                causes[name] = set(parents)
                waiting += parents
        # A factor is kept like a value, until its last mechanism has run.
        costs: dict[str | int, float] = {n: log(self._domain(n).size) for n in causes}
        costs |= {k: log(factor.size) for k, factor in enumerate(self.factors)}
        reads: dict[str, set[str | int]] = {name: {*causes[name], self._factor_of(name)} for name in causes}
        readers = {key: {name for name in causes if key in reads[name]} for key in costs}
        noise = {name for name in causes if self.variables[name].role != "mechanism"}
        left = [name for name in self.variables if name in causes and name not in noise]
        order, held = [], set[str | int]()

        def growth(name: str) -> float:
            touched = [*reads[name], name]
            return round(sum(costs[key] * (bool(readers[key] - {name}) - (key in held)) for key in touched), 9)

        while left:
            name = min((n for n in left if causes[n] - noise <= held), key=growth)
            left.remove(name)
            order.append(name)
            held |= {name, *reads[name]}
            for key in reads[name]:
                readers[key].discard(name)
        return order + [name for name in causes if name in noise]

    def _is_small(self) -> bool:
        hidden = [k for k, node in enumerate(self.nodes) if node.factor and k not in (*self.shown, *self.effects)]
        noise = prod(len(node.prior) for node in self.nodes if node.prior)
        outputs = prod(len(self.nodes[k].members) for k in self.effects)
        return len(hidden) <= 2 and noise <= _SMALL and outputs <= _SMALL

    def _cuts(self) -> list[int]:
        """Where stages end: between two mechanisms that the rule touches, and once there is much noise to sum out."""
        ends, ways, ruled, start = [], 1, False, 0
        for k, node in enumerate(self.nodes):
            if node.prior and k + 1 < len(self.nodes) and any(k in later.parents for later in self.nodes[k:]):
                continue  # noise goes with the mechanism that first reads it
            more = prod(len(self.nodes[j].prior or [0]) for j in range(start, k + 1))
            if start and ((ruled and node.factor) or (ways > _WAYS_IN_A_STAGE and (more > 1 or node.factor))):
                ends.append(start)
                ways, ruled = 1, False
            ways, ruled, start = ways * more, ruled or bool(node.factor), k + 1
        return ends

    def _scheduled(self, ends: list[int]) -> Schedule:
        stages: list[Stage] = []
        used = {node.factor for node in self.nodes}
        blocks = [[k for k in range(len(self.factors)) if k and k not in used]]
        for start, end in zip([0, *ends], [*ends, len(self.nodes)], strict=True):
            opens = not stages or stages[-1].closes
            blocks += [[]] if stages and opens else []
            for node in self.nodes[start:end]:
                if node.factor:
                    blocks[-1] += [node.factor] * (node.factor not in blocks[-1])
            closes = not any(node.factor in blocks[-1] for node in self.nodes[end:])
            needed = {parent for node in self.nodes[end:] for parent in node.parents}
            stages.append(Stage(range(start, end), needed, len(blocks) - 1, opens, closes))
        return Schedule(self, stages, list(map(tuple, blocks)))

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
                node.factor = self._factor_of(name)
            self.index[name] = len(self.nodes)
            self.nodes.append(node)
        return self.index[name]

    def outcomes(self, node: Node, parents: Values) -> list[tuple[int, int]]:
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
        given = dict(_tiled(factor, len(settings)))
        for parent, values in zip(node.parents, zip(*settings, strict=True), strict=True):
            given[self.nodes[parent].name] = self.nodes[parent].members[list(values)].repeat(factor.size, 0)
        assert variable.function is not None
        arguments = [given[name] for name in variable.parents]
        made = call(
            self.world, self.world.structure, node.name, variable.function, arguments, len(settings) * factor.size
        )
        found: list[list[tuple[int, int]]] = [[] for _ in settings]
        strays: set[int] = set()  # a value outside the domain is a fault only on parents that really occur
        distinct = np.unique(made).tolist() if made.ndim == 1 else set(map(tuple, made.tolist()))
        for value in sorted(distinct, key=lambda value: node.numbers.get(value, -1)):
            matches = (made.reshape(len(settings), factor.size, -1) == value).all(2)
            bits, width = np.packbits(matches, axis=1, bitorder="little").tobytes(), -(-factor.size // 8)
            giving = np.flatnonzero(matches.any(1)).tolist()
            if value not in node.numbers and settings.index(wanted) not in giving:
                strays.update(giving)
                continue
            number = self.number(node, value)
            for row in giving:
                found[row].append((number, int.from_bytes(bits[row * width : (row + 1) * width], "little")))
        node.table.update(each for row, each in enumerate(zip(settings, found, strict=True)) if row not in strays)

    def number(self, node: Node, value: Any) -> int:
        number = node.numbers.get(hashable(value))
        if number is None:
            raise WorldError(f"{self.world.name}: {node.name} has the value {value}, which is outside its domain")
        return number

    def rule_masks(self, rule: Mapping[str, Any]) -> Masks:
        return tuple(1 << f.numbers[tuple(hashable(rule[name]) for name in f.columns)] for f in self.factors)
