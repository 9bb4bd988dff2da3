"""A world's declarations, gathered from its class and checked."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

from causalarc.errors import WorldError, unknown
from causalarc.scms.domains import Domain, Finite, Picture
from causalarc.scms.variables import Alternative, Condition, Offer, Variable

T = TypeVar("T")

GRIDS = ("input", "output")


class Structure:
    def __init__(self, name: str, members: Mapping[str, object], reserved: Iterable[str]) -> None:
        self.name = name

        def declared(kind: type[T]) -> dict[str, T]:
            return {key: item for key, item in members.items() if isinstance(item, kind)}

        self.variables = {key: _with_defaults(key, item) for key, item in declared(Variable).items()}
        self.alternatives = declared(Alternative)
        self.conditions = declared(Condition)
        self.offers = {key.replace("_", "-"): item for key, item in declared(Offer).items()}
        for key in {*self.variables, *self.alternatives, *self.conditions, *declared(Offer)} & set(reserved):
            raise WorldError(f"{name}: the name {key!r} belongs to the engine; choose another")
        self._check()
        self.order = self.ordered({})

    def _check(self) -> None:
        for grid in GRIDS:
            if grid not in self.variables:
                raise WorldError(f"{self.name}: a world needs a variable named {grid!r}")
        for key, variable in self.variables.items():
            drawn_from_prior = variable.role != "mechanism" and isinstance(variable.domain, Finite)
            if variable.function is None and variable.role != "constant" and not drawn_from_prior:
                raise WorldError(f"{self.name}: {key} needs a method, or a finite domain to be drawn from")
        readers: list[tuple[str, Variable | Alternative | Condition | Offer]] = [
            *self.variables.items(), *self.alternatives.items(), *self.conditions.items(), *self.offers.items(),
        ]  # fmt: skip
        for key, reader in readers:
            for parent in reader.parents:
                if parent not in self.variables:
                    raise WorldError(f"{self.name}: {key} reads an {unknown('variable', parent, self.variables)}")
        for other in self.alternatives.values():
            self.variable(other.variable)

    def variable(self, name: str) -> Variable:
        if name not in self.variables:
            raise WorldError(f"{self.name}: {unknown('variable', name, self.variables)}")
        return self.variables[name]

    def alternative(self, variable: str, name: str) -> Alternative:
        known = {key: other for key, other in self.alternatives.items() if other.variable == variable}
        if name not in known:
            raise WorldError(f"{self.name}: {unknown(f'alternative for {variable}', name, known)}")
        return known[name]

    def named(self, *roles: str) -> list[str]:
        return [name for name, variable in self.variables.items() if variable.role in roles]

    def tests(self, *scopes: str) -> list[str]:
        return [name for name, condition in self.conditions.items() if condition.scope in scopes]

    def ordered(self, new_parents: Mapping[str, tuple[str, ...]]) -> tuple[str, ...]:
        """The variables, causes first, once some of them have been given other parents."""
        parents = {name: new_parents.get(name, variable.parents) for name, variable in self.variables.items()}
        try:
            return tuple(TopologicalSorter(parents).static_order())
        except CycleError as error:
            raise WorldError(f"{self.name}: the graph has a cycle: {' -> '.join(error.args[1])}") from None


def default_label(name: str) -> str:
    return f"the {name.replace('_', ' ')}"


def _with_defaults(name: str, variable: Variable) -> Variable:
    if name in GRIDS and type(variable.domain) is Domain:
        variable = replace(variable, domain=Picture())
    label = variable.label or default_label(name)
    return replace(variable, label=label, visible=variable.visible or name == "input")
