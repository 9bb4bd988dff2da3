from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np

from causalarc.grids.checks import Grid
from causalarc.grids.colors import COLORS, GREY
from causalarc.scms import Array, Change, Choice, Intervention, Pick, Set, Switch, exogenous, mechanism, offer, rule
from causalarc.scms.certified import CertifiedSCM, Replay
from causalarc.scms.circuit.cases import any_inputs, setting, some_cells
from causalarc.scms.circuit.formulas import VALUES, Formulas
from causalarc.scms.circuit.ground_rules import formulas_of, printed, rule_space
from causalarc.scms.circuit.levels import LAB_BUDGETS, ROWS, CircuitOptions, Tier
from causalarc.scms.circuit.reasoner import CircuitInference, term_name
from causalarc.scms.circuit.wiring import Wiring, draw_wiring, ruled_cells
from causalarc.scms.engine import Outcome
from causalarc.scms.keyed import subkeys
from causalarc.scms.variables import Function, Variable

_VALUE = Choice(VALUES)


def _cell(name: str, function: Function, *parents: str, visible: bool = False) -> Variable:
    return replace(mechanism(_VALUE, label=name, visible=visible), function=function, parents=parents)


def _sum(_world: object, *parts: Array) -> Array:
    return np.asarray(sum(parts) % 3)


def _term(formulas: Formulas, place: int, _world: object, texts: Array, *sources: Array) -> Array:
    return np.asarray(formulas.terms(texts, sources)[place])


def _formula(formulas: Formulas, _world: object, texts: Array, *parents: Array) -> Array:
    """The parents after the formula's own cells are added to it."""
    own = len(formulas.cells)
    return _sum(_world, *formulas.terms(texts, parents[:own]), *parents[own:])


class Circuit(CertifiedSCM):
    """Each cell is a variable with the values 0 to 2, and each output cell is a sum of gates, modulo 3."""

    theme = "circuit"
    fixed_colors = COLORS
    Options = CircuitOptions
    options: CircuitOptions

    covered = exogenous(Switch())

    @property
    def tier(self) -> Tier:
        return self.options.tier

    def task_defaults(self) -> Mapping[str, Any]:
        return {name: getattr(self.tier, name) for name in ("demos", "interventional", "ceiling")}

    @classmethod
    def declarations(cls, options: CircuitOptions) -> dict[str, object]:
        tier, body = options.tier, super().declarations(options)
        body |= {name: exogenous(_VALUE, label=name) for name in tier.signals}
        body |= {name: exogenous(_VALUE, label=name, visible=not tier.shown) for name in tier.hidden}
        for name, signal in zip(tier.inputs, tier.signals * len(ROWS), strict=True):
            body[name] = _cell(name, _sum, signal, visible=True)
        for name in ruled_cells(tier):
            formulas = formulas_of(tier, name)
            body[f"{name}_rule"] = rule(formulas)
            parents, noise = (f"{name}_rule", *formulas.cells), [tier.noise[name]] if name in tier.noise else []
            if tier.shown or len(tier.form) == 1:
                body[name] = _cell(name, partial(_formula, formulas), *parents, *noise, visible=name in tier.gauges)
            else:  # the two terms are covered mediators
                terms = {term_name(name, place): partial(_term, formulas, place) for place in range(2)}
                body |= {term: _cell(term, function, *parents) for term, function in terms.items()}
                body[name] = _cell(name, _sum, *terms, *noise)
        for name, gauge in zip(tier.outputs, tier.gauges, strict=True) if tier.shown else ():
            body[name] = _cell(name, partial(_formula, formulas_of(tier, gauge)), f"{gauge}_rule", *tier.mediators)
        body["input"] = replace(mechanism(), function=cls._input, parents=("covered", *tier.inputs, *tier.gauges))
        body["output"] = replace(mechanism(), function=cls._output, parents=tier.outputs)
        return body

    def _input(self, covered: Array, *cells: Array) -> Array:
        grid = np.array(cells, np.int8).T
        grid[covered, len(self.tier.inputs) :] = GREY
        return grid.reshape(len(grid), -1, self.tier.width)

    def _output(self, *cells: Array) -> Array:
        return np.array(cells, np.int8).T.reshape(len(cells[0]), -1, self.tier.output_width)

    def shown_in(self, grid: Array) -> dict[str, Any]:
        cells = dict(zip((*self.tier.inputs, *self.tier.gauges), grid.ravel().tolist(), strict=True))
        covered = {"covered": GREY in cells.values()} if self.tier.gauges else {"covered": None}
        return covered | {name: None if value == GREY else value for name, value in cells.items()}

    def draw_rules(self, keys: Array) -> dict[str, Array]:
        if len(self.rule) == len(ruled_cells(self.tier)):
            return super().draw_rules(keys)
        own = subkeys(keys, "wiring").tolist()
        drawn = {key: draw_wiring(self.tier, key, self.options.split).rule() | self.rule for key in set(own)}
        return self.rule_arrays([drawn[key] for key in own])

    def build_inference(self) -> CircuitInference:
        return CircuitInference(self, self.tier)

    def replay(self, units: Outcome) -> Replay:
        """In plain numbers, since the engine's arrays cost ten times as much for a single unit."""
        tier, wiring = self.tier, Wiring.of(self.tier, self.rule)
        inputs, hidden = (np.array([units[name] for name in names]).T.tolist() for names in (tier.inputs, tier.hidden))
        below = units["input"][:, len(ROWS) :].tolist()  # no control changes a gauge

        def grids(row: int, intervention: Intervention) -> tuple[Grid, Grid]:
            forced = {change.variable: cast(Any, change).value for change in intervention.changes}
            given = dict(zip(tier.inputs + tier.hidden, inputs[row] + hidden[row], strict=True))
            values = wiring.run(given | forced, forced)

            def rows(cells: tuple[str, ...], width: int) -> Grid:
                return [[int(values[cell]) for cell in cells[at : at + width]] for at in range(0, len(cells), width)]

            return rows(tier.inputs, tier.width) + below[row], rows(tier.outputs, tier.output_width)

        return grids

    def experiments(self) -> int:
        """With shown equations there is no rule to find, and one experiment can check how they were read."""
        return 1 if self.tier.shown else LAB_BUDGETS[self.options.level - 1]

    def ground_rules(self) -> str:
        if not self.tier.shown:
            return rule_space(self.tier)
        return printed(Wiring.of(self.tier, self.rule)) if len(self.rule) == len(ruled_cells(self.tier)) else ""

    def is_mediator(self, name: str, rule: Mapping[str, Any]) -> bool:
        return name in self.tier.settable

    def describe(self, intervention: Intervention | None = None) -> str:
        """The input that follows shows what its cells were set to, so the words need not list them."""
        inputs, changes = self.tier.inputs, (intervention or self.intervention).changes
        first, rest = changes[: len(inputs)], changes[len(inputs) :]
        names = tuple(c.variable for c in first if type(c) is Set and c.where is None and c.value in VALUES)
        if names != inputs or any(change.variable in (*inputs, "input") for change in rest):
            return super().describe(intervention)
        return " ".join(["Set rows a, b and c as shown.", *(change.words(self.structure) for change in rest)])

    @offer
    def set_inputs(self, pick: Pick) -> tuple[Change, ...]:
        return setting(self.tier, any_inputs(self.tier, pick), {}).changes

    @offer
    def set_inputs_and_cells(self, pick: Pick) -> tuple[Change, ...]:
        forced = {cell: pick.one(VALUES) for cell in some_cells(self.tier, pick, self.tier.sets)}
        return setting(self.tier, any_inputs(self.tier, pick), forced).changes
