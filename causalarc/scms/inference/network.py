"""One world under one rule as a twin network: a node for each variable left alone, and another where `do` reaches it.

A mechanism is run on every combination of the values that its parents can still take, which gives its table. So
only noise needs a declared finite domain, and evidence makes tables smaller.
"""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, lru_cache
from math import lcm, prod
from typing import Any, NamedTuple, TypeAlias
from weakref import WeakValueDictionary

import numpy as np

from causalarc.errors import WorldError
from causalarc.grids.batch import stack, unstack
from causalarc.grids.checks import Array
from causalarc.scms.changes import Copy, Edit, Use, hashable
from causalarc.scms.domains import Finite, Picture
from causalarc.scms.engine import call, new_parents
from causalarc.scms.inference.elimination import MOST_ENTRIES, Potential, TooLargeError, potential
from causalarc.scms.interventions import Intervention, replaces_mechanism
from causalarc.scms.structure import Structure
from causalarc.scms.variables import Function

MOST_ROWS = 300_000  # combinations of one mechanism's parents
_FEW_ROWS = 64
_CERTAIN = np.ones(1)

Site: TypeAlias = tuple[str, bool]  # a variable, and whether it is as `do` made it


@dataclass(eq=False)
class Support:
    """The values that a node can take, along the first axis."""

    array: Array
    is_grid: bool = False
    _parts: dict[tuple[int, ...], "Support"] = field(default_factory=dict)

    @cached_property
    def values(self) -> list[Hashable]:
        return list(map(hashable, unstack(self.array) if self.is_grid else self.array.tolist()))

    def part(self, places: tuple[int, ...]) -> "Support":
        if places not in self._parts:
            self._parts[places] = support_of(self.array[list(places)], self.is_grid)
        return self._parts[places]


_supports: WeakValueDictionary[Hashable, Support] = WeakValueDictionary()


def support_of(array: Array, is_grid: bool = False) -> Support:
    """The same object for the same values, so that tables made from it are found again."""
    key = array.dtype, array.shape, array.tobytes(), is_grid
    if (found := _supports.get(key)) is None:
        found = _supports[key] = Support(array, is_grid)
    return found


@dataclass(eq=False)
class Lookup:
    """A mechanism as a table of places in its support, with an axis for each parent that matters."""

    parents: tuple[int, ...]  # their positions among the mechanism's arguments
    places: Array
    support: Support
    faults: dict[int, str] = field(default_factory=dict)  # places that stand for a change that cannot be made
    _limited: dict[tuple[int, ...], "Lookup"] = field(default_factory=dict)

    @cached_property
    def weights(self) -> Array:
        """1 where the parents give the value, which is the last axis. Axes of one value are left out."""
        if self.places.size * len(self.support.array) > MOST_ENTRIES:
            raise TooLargeError(self.places.size * len(self.support.array))
        return np.asarray(self.places[..., None] == np.arange(len(self.support.array)), float).squeeze()

    def limited(self, places: tuple[int, ...]) -> "Lookup":
        """To these places of its support. Parents that would give another value lead to the place -1."""
        if (found := self._limited.get(places)) is None:
            new = {old: place for place, old in enumerate(places)}
            renumbered = np.array([new.get(old, -1) for old in range(len(self.support.array))])
            found = Lookup(self.parents, np.asarray(renumbered[self.places]), self.support.part(places))
            if self.places.size <= _FEW_ROWS:
                self._limited[places] = found
        return found


def _distinct(rows: Array) -> tuple[Array, Array]:
    """The different rows in rising order, and the place of each row among them."""
    if rows.ndim == 1 and len(rows) <= _FEW_ROWS and rows.dtype.kind != "f":  # where numpy's fixed cost is most of it
        listed = rows.tolist()
        ranked = sorted(set(listed))
        return np.array(ranked, rows.dtype), np.array(list(map(ranked.index, listed)))
    values, places = np.unique(rows, axis=0 if rows.ndim > 1 else None, return_inverse=True)
    return values, places.ravel()


@lru_cache(maxsize=64)
def _combinations(shape: tuple[int, ...]) -> Array:
    """Every setting of some axes, with a row for each axis."""
    return np.indices(shape).reshape(len(shape), prod(shape))


