"""The base class of every world."""

import re
from collections.abc import Mapping, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from causalarc.display import Displayed
from causalarc.errors import WorldError, brief, unknown
from causalarc.grids.checks import MAX_SIDE, Array
from causalarc.scms.changes import Change, plain
from causalarc.scms.domains import Finite
from causalarc.scms.engine import Outcome, Units, call, evaluate, new_parents
from causalarc.scms.interventions import Intervention, replaces_mechanism
from causalarc.scms.keyed import NothingToPickError, Pick, Rng, key_of, subkeys
from causalarc.scms.structure import Structure
from causalarc.scms.symbolic import formulas

if TYPE_CHECKING:
    import networkx as nx


class WorldOptions(BaseModel):
    """What a user can set on any world. A world narrows `size`, and says what it measures."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    size: int = Field(10, ge=1, le=MAX_SIDE, description="the side of the input")
    difficulty: float = Field(0.5, ge=0, le=1)


class SCM(Displayed):
    """A structural causal model with the grids `input` and `output` among its variables.

    An instance is immutable. `rule` fixes some or all of the rule variables; the others are drawn.
    """

    name: ClassVar[str]
    theme: ClassVar[str] = "custom"
    version: ClassVar[int] = 1  # raised whenever a seed gives other tasks than before
    # For an earlier version, the options under which this one gives the same pairs, words and certificates.
    earlier_versions: ClassVar[Mapping[int, Mapping[str, Any]]] = {}
    paper_id: ClassVar[str | None] = None
    separating: ClassVar[bool] = False
    abstract: ClassVar[bool] = False  # a base for other worlds; not inherited
    viewable: ClassVar[bool] = False  # every label that a turn or new colours would make false is a Phrase
    fixed_colors: ClassVar[tuple[int, ...]] = (0,)  # never recoloured: prompts name them, or the rule ranks them
    task_options: ClassVar[Mapping[str, Any]] = {}  # its own defaults for demos, interventional and the like
    Options: ClassVar[type[WorldOptions]] = WorldOptions

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            cls.name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", cls.__name__).lower()

    def __init__(self, /, rule: Mapping[str, Any] | None = None, **options: Any) -> None:
        self.options = self._checked_options(options)
        self.structure = structure_of(type(self), self.options)
        self.rule = {name: self._checked_rule(name, plain(value)) for name, value in (rule or {}).items()}
        self.intervention = Intervention()

    def __repr__(self) -> str:
        after = f" after {self.describe()!r}" if self.intervention.changes else ""
        return f"<{self.name} {self.options} rule={self.rule}{after}>"

    def _checked_options(self, options: Mapping[str, Any]) -> WorldOptions:
        for name in options.keys() - self.Options.model_fields.keys():
            raise WorldError(f"{self.name}: {unknown('option', name, self.Options.model_fields)}")
        try:
            return self.Options(**options)
        except ValidationError as error:
            raise WorldError(f"{self.name}: {option_fault(self.Options, error)}") from None

    def _checked_rule(self, name: str, value: Any) -> Any:
        if name not in self.structure.named("rule"):
            raise WorldError(f"{self.name}: {unknown('rule variable', name, self.structure.named('rule'))}")
        try:
            self.structure.variables[name].domain.check(value)
        except WorldError as error:
            raise WorldError(f"{self.name}: {name}: {error}") from None
        return value

    def __getstate__(self) -> dict[str, Any]:
        """The structure holds functions that cannot be sent to a worker, so it is looked up again there."""
        return {name: value for name, value in vars(self).items() if name != "structure"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, structure=structure_of(type(self), state["options"]))

    @classmethod
    def declarations(cls, options: Any) -> dict[str, object]:
        """The body of the class. A world whose variables depend on its options adds them here."""
        return {name: item for base in reversed(cls.__mro__) for name, item in vars(base).items()}

    @classmethod
    def logic(cls, rule: Mapping[str, Any]) -> dict[str, Any] | None:
        """The logical functions from parent to child cells under a rule, for worlds that have them."""
        return None

    def task_defaults(self) -> Mapping[str, Any]:
        """Its `task_options`. A world whose needs depend on its own options says so here."""
        return self.task_options

    @classmethod
    def sizes(cls) -> range:
        """The values that the option `size` may take, if it has one."""
        spec = cls.Options.model_json_schema()["properties"].get("size", {"maximum": 0})
        return range(spec.get("minimum", 1), spec.get("maximum", MAX_SIDE) + 1)

    @property
    def size(self) -> int:
        return self.options.size

    def dial(self, easiest: float, middle: float, hardest: float) -> float:
        """The value that the difficulty selects, given those at difficulty 0, 0.5 and 1."""
        level = 2 * self.options.difficulty
        return easiest + (middle - easiest) * level if level < 1 else middle + (hardest - middle) * (level - 1)

    def draw_rules(self, keys: Array) -> dict[str, Array]:
        """One rule for each key."""
        return {name: self._draw(name, keys) for name in self.structure.named("rule")}

    def with_rule(self, rule: Mapping[str, Any]) -> Self:
        """This world under a rule that it drew, which is not checked again."""
        ruled = object.__new__(type(self))
        vars(ruled).update(vars(self), rule=dict(rule))
        return ruled

    def rule_arrays(self, rules: Sequence[Mapping[str, Any]]) -> dict[str, Array]:
        """Some rules in the form that `draw_units` takes, one row each."""
        return {name: self._typed(name, [rule[name] for rule in rules]) for name in self.structure.named("rule")}

    def _typed(self, name: str, values: Sequence[Any]) -> Array:
        domain = self.structure.variables[name].domain.element
        return np.array(values, domain.members()[0].dtype if isinstance(domain, Finite) else None)

    def draw_units(self, keys: Array | Sequence[int], rules: Mapping[str, Array] | None = None) -> Units:
        """One unit for each key, under the rule in the same row of `rules`, or else under this world's."""
        keys = np.asarray(keys, np.uint64)
        if rules is None:
            for name in set(self.structure.named("rule")) - self.rule.keys():
                raise WorldError(f"{self.name}: the rule does not give {name}")
            rules = self.draw_rules(keys)
        noise = {name: self._draw(name, keys) for name in self.structure.named("constant", "exogenous")}
        return Units(keys, {**rules, **noise})

    def _draw(self, name: str, keys: Array) -> Array:
        variable = self.structure.variables[name]
        if variable.role == "constant" or name in self.rule:
            return self._typed(name, [self.rule.get(name, variable.value)]).repeat(len(keys), axis=0)
        rng = Rng(subkeys(keys, name))
        if variable.function is None and isinstance(variable.domain, Finite):
            return variable.domain.draw(rng)
        assert variable.function is not None
        return call(self, self.structure, name, variable.function, [rng], len(keys))

    def sample_units(self, n: int, seed: int = 0) -> Units:
        """`n` fresh units. What `rule` leaves open is drawn once, from the seed, for all of them."""
        if n < 1:
            raise WorldError(f"{self.name}: cannot sample {n} units")
        root = key_of(self.name, str(seed))
        return self.draw_units(subkeys(root, np.arange(n)), self.draw_rules(np.full(n, root, np.uint64)))

    def run(self, units: Units) -> Outcome:
        """Every variable's value for these units: L1 on a plain world; after `do`, L2 or L3."""
        units = Units(units.keys, {**units.values, **{name: self._draw(name, units.keys) for name in self.rule}})
        factual = evaluate(self, self.structure, units)
        if not self.intervention.changes:
            return factual
        return evaluate(self, self.structure, units, [self.intervention] * len(units), factual)

    def counterfactual(self, factual: Outcome, interventions: Intervention | Sequence[Intervention]) -> Outcome:
        """L3: the same units under one intervention, or under one each. Only descendants are recomputed."""
        if isinstance(interventions, Intervention):
            interventions = [interventions] * len(factual.units)
        if len(interventions) != len(factual.units):
            raise WorldError(f"{self.name}: {len(interventions)} interventions for {len(factual.units)} units")
        if not self.intervention.changes:
            return evaluate(self, self.structure, factual.units, interventions, factual)
        joined = [Intervention.of(self.intervention, each) for each in interventions]
        return evaluate(self, self.structure, factual.units, joined, evaluate(self, self.structure, factual.units))

    def passes(self, condition: str, outcome: Outcome) -> Array:
        """For each unit, whether it passes a declared requirement or test of evidence."""
        test = self.structure.conditions[condition]
        values = [outcome[parent] for parent in test.parents]
        return call(self, self.structure, condition, test.function, values, len(outcome.units))

    def propose(self, kind: str, pick: Pick, outcome: Outcome | None = None, unit: int = 0) -> Intervention | None:
        """An intervention of a kind that the world offers, or None if this unit allows none."""
        offered = self.structure.offers[kind]
        try:
            changes = offered.function(self, pick, *(outcome.one(name, unit) for name in offered.parents if outcome))
            if changes is None:
                return None
            return Intervention(changes=changes if isinstance(changes, list | tuple) else (changes,))
        except NothingToPickError:
            return None
        except Exception as error:
            raise WorldError(f"{self.name}: the offer {kind} failed with {type(error).__name__}: {error}") from error

    def do(self, /, *changes: Intervention | Change, **forced: Any) -> Self:
        """This world under further changes. `name=value` forces a whole variable."""
        changed = copy(self)
        changed.intervention = Intervention.of(self.intervention, *changes, **forced)
        self.structure.ordered(new_parents(self.structure, changed.intervention.in_force()))
        return changed

    def describe(self, intervention: Intervention | None = None) -> str:
        """What was done, in plain English; never what follows from it."""
        return " ".join(change.words(self.structure) for change in (intervention or self.intervention).changes)

    def equations(self) -> dict[str, Any]:
        """The sympy formula of each symbolic variable, under this world's rule and interventions."""
        values, plan = dict(self.rule), self.intervention.in_force()
        if plan:
            outcome = self.run(self.sample_units(1))
            values |= {name: outcome.one(name, 0) for name in self.rule}
        return {name: formula for name, formula in formulas(self.structure, values).items() if name not in plan}

    @property
    def graph(self) -> "nx.DiGraph[str]":
        """The causal graph. Edges that `do` has cut are absent, and listed in `graph.graph["cut"]`."""
        import networkx as nx

        plan = self.intervention.in_force()
        replaced = new_parents(self.structure, plan)
        graph: nx.DiGraph[str] = nx.DiGraph(name=self.name, cut=[])
        for name in sorted(self.structure.order, key=lambda name: name == "output"):
            variable = self.structure.variables[name]
            how = None if name not in plan else "replaced" if replaces_mechanism(plan[name][0]) else "edited"
            graph.add_node(name, role=variable.role, visible=variable.visible, intervened=how)
        for name, variable in self.structure.variables.items():
            parents = replaced.get(name, variable.parents)
            graph.add_edges_from((parent, name) for parent in parents)
            graph.graph["cut"] += [(parent, name) for parent in variable.parents if parent not in parents]
        return graph


_structures: dict[tuple[type[SCM], str], Structure] = {}


def structure_of(world_class: type[SCM], options: WorldOptions | None = None) -> Structure:
    """A world's checked declarations, under these options or the default ones."""
    options = options or world_class.Options()
    key = world_class, options.model_dump_json()
    if key not in _structures:
        reserved = [*dir(SCM), *SCM.__annotations__, "options", "rule", "intervention", "structure"]
        _structures[key] = Structure(str(world_class.name), world_class.declarations(options), reserved)
    return _structures[key]


def option_fault(model: type[BaseModel], error: ValidationError) -> str:
    """The first fault in some options, with the range that is allowed."""
    first = error.errors()[0]
    if not first["loc"]:
        return first["msg"].removeprefix("Value error, ")
    name = str(first["loc"][0])
    spec = model.model_json_schema()["properties"].get(name, {})
    if "minimum" in spec and "maximum" in spec:
        noun = "a whole number" if spec["type"] == "integer" else "a number"
        return f"{name}={brief(first['input'])} is impossible: give {noun} from {spec['minimum']} to {spec['maximum']}"
    return f"{name}={brief(first['input'])} is impossible: {first['msg'].replace('Input should', 'it should')}"
