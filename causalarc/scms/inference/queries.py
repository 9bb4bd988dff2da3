"""Exact probabilities on all three rungs, and the posterior over a unit's hidden values."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from collections.abc import Set as AnySet
from contextlib import contextmanager
from fractions import Fraction
from math import fsum, ldexp
from typing import Any, Literal, TypeAlias, overload

import numpy as np

from causalarc.errors import WorldError, brief
from causalarc.grids.checks import Array, grid_fault
from causalarc.scms.changes import hashable, plain
from causalarc.scms.domains import Finite
from causalarc.scms.engine import Units
from causalarc.scms.inference.decoding import Decoder
from causalarc.scms.inference.elimination import Potential, TooLargeError, eliminate, potential
from causalarc.scms.inference.network import Lookup, Network, Site, Tables
from causalarc.scms.interventions import Intervention
from causalarc.scms.keyed import Rng, key_of, subkeys
from causalarc.scms.structure import GRIDS

MOST_VALUES = 100_000  # in a distribution that is returned
_WIDE = 64  # values of one variable
_EVENT = "the event"

# For some variables, a value or a set of values. The grids `input` and `output` are variables too.
Event: TypeAlias = Mapping[str, Any]


class _Facts:
    """What some events say of one unit, as limits on its variables."""

    def __init__(self, tables: Tables) -> None:
        self.tables, self.world, self.structure = tables, tables.world, tables.structure
        self.allowed: list[tuple[Site, Collection[Any]]] = []
        self.together: list[tuple[list[Site], list[tuple[Any, ...]]]] = []  # joint values, one of which holds
        self.scenery: dict[str, Array] = {}  # what an input shows of noise that a method draws, as a batch of one
        self.unread: set[str] = set()  # what an input shows and `read` does not give
        self.impossible = False

    def add(self, event: Event | None, role: str, do: Intervention) -> None:
        if not isinstance(event, Mapping | None):
            raise WorldError(f"{self.structure.name}: {role} must map variables to values, not be {brief(event)}")
        values, changed = dict(event or {}), role != "factual"
        touched = do.in_force() if changed else {}
        grids = {name: self._grid(name, values.pop(name)) for name in GRIDS if name in values}
        for name, value in values.items():
            options = list(value) if isinstance(value, AnySet) else [value]
            self.allowed.append(((name, changed), [self._checked(name, option) for option in options]))
        shown = self._read(grids["input"]) if "input" in grids and "input" not in touched else {}
        for name, value in shown.items():
            if name in touched or not self._is_scenery(name) or (role == _EVENT and name not in self.scenery):
                self.allowed += [((name, changed), [hashable(value)])] * (value is not None)
            else:
                self.impossible |= not np.array_equal(self.scenery.setdefault(name, np.array([value])), [value])
        known = {name: value[0] for name, value in self.scenery.items() if name not in touched}
        known |= {name: value for name, value in shown.items() if value is not None}
        for name, grid in grids.items():
            parents = self.structure.variables[name].parents
            covered = [parent for parent in parents if name == "input" and parent in shown and parent not in known]
            unknown = [parent for parent in parents if parent not in known and parent not in covered]
            rules = [parent for parent in unknown if self.structure.variables[parent].role == "rule"]
            if touched.keys().isdisjoint([name, *rules]) and all(map(self._is_listed, unknown)):
                given = known | {parent: self.tables.any_value(parent).array[0] for parent in covered}
                self._decode(name, grid, {p: given[p] for p in parents if p in given}, changed)
            elif name == "input" and shown and role != _EVENT and all(map(self._feeds_only_the_input, unknown)):
                self.unread.update(unknown)
            else:
                self.allowed.append(((name, changed), [hashable(grid)]))

    def _grid(self, name: str, value: Any) -> Array:
        if fault := grid_fault(plain(value)):
            raise WorldError(f"{self.structure.name}: {name}: {fault}")
        return np.array(value, np.int8)

    def _checked(self, name: str, value: Any) -> Any:
        domain = self.structure.variable(name).domain
        try:
            domain.check(plain(value))
            hash(value := hashable(value))
        except (WorldError, TypeError) as error:
            raise WorldError(f"{self.structure.name}: {name}: {error}") from None
        return value

    def _is_listed(self, name: str) -> bool:
        return isinstance(self.structure.variables[name].domain, Finite)

    def _is_scenery(self, name: str) -> bool:
        return self.structure.variable(name).role == "exogenous" and bool(self.structure.variables[name].function)

    def _feeds_only_the_input(self, name: str) -> bool:
        readers = [child for child, variable in self.structure.variables.items() if name in variable.parents]
        return self.structure.variables[name].role == "exogenous" and readers == ["input"]

    def _read(self, grid: Array) -> dict[str, Any]:
        try:
            shown = dict(self.world.shown_in(grid))
        except Exception as error:
            raise WorldError(f"{self.structure.name}: read failed with {type(error).__name__}: {error}") from error
        return {name: value for name, value in shown.items() if name in self.structure.variables["input"].parents}

    def _decode(self, name: str, grid: Array, known: Mapping[str, Any], changed: bool) -> None:
        parents = [parent for parent in self.structure.variables[name].parents if parent not in known]
        supports = [self.tables.declared(parent) for parent in parents]
        decoder = Decoder(self.world, name, known, {p: s.array for p, s in zip(parents, supports, strict=True)})
        if not (settings := decoder.read(grid)):
            self.impossible = True
        if not decoder.listed and (clash := decoder.clash(grid)):
            raise WorldError(f"{self.structure.name}: {clash}, and there are too many values to list; give values")
        rows = [tuple(s.values[place] for s, place in zip(supports, setting, strict=True)) for setting in settings]
        sites = [(parent, changed) for parent in parents]
        self.allowed += [(site, {row[k] for row in rows}) for k, site in enumerate(sites)]
        self.together += [(sites, rows)] if len(rows) > 1 else []


class Posterior:
    """What some evidence tells of one unit. Its variables are as they are in the world asked of, after `do`."""

    def __init__(
        self, tables: Tables, do: Intervention, given: Event | None, factual: Event | None, lazy: bool = False
    ) -> None:
        """Impossible evidence is refused here, or if `lazy` by the first query, which saves a pass."""
        self._tables, self._do, self._given, self._factual = tables, do, given, factual
        self._name, self._weights = tables.structure.name, dict[bool, tuple[Any, int]]()
        with self._within_limits():
            self._facts = self._with({})
            if not lazy:
                self._weight_of_evidence(exact=False)

    def __repr__(self) -> str:
        return f"<Posterior of a unit of {self._name}>"

    @overload
    def probability(self, event: Event, *, exact: Literal[True]) -> Fraction: ...
    @overload
    def probability(self, event: Event, *, exact: Literal[False] = False) -> float: ...
    def probability(self, event: Event, *, exact: bool = False) -> float | Fraction:
        """That every variable in the event has its value, or one of its set of values. `exact` gives a Fraction."""
        if self._is_one_narrow_variable(event):  # whose distribution takes one pass, not two
            asked = _Facts(self._tables)
            asked.add(event, _EVENT, self._do)
            [((name, _), allowed)] = asked.allowed
            parts = [chance for value, chance in self.distribution(name, exact=exact).items() if value in allowed]
            return sum(parts, Fraction(0)) if exact else min(1.0, fsum(parts))
        with self._within_limits():
            (whole, own_scale), (part, scale) = self._weight_of_evidence(exact), self._weight(self._with(event), exact)
        if exact:
            return Fraction(part, whole)
        return min(1.0, ldexp(part / whole, scale - own_scale)) if part else 0.0

    def distribution(self, *names: str, exact: bool = False) -> dict[Any, Any]:
        """The probability of each possible value of a variable, or of each tuple of values of several.

        The likeliest comes first. A vector is a tuple, and a grid a tuple of rows.
        """
        for name in names:
            self._tables.structure.variable(name)
        if not names:
            raise WorldError(f"{self._name}: name at least one variable")
        with self._within_limits():
            network = self._network(self._facts, [(name, True) for name in names])
            if self._facts.impossible or network.impossible:
                raise self._impossible()
            numbers = [network.numbers[network.site(name, True)] for name in names]
            # A variable of many values, such as a grid, is worked out from its parents: its own table would be vast.
            wide = {
                n: law for n in numbers if isinstance(law := network.nodes[n].law, Lookup) and network.sizes[n] > _WIDE
            }
            needed = [k for n in numbers for k in (network.nodes[n].parents if n in wide else [n])]
            kept = sorted({number for number in needed if network.sizes[number] > 1})
            table, _ = eliminate(
                self._potentials(network, self._facts, needed, exact), network.sizes, kept, None, exact
            )
            if np.count_nonzero(table) > MOST_VALUES:
                raise WorldError(f"{self._name}: {np.count_nonzero(table):,} values are possible; name fewer variables")
        if not len(rows := np.argwhere(table)):
            raise self._impossible()
        places = defaultdict(lambda: np.zeros(len(rows), int), zip(kept, rows.T, strict=True))
        columns, found, total = [], defaultdict[Any, Any](int), table.sum()
        for number in numbers:
            support, parents, *_ = network.nodes[number]
            own = wide[number].places[tuple(places[k] for k in parents)] if number in wide else places[number]
            columns.append([support.values[place] for place in own.tolist()])
        for *values, part in zip(*columns, table[table != 0].tolist(), strict=True):
            found[tuple(values) if len(names) > 1 else values[0]] += part
        ranked = sorted(found.items(), key=lambda item: -item[1])
        return {value: Fraction(part, total) if exact else float(part / total) for value, part in ranked}

    def sample(self, n: int, seed: int = 0) -> Units:
        """Units that fit the evidence, to be run by the world or by `world.do(...)`.

        Noise that the evidence says nothing of is drawn afresh. So their keys do not give them again.
        """
        world, steps = self._tables.world, list[tuple[int, Potential]]()
        units = world.sample_units(n, seed)
        with self._within_limits():
            network = self._network(self._facts)
            potentials = self._potentials(network, self._facts, ())
            eliminate(potentials, network.sizes, (), steps)
        rng, places = Rng(subkeys(key_of("posterior", str(seed)), np.arange(n))), dict[int, Array]()
        for variable, (variables, table) in reversed(steps):
            others = tuple(places[other] for other in variables if other != variable)
            bounds = np.moveaxis(table, variables.index(variable), -1)[others].cumsum(-1)
            places[variable] = (bounds / bounds[..., -1:] <= rng.uniform()[:, None]).sum(-1)
        values = dict(units.values)
        for (name, changed), number in network.numbers.items():
            # Noise that no table holds is either known, or no cause of the evidence.
            if name in values and not changed and (number in places or network.sizes[number] == 1):
                values[name] = network.nodes[number].support.array[places.get(number, np.zeros(n, int))]
        for name, value in self._facts.scenery.items():
            values[name] = value.astype(values[name].dtype).repeat(n, 0)
        return Units(units.keys, values)

    @contextmanager
    def _within_limits(self) -> Iterator[None]:
        try:
            yield
        except TooLargeError as error:
            raise WorldError(
                f"{self._name}: the query is too large: it needs tables of {error.args[0]:,} entries or more. "
                "Give more evidence, ask of fewer variables, or estimate it from `sample_units`"
            ) from None

    def _impossible(self) -> WorldError:
        parts = [f"{role}={brief(e, 120)}" for role, e in (("given", self._given), ("factual", self._factual)) if e]
        return WorldError(f"{self._name}: the evidence is impossible under this rule: {', '.join(parts)}")

    def _weight_of_evidence(self, exact: bool) -> tuple[Any, int]:
        if exact not in self._weights:
            self._weights[exact] = self._weight(self._facts, exact)
        if not self._weights[exact][0]:
            raise self._impossible()
        return self._weights[exact]

    def _is_one_narrow_variable(self, event: Event) -> bool:
        if not isinstance(event, Mapping) or len(event) != 1:
            return False
        domain = self._tables.structure.variable(*event).domain
        return isinstance(domain, Finite) and domain.size <= _WIDE

    def _with(self, event: Event) -> _Facts:
        facts = _Facts(self._tables)
        facts.add(self._factual, "factual", self._do)
        facts.add(self._given, "given", self._do)
        facts.add(event, _EVENT, self._do)
        return facts

    def _network(self, facts: _Facts, wanted: Iterable[Site] = ()) -> Network:
        network = Network(self._tables, self._do, wanted, facts.allowed, facts.scenery)
        for name in facts.unread.intersection(name for name, _ in network.sources):
            raise WorldError(
                f"{self._name}: this query depends on {name}, which the input shows but `read` does not give"
            )
        return network

    def _potentials(
        self, network: Network, facts: _Facts, numbers: Sequence[int], exact: bool = False
    ) -> list[Potential]:
        potentials = network.potentials([*numbers, *network.observed], exact)
        for sites, rows in facts.together:
            variables, table = _one_of(network, [network.numbers[network.site(*site)] for site in sites], rows)
            potentials.append(Potential(variables, table.astype(object if exact else float)))
        for number, faults in network.faults:  # a change that cannot be made matters only to values that can occur
            own = network.potentials([number])
            chances = eliminate(own, network.sizes, [number])[0].ravel() if network.sizes[number] > 1 else [1]
            for place, fault in faults.items():
                if chances[place]:
                    raise WorldError(fault)
        return potentials

    def _weight(self, facts: _Facts, exact: bool) -> tuple[Any, int]:
        """The probability of the facts, as a number and the power of two to multiply it by."""
        if facts.impossible or (network := self._network(facts)).impossible:
            return 0, 0
        total, scale = eliminate(self._potentials(network, facts, (), exact), network.sizes, exact=exact)
        return total.item(), scale


def _one_of(network: Network, numbers: Sequence[int], rows: Iterable[tuple[Any, ...]]) -> Potential:
    places = [{value: place for place, value in enumerate(network.nodes[n].support.values)} for n in numbers]
    table = np.zeros([len(own) for own in places], int)
    for row in rows:
        if all(map(dict.__contains__, places, row)):
            table[tuple(map(dict.__getitem__, places, row))] = 1
    return potential([number for number in numbers if network.sizes[number] > 1], table.squeeze())
