"""The declarations that make up the body of a world."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from inspect import signature
from typing import Any, Literal, overload

from causalarc.grids.checks import Array
from causalarc.scms.domains import Domain, Finite

Function = Callable[..., Any]
EntryNames = str | tuple[str, ...]
Role = Literal["rule", "constant", "exogenous", "mechanism"]


def arguments(function: Function, skip: int = 1) -> tuple[str, ...]:
    """The argument names after `self`. They name variables, so the graph cannot go stale."""
    return tuple(signature(function).parameters)[skip:]


@dataclass(frozen=True)
class Variable:
    """A node of the causal graph.

    `label` is what a description calls it, and `entry` what it calls one entry of a vector, either
    a name for each, or a pattern where `{index}`, `{ordinal}` and `{color}` stand for the position.
    `visible` says that the input shows it.
    """

    role: Role
    domain: Domain = field(default_factory=Domain)
    label: str = ""
    entry: EntryNames = ""
    visible: bool = False
    function: Function | None = None
    parents: tuple[str, ...] = ()
    value: Any = None
    formula: Function | None = None

    def __call__(self, function: Callable[..., Array]) -> "Variable":
        """Take the decorated method as the sampler or the mechanism."""
        return replace(self, function=function, parents=arguments(function) if self.role == "mechanism" else ())


def _declare(role: Role, first: Domain | Function | None, label: str, entry: EntryNames, visible: bool) -> Variable:
    variable = Variable(role, label=label, entry=entry, visible=visible)
    if isinstance(first, Domain):
        return replace(variable, domain=first)
    return variable if first is None else variable(first)


def rule(domain: Finite, *, label: str = "", entry: EntryNames = "") -> Variable:
    """A parameter that is drawn once for a task and shared by all its units."""
    return Variable("rule", domain, label, entry)


def constant(value: Any, domain: Domain, *, label: str = "", entry: EntryNames = "") -> Variable:
    """A value that only an intervention changes, such as the background colour."""
    return Variable("constant", domain, label, entry, value=value)


def exogenous(
    domain: Domain | Function | None = None,
    /,
    *,
    label: str = "",
    entry: EntryNames = "",
    visible: bool = False,
) -> Variable:
    """Noise, drawn for each unit: from a finite domain's prior, or by the decorated `method(self, rng)`."""
    return _declare("exogenous", domain, label, entry, visible)


def mechanism(
    domain: Domain | Function | None = None,
    /,
    *,
    label: str = "",
    entry: EntryNames = "",
    visible: bool = False,
) -> Variable:
    """A pure function of the variables that its arguments name, each an array with one row per unit."""
    return _declare("mechanism", domain, label, entry, visible)


@dataclass(frozen=True)
class Alternative:
    variable: str
    label: str
    function: Function
    parents: tuple[str, ...]


def alternative(variable: str, *, label: str) -> Callable[[Function], Alternative]:
    """Another mechanism for a variable, which the change `Use` puts in place of its own."""
    return lambda function: Alternative(variable, label, function, arguments(function))


@dataclass(frozen=True)
class Condition:
    scope: Literal["every pair", "factual pairs", "one demo"]
    function: Function
    parents: tuple[str, ...]


def requirement(function: Callable[..., Array]) -> Condition:
    """A test, true or false for each unit, that every pair of a task must pass."""
    return Condition("every pair", function, arguments(function))


def factual_requirement(function: Callable[..., Array]) -> Condition:
    """A test that every unit must pass when left alone, but that an intervention may break."""
    return Condition("factual pairs", function, arguments(function))


def evidence(function: Callable[..., Array]) -> Condition:
    """A test that a unit reveals the rule. A task's first demo passes the first such test, and so on."""
    return Condition("one demo", function, arguments(function))


@dataclass(frozen=True)
class Offer:
    function: Function
    parents: tuple[str, ...]
    paper: int


@overload
def offer(function: Function, /) -> Offer: ...
@overload
def offer(*, paper: int) -> Callable[[Function], Offer]: ...
def offer(function: Function | None = None, /, *, paper: int = 0) -> Offer | Callable[[Function], Offer]:
    """A kind of intervention that tasks may use: `method(self, pick, ...)` returns a change, a list, or None.

    Its further arguments name variables and hold one unit's values: grids as arrays, the rest as plain
    Python. `paper` is its weight in the paper's mix of interventions.
    """

    def declare(method: Function) -> Offer:
        return Offer(method, arguments(method, skip=2), paper)

    return declare if function is None else declare(function)