def _lookup(made: Array, shape: Sequence[int], is_grid: bool) -> Lookup:
    if is_grid:
        made = stack(unstack(made))  # the same grid may lie anywhere on its canvas
    values, places = _distinct(made)
    places = places.reshape(shape)
    matter = tuple(k for k in range(len(shape)) if np.count_nonzero(places != places[(*[slice(None)] * k, slice(1))]))
    places = places[tuple(slice(None) if axis in matter else 0 for axis in range(len(shape)))]
    return Lookup(matter, np.asarray(places), support_of(values, is_grid))


class Tables:
    """What every query on one world under one rule shares. `ask_idle` gives edges that are known not to matter."""

    def __init__(self, world: Any, ask_idle: Callable[[], Collection[tuple[str, str]]]) -> None:
        self.world, self._ask_idle = world, ask_idle
        self.structure: Structure = world.structure
        self._declared: dict[str, Support] = {}
        self.root = lru_cache(maxsize=None)(self._root)
        self.odds = lru_cache(maxsize=None)(self._odds)
        self.lookup = lru_cache(maxsize=4096)(self._tabulated)
        self.edited = lru_cache(maxsize=1024)(self._edited)

    @cached_property
    def idle(self) -> Collection[tuple[str, str]]:
        return self._ask_idle()

    def is_grid(self, name: str) -> bool:
        return isinstance(self.structure.variables[name].domain, Picture)

    def _root(self, name: str) -> tuple[Support, Array]:
        """The values of noise, a constant or a part of the rule, and their chances."""
        variable = self.structure.variables[name]
        if variable.role != "exogenous":
            return support_of(self.world.fixed_value(name), self.is_grid(name)), np.ones(1)
        if variable.function or not isinstance(variable.domain, Finite):
            raise WorldError(
                f"{self.structure.name}: this query depends on {name}, which a method draws; "
                "draw it from a finite domain, or add to the evidence an input that shows it"
            )
        if variable.domain.size > MOST_ROWS:
            raise TooLargeError(variable.domain.size)
        members, prior = variable.domain.members()
        values, places = _distinct(members[possible := prior > 0])
        return support_of(values), np.bincount(places, prior[possible])

    def _odds(self, name: str) -> dict[Hashable, int]:
        """Whole numbers in the proportions of the noise's prior."""
        domain, odds = self.structure.variables[name].domain, Counter[Hashable]()
        assert isinstance(domain, Finite)
        fractions = domain.fractions()
        common = lcm(*{fraction.denominator for fraction in fractions})
        for value, fraction in zip(self.declared(name).values, fractions, strict=True):
            odds[value] += int(fraction * common)
        return odds

    def any_value(self, name: str) -> Support:
        """To stand in for a parent that does not matter."""
        return self.declared(name).part((0,))

    def declared(self, name: str) -> Support:
        """Every value of a finite domain, likely or not; or the rule's own."""
        variable = self.structure.variables[name]
        if name not in self._declared:
            if variable.role == "rule":
                return self.root(name)[0]
            assert isinstance(variable.domain, Finite)
            if variable.domain.size > MOST_ROWS:
                raise TooLargeError(variable.domain.size)
            self._declared[name] = support_of(variable.domain.members()[0])
        return self._declared[name]

    def _tabulated(self, name: str, function: Function, parents: tuple[Support, ...]) -> Lookup:
        shape = [len(parent.array) for parent in parents]
        if (rows := prod(shape)) > MOST_ROWS:
            raise TooLargeError(rows)
        varying = [axis for axis, size in enumerate(shape) if size > 1]  # numpy allows only 64 axes
        shape = [shape[axis] for axis in varying]
        combinations = _combinations if rows <= _FEW_ROWS else _combinations.__wrapped__
        indices, first = dict(zip(varying, combinations(tuple(shape)), strict=True)), np.zeros(rows, int)
        arguments = [parent.array[indices.get(axis, first)] for axis, parent in enumerate(parents)]
        found = _lookup(call(self.world, self.structure, name, function, arguments, rows), shape, self.is_grid(name))
        found.parents = tuple(varying[axis] for axis in found.parents)
        return found

    def of_mechanism(self, name: str, function: Function, parents: Sequence[str]) -> Lookup | None:
        """Over the whole declared domains of its parents, if those are finite and few enough."""
        variables = self.structure.variables
        if not all(isinstance(variables[parent].domain, Finite) for parent in parents):
            return None
        idle = self.idle if function is variables[name].function else ()
        try:
            supports = [self.any_value(p) if (p, name) in idle else self.declared(p) for p in parents]
            return self.lookup(name, function, tuple(supports))
        except TooLargeError:
            return None

    def _edited(self, name: str, changes: str, before: Support) -> Lookup:
        domain, made, faults = self.structure.variables[name].domain, [], {}
        for row, old in enumerate(unstack(before.array) if before.is_grid else before.array):
            value = np.array(old)
            try:
                for edit in Intervention.model_validate_json(changes).changes:
                    assert isinstance(edit, Edit)
                    value = edit.apply(value, domain)
                if isinstance(domain, Finite):
                    domain.check(value.tolist())
                if not before.is_grid and value.shape != np.shape(old):
                    raise WorldError(f"its shape must stay {np.shape(old)}")
            except WorldError as error:
                value, faults[row] = np.array(old), f"{self.structure.name}: cannot change {name}: {error}"
            made.append(value)
        found = _lookup(stack(made) if before.is_grid else np.stack(made), [len(made)], before.is_grid)
        found.faults = faults
        return found


