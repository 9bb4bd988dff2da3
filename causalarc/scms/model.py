"""The base class of every world."""

import re
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from fractions import Fraction
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, TypeAlias, overload

import numpy as np
import orjson
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from causalarc.display import Displayed
from causalarc.errors import WorldError, brief, unknown
from causalarc.grids.checks import MAX_SIDE, Array
from causalarc.scms.changes import Change, plain
from causalarc.scms.domains import Finite
from causalarc.scms.engine import Outcome, Units, call, evaluate, new_parents
from causalarc.scms.inference.network import Tables
from causalarc.scms.inference.queries import Event, Posterior
from causalarc.scms.interventions import Intervention, replaces_mechanism
from causalarc.scms.keyed import NothingToPickError, Pick, Rng, key_of, subkeys
from causalarc.scms.structure import GRIDS, Structure
from causalarc.scms.symbolic import formulas

if TYPE_CHECKING:
    import networkx as nx

Do: TypeAlias = Mapping[str, Any] | Intervention | Change | Sequence[Change] | None
_MOST_RULES_KEPT = 32
# Only users call these, so a world may still give a variable one of their names.
_QUERIES = {"probability", "posterior", "latex", "to_dot", "units_of"}


class WorldOptions(BaseModel):
    """What a user can set on any world. A world narrows `size`, and says what it measures."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    size: int = Field(10, ge=1, le=MAX_SIDE, description="the side of the input")
    difficulty: float = Field(0.5, ge=0, le=1)


class SCM(Displayed):
    """A structural causal model with the grids `input` and `output` among its variables.

    An instance is immutable. `causalarc.world` gives one with a whole rule. Made directly, `rule` may leave rule
    variables open, which a generator then draws for each task.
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

    def seeded(self, seed: int = 0) -> Self:
        """This world with one whole rule: what `rule` leaves open is drawn from the seed."""
        if not self._open():
            return self
        drawn = self.draw_rules(np.array([key_of(self.name, str(seed))], np.uint64))
        return self.with_rule({name: values[0].tolist() for name, values in drawn.items()})

    def _open(self) -> list[str]:
        return [name for name in self.structure.named("rule") if name not in self.rule]

    def _need_whole_rule(self) -> None:
        for name in self._open():
            raise WorldError(f"{self.name}: the rule does not give {name}; give it, or draw a rule with `seeded`")

    def fixed_value(self, name: str) -> Array:
        """A constant or a part of the rule, as a batch of one."""
        return self._typed(name, [self.rule.get(name, self.structure.variables[name].value)])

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
            self._need_whole_rule()
            rules = self.draw_rules(keys)
        noise = {name: self._draw(name, keys) for name in self.structure.named("constant", "exogenous")}
        return Units(keys, {**rules, **noise})

    def _draw(self, name: str, keys: Array) -> Array:
        variable = self.structure.variables[name]
        if variable.role == "constant" or name in self.rule:
            return self.fixed_value(name).repeat(len(keys), axis=0)
        rng = Rng(subkeys(keys, name))
        if variable.function is None and isinstance(variable.domain, Finite):
            return variable.domain.draw(rng)
        assert variable.function is not None
        return call(self, self.structure, name, variable.function, [rng], len(keys))

    def sample_units(self, n: int, seed: int = 0) -> Units:
        """`n` fresh units. The seed draws their noise, and never the rule: an open one is that of `seeded()`."""
        if n < 1:
            raise WorldError(f"{self.name}: cannot sample {n} units")
        return self.seeded().draw_units(subkeys(key_of(self.name, str(seed)), np.arange(n)))

    def units_of(self, *pairs: Any) -> Units:
        """The units behind some of a task's pairs, to be run again or under another intervention."""
        keys = [getattr(pair, "unit", None) for pair in pairs]
        if not keys or not all(isinstance(key, str) for key in keys):
            raise WorldError(f"{self.name}: give pairs of a generated task, as in units_of(*task.train)")
        return self.draw_units([int(str(key), 16) for key in keys])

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

    @overload
    def probability(
        self, event: Event, *, given: Any = None, do: Do = None, factual: Any = None, exact: Literal[True]
    ) -> Fraction: ...
    @overload
    def probability(
        self, event: Event, *, given: Any = None, do: Do = None, factual: Any = None, exact: Literal[False] = False
    ) -> float: ...
    def probability(
        self, event: Event, *, given: Any = None, do: Do = None, factual: Any = None, exact: bool = False
    ) -> float | Fraction:
        """The probability that each variable in `event` has its value, or one of its set of values.

        `given` is evidence about the world asked of, after `do`. `factual` is evidence about the same unit left alone.
        Nothing is sampled. With `exact`, nothing is rounded either, and the result is a Fraction.
        """
        posterior = self._posterior(given, do, factual, lazy=True)
        return posterior.probability(event, exact=True) if exact else posterior.probability(event)

    def posterior(self, given: Any = None, *, do: Do = None, factual: Any = None) -> Posterior:
        """What evidence tells of a unit's variables. Evidence may be one of a task's pairs.

        A pair in `given` brings its own intervention and factual pair, if it has them.
        """
        return self._posterior(given, do, factual, lazy=False)

    def _posterior(self, given: Any, do: Do, factual: Any, lazy: bool) -> Posterior:
        if isinstance(do, Mapping):
            do = Intervention.of(**{str(name): value for name, value in do.items()})
        changes = [do] if isinstance(do, BaseModel | str) else list(do or ())
        if _is_pair(given):
            if changes or (factual and hasattr(given, "factual")):
                raise WorldError(
                    f"{self.name}: a pair in `given` brings its own intervention and factual pair; "
                    "to ask what another intervention would have done, pass the pair as `factual`"
                )
            changes, factual = [given.do] if hasattr(given, "do") else [], getattr(given, "factual", factual)
        if _is_pair(factual) and hasattr(factual, "do"):
            raise WorldError(f"{self.name}: `factual` is a unit left alone, but this pair has an intervention")
        given, factual = ({n: getattr(e, n) for n in GRIDS} if _is_pair(e) else e for e in (given, factual))
        intervention = Intervention.of(self.intervention, *changes)
        SCM.describe(self, intervention)  # checks names and values, even where they do not bear on the query
        return Posterior(self.mechanism_tables(), intervention, given, factual, lazy)

    def mechanism_tables(self) -> Tables:
        """Its mechanisms under its rule, as tables that are filled when they are needed."""
        self._need_whole_rule()
        key = self.structure, orjson.dumps(self.rule, option=orjson.OPT_SORT_KEYS)
        if (tables := _tables.pop(key, None)) is None:
            world = self.with_rule(self.rule)
            world.intervention = Intervention()
            tables = Tables(world, world.known_idle_edges)
            if len(_tables) >= _MOST_RULES_KEPT:
                _tables.pop(next(iter(_tables)), None)
        _tables[key] = tables
        return tables

    def known_idle_edges(self) -> Collection[tuple[str, str]]:
        """Edges that the rule leaves idle, for a world whose mechanisms name too many parents to be tabulated."""
        return ()

    def shown_in(self, grid: Array) -> Mapping[str, Any]:
        """What a world can read of an input's parents; None for one that this input covers."""
        return {}

    def equations(self) -> dict[str, Any]:
        """The sympy expression of each symbolic or finite mechanism, under this world's rule and interventions."""
        from causalarc.scms.inference.equations import finite_equations  # sympy is slow to import

        found, ruled = self.cell_formulas(), [name for name in self.rule if name in self.intervention.in_force()]
        if not self._open():
            outcome = self.run(self.sample_units(1)) if ruled else None
            changed = {name: outcome.one(name, 0) for name in ruled if outcome}
            found |= finite_equations(self.with_rule(self.rule | changed).mechanism_tables(), self.intervention)
        return {name: found[name] for name in self.structure.order if name in found}

    def cell_formulas(self) -> dict[str, Any]:
        """Those of `equations()` that were declared as symbolic."""
        values, plan = dict(self.rule), self.intervention.in_force()
        if plan:
            outcome = self.run(self.sample_units(1))
            values |= {name: outcome.one(name, 0) for name in self.rule}
        return {name: formula for name, formula in formulas(self.structure, values).items() if name not in plan}

    def latex(self) -> dict[str, str]:
        """Each of `equations()` in LaTeX."""
        from causalarc.scms.inference.equations import latex

        return {name: latex(expression) for name, expression in self.equations().items()}

    def to_dot(self) -> str:
        """`graph` in Graphviz's language. Noise is dashed, the rule is boxed, and what `do` changed is bold."""
        graph, looks = self.graph, {"exogenous": ["style=dashed"], "rule": ["shape=box"], "constant": ["shape=box"]}
        quoted = {name: orjson.dumps(name).decode() for name in (self.name, *graph)}
        lines = [
            f"{quoted[name]} [{', '.join(looks.get(node['role'], []) + ['penwidth=3'] * bool(node['intervened']))}]"
            for name, node in graph.nodes(data=True)
        ]
        lines += [f"{quoted[parent]} -> {quoted[child]}" for parent, child in graph.edges]
        return (
            f"digraph {quoted[self.name]} {{\n" + "".join(f"  {line.removesuffix(' []')};\n" for line in lines) + "}\n"
        )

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


def _is_pair(evidence: object) -> bool:
    return isinstance(evidence, BaseModel) and all(hasattr(evidence, name) for name in GRIDS)


_tables: dict[tuple[Structure, bytes], Tables] = {}  # by rule, the last used last
_structures: dict[tuple[type[SCM], str], Structure] = {}


def structure_of(world_class: type[SCM], options: WorldOptions | None = None) -> Structure:
    """A world's checked declarations, under these options or the default ones."""
    options = options or world_class.Options()
    key = world_class, options.model_dump_json()
    if key not in _structures:
        reserved = {*dir(SCM), *SCM.__annotations__, "options", "rule", "intervention", "structure"} - _QUERIES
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
