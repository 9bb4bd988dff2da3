"""Computes a world's variables for a batch of units, each unit under its own intervention.

This is the only place where interventions take effect. It draws nothing.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from causalarc.errors import WorldError
from causalarc.grids.batch import stack, unstack
from causalarc.grids.checks import Array, Grid
from causalarc.scms.changes import Change, Copy, Edit, Set, Use, hashable
from causalarc.scms.domains import Choice, Domain, Finite, Picture, Vector
from causalarc.scms.interventions import Intervention, replaces_mechanism
from causalarc.scms.structure import Structure
from causalarc.scms.variables import Function

Rows = Sequence[int] | Array
Plan = Mapping[str, Sequence[Change]]


@dataclass(frozen=True)
class Units:
    """The rule and the noise of some units, one row each. A key is enough to draw its unit's noise again."""

    keys: Array
    values: Mapping[str, Array]

    def __len__(self) -> int:
        return len(self.keys)

    def take(self, rows: Rows) -> "Units":
        return Units(self.keys[rows], {name: array[rows] for name, array in self.values.items()})


class Outcome(Mapping[str, Array]):
    """Every variable of a world, by name, as a read-only array with one row per unit."""

    def __init__(self, structure: Structure, units: Units, arrays: Mapping[str, Array]) -> None:
        self.structure, self.units, self._arrays = structure, units, arrays
        self._each: dict[str, list[Array]] = {}

    def __getitem__(self, name: str) -> Array:
        return self._arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def __repr__(self) -> str:
        return f"<Outcome of {len(self.units)} units of {self.structure.name}: {', '.join(self)}>"

    def each(self, name: str) -> list[Array]:
        """A variable's value for each unit; a grid comes at its own size."""
        if name not in self._each:
            is_grid = isinstance(self.structure.variable(name).domain, Picture)
            array = self[name]
            self._each[name] = unstack(array) if is_grid else [array[row, ...] for row in range(len(array))]
        return self._each[name]

    def one(self, name: str, unit: int) -> Any:
        """One unit's value: a grid as an array, a number or a vector as plain Python."""
        return self.each(name)[unit] if self[name].ndim > 2 else self[name][unit].tolist()

    def pairs(self) -> list[tuple[Grid, Grid]]:
        """The input and the output of each unit."""
        return [(a.tolist(), b.tolist()) for a, b in zip(self.each("input"), self.each("output"), strict=True)]

    def table(self, codes: bool = False) -> dict[str, list[Any]]:
        """A column for each variable but the rule and the grids, as `pandas.DataFrame` takes them.

        A vector is a tuple. With `codes` all are numbers: each entry of a vector has a column, a switch is 0 or 1,
        and a name is its place in its domain, or without one among the names that occur.
        """
        columns = {}
        for name, variable in self.structure.variables.items():
            values, domain = self[name], variable.domain
            if variable.role == "rule" or values.ndim > 2:
                continue
            if not codes:
                columns[name] = list(hashable(values))
                continue
            coded = _coded(values, domain.entry if isinstance(domain, Vector) else domain)
            entries = {name: coded} if coded.ndim == 1 else {f"{name}[{k}]": each for k, each in enumerate(coded.T)}
            columns |= {heading: column.tolist() for heading, column in entries.items()}
        return columns

    def take(self, rows: Rows) -> "Outcome":
        rows = np.asarray(rows, np.intp)
        return Outcome(self.structure, self.units.take(rows), {name: self[name][rows] for name in self})


def _coded(values: Array, domain: Domain | None) -> Array:
    if values.dtype.kind in "biuf":
        return values.astype(int) if values.dtype == bool else values
    names = values.ravel().tolist()
    places = {name: k for k, name in enumerate(domain.values if isinstance(domain, Choice) else sorted(set(names)))}
    return np.array([places.setdefault(name, len(places)) for name in names], int).reshape(values.shape)


def new_parents(structure: Structure, plan: Plan) -> dict[str, tuple[str, ...]]:
    """The parents of each variable whose mechanism the plan replaces."""
    parents: dict[str, tuple[str, ...]] = {}
    for name, (first, *_) in plan.items():
        structure.variable(name)
        if isinstance(first, Copy):
            structure.variable(first.source)
            parents[name] = (first.source,)
        elif isinstance(first, Use):
            parents[name] = structure.alternative(name, first.alternative).parents
        elif replaces_mechanism(first):
            parents[name] = ()
    return parents


def evaluate(
    world: object,
    structure: Structure,
    units: Units,
    interventions: Sequence[Intervention] = (),
    factual: Outcome | None = None,
) -> Outcome:
    """Run the units, with one intervention each or none at all.

    Given their factual outcome, only the descendants of the interventions are computed again.
    """
    plans = [intervention.in_force() for intervention in interventions]
    # Units that rewire the graph differently may need different orders, so they run apart.
    groups: dict[tuple[Copy | Use, ...], list[int]] = {}
    for row, plan in enumerate(plans):
        rewiring = tuple(first for first, *_ in plan.values() if isinstance(first, Copy | Use))
        groups.setdefault(rewiring, []).append(row)
    if len(groups) <= 1:
        return _run(world, structure, units, plans, factual)
    parts = [
        _run(world, structure, units.take(rows), [plans[row] for row in rows], factual and factual.take(rows))
        for rows in groups.values()
    ]
    back = np.argsort(np.concatenate(list(groups.values())))
    arrays = {
        name: _joined(structure, name, [value for part in parts for value in part.each(name)])[back]
        for name in structure.order
    }
    for array in arrays.values():
        array.setflags(write=False)
    return Outcome(structure, units, arrays)