class NetworkNode(NamedTuple):
    support: Support
    parents: tuple[int, ...]
    law: Lookup | Array  # a mechanism, or a prior
    noise: str | None = None  # the variable whose prior it is


class Network:
    """The nodes that some variables depend on, given evidence. `allowed` has the values that a site may take.

    `scenery` has the one value of some noise that a method draws.
    """

    def __init__(
        self,
        tables: Tables,
        do: Intervention,
        wanted: Iterable[Site],
        allowed: Sequence[tuple[Site, Collection[Any]]],
        scenery: Mapping[str, Array],
    ) -> None:
        self.scenery = scenery
        self.tables, self.structure, self.plan = tables, tables.structure, do.in_force()
        self.replaced = new_parents(self.structure, self.plan)
        self.order = self.structure.ordered(self.replaced) if any(self.replaced.values()) else self.structure.order
        self.reached: set[str] = set()
        for name in self.order if self.plan else ():
            causes = self.reached.intersection(self.structure.variables[name].parents)
            if name in self.plan or any((cause, name) not in tables.idle for cause in causes):
                self.reached.add(name)
        self.nodes: list[NetworkNode] = []
        self.numbers: dict[Site, int] = {}
        self.faults: list[tuple[int, dict[int, str]]] = []  # a node, and its values that a change cannot be made to
        self.observed: list[int] = []
        self.impossible = False
        limits: dict[Site, set[Any]] = {}
        for site, values in allowed:
            site = self.site(*site)
            limits[site] = limits.get(site, set(values)) & set(values)
        for site in self._causes_first([*(self.site(*site) for site in wanted), *limits]):
            self.numbers[site] = self._add(site)
            if site in limits:
                self.observed.append(self.numbers[site])
                self._limit(self.numbers[site], limits[site])
            if self.impossible:
                break

    def site(self, name: str, changed: bool) -> Site:
        return name, changed and name in self.reached

    def _sources(self, site: Site) -> list[Site | None]:
        """For each argument of its mechanism, where that comes from; None if it does not matter."""
        name, changed = site
        if changed and name in self.replaced:
            return [self.site(parent, True) for parent in self.replaced[name]]
        parents = self.structure.variables[name].parents
        if changed and self.reached.isdisjoint(parents):
            return [(name, False)]  # only an edit sets it apart from the unit left alone
        variables = self.structure.variables
        same_rule = not changed or not any(variables[p].role == "rule" and p in self.reached for p in parents)
        idle = self.tables.idle if same_rule else ()
        return [None if (parent, name) in idle else (parent, changed and parent in self.reached) for parent in parents]

    def _causes_first(self, sites: list[Site]) -> list[Site]:
        self.sources: dict[Site, list[Site | None]] = {}
        while sites:
            if (site := sites.pop()) not in self.sources:
                self.sources[site] = self._sources(site)
                sites += filter(None, self.sources[site])
        every = [*((name, False) for name in self.structure.order), *((name, True) for name in self.order)]
        return [site for site in every if site in self.sources]

    def _root(self, support: Support, prior: Array = _CERTAIN, noise: str | None = None) -> int:
        self.nodes.append(NetworkNode(support, (), prior, noise))
        return len(self.nodes) - 1

    def _looked_up(self, found: Lookup, arguments: Sequence[int]) -> int:
        self.nodes.append(NetworkNode(found.support, tuple([arguments[place] for place in found.parents]), found))
        return len(self.nodes) - 1

    def _add(self, site: Site) -> int:
        (name, changed), tables = site, self.tables
        variable, changes = self.structure.variables[name], self.plan.get(name, []) if changed else []
        first = changes[0] if changes else None
        arguments = [self.numbers[source] if source else -1 for source in self.sources[site]]
        if first and isinstance(first, Edit) and replaces_mechanism(first):
            number = self._root(self._blank(name))
        elif isinstance(first, Copy) or self.sources[site] == [(name, False)]:
            # A node of its own, so that evidence on the one is kept apart from the other's value.
            support = self.nodes[arguments[0]].support
            number = self._looked_up(Lookup((0,), np.arange(len(support.array)), support), arguments)
        elif isinstance(first, Use) or variable.role == "mechanism":
            own = self.structure.alternative(name, first.alternative) if isinstance(first, Use) else variable
            supports = [
                self.nodes[argument].support if argument >= 0 else tables.any_value(parent)
                for argument, parent in zip(arguments, own.parents, strict=True)
            ]
            number = self._looked_up(tables.lookup(name, own.function, tuple(supports)), arguments)
        elif name in self.scenery:
            number = self._root(support_of(self.scenery[name], tables.is_grid(name)))
        else:
            support, prior = tables.root(name)
            number = self._root(support, prior, name if variable.role == "exogenous" else None)
        if edits := [change for change in changes if not isinstance(change, Copy | Use)]:
            found = tables.edited(name, Intervention.of(*edits).model_dump_json(), self.nodes[number].support)
            self.faults += [(number, found.faults)] if found.faults else []
            number = self._looked_up(found, [number])
        return number

    def _blank(self, name: str) -> Support:
        """A value of the right type and shape, for a hard change to overwrite."""
        if isinstance(self.structure.variables[name].domain, Finite):
            return self.tables.any_value(name)
        world = self.tables.world
        return support_of(world.run(world.sample_units(1))[name], self.tables.is_grid(name))

    def _limit(self, number: int, allowed: Collection[Any]) -> None:
        support, parents, law, noise = self.nodes[number]
        places = tuple([place for place, value in enumerate(support.values) if value in allowed])
        if not places:
            self.impossible = True
        elif len(places) < len(support.array):
            law = law.limited(places) if isinstance(law, Lookup) else law.take(places)
            self.nodes[number] = NetworkNode(support.part(places), parents, law, noise)

    @cached_property
    def sizes(self) -> list[int]:
        return [len(node.support.array) for node in self.nodes]

    def potentials(self, numbers: Iterable[int], exact: bool = False) -> list[Potential]:
        """Those of these nodes and their causes, without axes of one value."""
        needed, found, sizes = set(numbers), [], self.sizes
        for number in range(len(self.nodes) - 1, -1, -1):
            if number in needed:
                support, parents, law, noise = self.nodes[number]
                weights = law.weights if isinstance(law, Lookup) else law.squeeze()
                needed.update(parents)
                if exact and noise:  # integers are many times faster than fractions, so the denominator goes apart
                    odds = self.tables.odds(noise)
                    weights = np.array([odds[value] for value in support.values], object).squeeze()
                    found.append(Potential((), np.array(Fraction(1, sum(odds.values())))))
                elif exact:
                    weights = weights.astype(int).astype(object)
                axes = [variable for variable in (*parents, number) if sizes[variable] > 1]
                found.append(potential(axes, weights))
        return found


def idle_edges(tables: Tables) -> set[tuple[str, str]]:
    """The edges into mechanisms of the rule along which no change of the parent changes the child."""
    idle, variables = set(tables.idle), tables.structure.variables
    for name, variable in variables.items():
        ruled = {parent for parent in variable.parents if variables[parent].role == "rule"}
        if ruled and variable.function and (found := tables.of_mechanism(name, variable.function, variable.parents)):
            idle |= {(p, name) for k, p in enumerate(variable.parents) if p not in ruled and k not in found.parents}
    return idle
