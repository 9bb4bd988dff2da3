"""Exact chances on three rungs, among cases whose noise has stated odds.

A population is plain data, small enough to print, so a prompt can state all that its answer rests on. Values are
numbered by their place in a variable's domain.
"""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np

from causalarc.errors import WorldError
from causalarc.grids.checks import Array
from causalarc.scms.domains import Finite
from causalarc.scms.model import SCM

Setting: TypeAlias = Mapping[str, int]
Odds: TypeAlias = Mapping[str, Mapping[int, int]]  # for each root, whole numbers in the proportions of its values


class Law(NamedTuple):
    """A mechanism, as a table with an axis for each parent that matters. Noise and constants have none."""

    parents: tuple[str, ...]
    table: Array


class WorldLaws(dict[str, Law | None]):
    """Those of a world under its rule, made as they are looked up. A root has None."""

    def __init__(self, world: SCM) -> None:
        self.tables, self.variables = world.mechanism_tables(), world.structure.variables

    def __missing__(self, name: str) -> Law | None:
        variable = self.variables[name]
        if not isinstance(variable.domain, Finite):
            raise WorldError(f"{name} has no finite domain")
        self[name] = None
        if variable.role == "mechanism" and variable.function:
            if (found := self.tables.of_mechanism(name, variable.function, variable.parents)) is None:
                del self[name]
                raise WorldError(f"the mechanism of {name} cannot be listed")
            places = {value: place for place, value in enumerate(self.tables.declared(name).values)}
            # A value outside the domain comes only of parents that never occur together.
            table = np.array([places.get(value, -1) for value in found.support.values])[found.places]
            self[name] = Law(tuple(variable.parents[place] for place in found.parents), table)
        return self[name]

    def support(self, root: str) -> list[int]:
        """The values that it takes in the world."""
        values = self.tables.declared(root).values
        return [values.index(value) for value in self.tables.root(root)[0].values]


def upstream(laws: Mapping[str, Law | None], names: Iterable[str]) -> list[str]:
    """These variables and their causes, causes first."""
    found: dict[str, None] = {}

    def visit(name: str) -> None:
        if name not in found:
            for parent in law.parents if (law := laws[name]) else ():
                visit(parent)
            found[name] = None

    for name in names:
        visit(name)
    return list(found)


class Claim(NamedTuple):
    """That some variables have these values or, if not `holds`, that not all of them do; and a supposed cause of it."""

    effect: Setting
    holds: bool
    cause: Setting
    actual: Setting  # at L3: what the cause really was, if that is known, in a case where the claim was false


class Population:
    """Every combination of the values of the roots that bear on some variables, with its weight."""

    def __init__(self, laws: Mapping[str, Law | None], odds: Odds, names: Iterable[str]) -> None:
        self._laws = {name: laws[name] for name in upstream(laws, names)}
        self._roots: dict[str, Array] = {}
        self._weights = np.ones(1, np.int64)
        for root in (name for name, law in self._laws.items() if law is None):
            values, shares = np.array(list(odds[root].items())).T
            self._roots = {name: own.repeat(len(values)) for name, own in self._roots.items()}
            self._roots[root] = np.tile(values, len(self._weights))
            self._weights = np.outer(self._weights, shares).ravel()
        self.left_alone = self.run({})

    def run(self, forced: Setting) -> dict[str, Array]:
        values = dict(self._roots)
        for name, law in self._laws.items():
            if name in forced:
                values[name] = np.full(len(self._weights), forced[name])
            elif law:
                made = law.table[tuple(values[parent] for parent in law.parents)]
                values[name] = np.broadcast_to(made, len(self._weights))
                if made.min() < 0:
                    raise WorldError(f"{name} leaves its domain")
        return values

    def chances(self, claim: Claim) -> tuple[Fraction, Fraction, Fraction] | None:
        """On seeing the cause, on setting it, and had it been set in the actual case. None if a premise fails."""
        alone, forced = self.left_alone, self.run(claim.cause)
        true, made_true = (_have(values, claim.effect) == claim.holds for values in (alone, forced))
        seen, actual = _have(alone, claim.cause), _have(alone, claim.actual) & ~true
        if not (seen.any() and actual.any()):
            return None
        return self._share(true, seen), self._share(made_true, np.ones_like(true)), self._share(made_true, actual)

    def _share(self, event: Array, among: Array) -> Fraction:
        return Fraction(int(self._weights[event & among].sum()), int(self._weights[among].sum()))


def _have(values: Mapping[str, Array], setting: Setting) -> Array:
    return np.asarray(np.all([values[name] == value for name, value in setting.items()], axis=0))