def _run(world: object, structure: Structure, units: Units, plans: Sequence[Plan], factual: Outcome | None) -> Outcome:
    edits: dict[str, dict[int, list[Edit]]] = {}
    for row, plan in enumerate(plans):
        for name, changes in plan.items():
            structure.variable(name)
            edits.setdefault(name, {})[row] = [change for change in changes if isinstance(change, Edit)]
    shared: Plan = plans[0] if plans else {}
    rewired = {name: first for name, (first, *_) in shared.items() if isinstance(first, Copy | Use)}
    order, parents = structure.order, {}
    if rewired:
        # A variable that every unit forces no longer needs its parents, which lets an edge be reversed.
        replaced = [new_parents(structure, plan) for plan in plans]
        parents = {name: new for name, new in replaced[0].items() if all(name in other for other in replaced)}
        order = structure.ordered(parents)

    arrays: dict[str, Array] = {}
    stale: set[str] = set()
    for name in order:
        variable, replacement = structure.variables[name], rewired.get(name)
        if isinstance(replacement, Copy):
            array = arrays[replacement.source]
            _check_copy(structure, replacement, array, factual)
        elif isinstance(replacement, Use):
            other = structure.alternative(name, replacement.alternative)
            array = call(world, structure, name, other.function, [arrays[p] for p in other.parents], len(units))
        elif factual is not None and (name in parents or stale.isdisjoint(variable.parents)):
            array = factual[name]
        elif variable.role == "mechanism" and variable.function is not None:
            values = [arrays[parent] for parent in variable.parents]
            array = call(world, structure, name, variable.function, values, len(units))
            stale.add(name)
        else:
            array = units.values[name]
        if name in edits:
            array = _edited(structure, name, array, edits[name], factual)
            stale.add(name)
        # A mechanism that wrote to its parent would change the past.
        array.setflags(write=False)
        arrays[name] = array
    return Outcome(structure, units, arrays)


def _check_copy(structure: Structure, copy: Copy, array: Array, factual: Outcome | None) -> None:
    """Numpy would broadcast many a mismatch into a grid that looks sound."""
    if factual is None:
        return
    own, is_grid = factual[copy.variable], isinstance(structure.variables[copy.variable].domain, Picture)
    same_shape = array.ndim == 3 if is_grid else array.shape == own.shape
    if not same_shape or array.dtype.kind.replace("u", "i") != own.dtype.kind.replace("u", "i"):
        raise WorldError(
            f"{structure.name}: cannot change {copy.variable}: it holds {own.dtype} of the shape {own.shape[1:]}, "
            f"but {copy.source} holds {array.dtype} of the shape {array.shape[1:]}"
        )


def call(
    world: object, structure: Structure, name: str, function: Function, arguments: Sequence[Any], units: int
) -> Array:
    """Call a world's method, and hold it to returning one row per unit."""
    try:
        array = np.asarray(function(world, *arguments))
    except Exception as error:
        raise WorldError(f"{structure.name}: {name} failed with {type(error).__name__}: {error}") from error
    if array.shape[:1] != (units,):
        raise WorldError(f"{structure.name}: {name} gave the shape {array.shape} for a batch of {units} units")
    variable = structure.variables.get(name)
    if variable and isinstance(variable.domain, Picture) and (array.ndim != 3 or array.dtype.kind not in "iu"):
        raise WorldError(
            f"{structure.name}: {name} must give integers of the shape (units, rows, columns), "
            f"not {array.dtype} of the shape {array.shape}"
        )
    return array


def _edited(
    structure: Structure, name: str, array: Array, edits: Mapping[int, Sequence[Edit]], factual: Outcome | None
) -> Array:
    domain = structure.variables[name].domain
    array = array.copy()
    if isinstance(domain, Choice) and array.ndim == 1 and array.dtype.kind == "i":
        # The commonest change, one small number for another, is made to all its units at once.
        fitting = {value for value in domain.values if type(value) is int and 0 <= value < 128}
        forced = {row: new for row, changes in edits.items() if (new := _number_set(changes)) in fitting}
        array[list(forced)] = list(forced.values())
        edits = {row: changes for row, changes in edits.items() if row not in forced}
        if not edits:
            return array
    is_grid = isinstance(domain, Picture)
    values = unstack(array) if is_grid else [array[row, ...] for row in range(len(array))]
    in_place = True
    for row, changes in edits.items():
        value = values[row].copy()
        if is_grid and factual is not None and changes and replaces_mechanism(changes[0]):
            value = factual.each(name)[row].copy()  # a grid that is cut from its parents does not follow their size
        try:
            for change in changes:
                value = change.apply(value, domain)
            if isinstance(domain, Finite):
                domain.check(value.tolist())
            if not is_grid and value.shape != values[row].shape:
                raise WorldError(f"its shape must stay {values[row].shape}")
        except WorldError as error:
            raise WorldError(f"{structure.name}: cannot change {name}: {error}") from None
        if value.shape == values[row].shape and (is_grid or value.dtype == array.dtype):
            values[row][...] = value
        else:
            values[row], in_place = value, False
    return array if in_place else _joined(structure, name, values)


def _number_set(changes: Sequence[Edit]) -> int | None:
    if len(changes) == 1 and type(only := changes[0]) is Set and only.where is None and type(only.value) is int:
        return only.value
    return None


def _joined(structure: Structure, name: str, values: Sequence[Array]) -> Array:
    return stack(values) if isinstance(structure.variables[name].domain, Picture) else np.stack(values)
