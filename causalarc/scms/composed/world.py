from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from causalarc.errors import WorldError
from causalarc.scms import Array, Change, Choice, Pick, Rng, Set, Switch, constant, exogenous, mechanism, offer, rule
from causalarc.scms.certified import CertifiedSCM
from causalarc.scms.composed import drawing
from causalarc.scms.composed.library import LEVELS
from causalarc.scms.composed.space import ComposedOptions, Space, space_of
from causalarc.scms.interventions import Intervention
from causalarc.scms.keyed import subkeys
from causalarc.scms.layout import COVERED, YELLOW, bar, set_each
from causalarc.scms.phrases import Phrase
from causalarc.scms.variables import Function, Variable

_RULES_AT_A_TIME, _MOST_RULES = 16, 8000
_SHIFTING_OFFERS = ("shift_and_set_inputs", "shift_and_set_an_output", "set_a_gauge")
_PLAIN_OFFERS = ("set_one_input", "set_two_inputs", "set_three_inputs", "set_an_output")


class Level(Choice):
    def __init__(self, attribute: str) -> None:
        super().__init__(LEVELS)
        self.attribute = attribute

    def words(self, value: Any) -> str:
        return drawing.WORDS[self.attribute][int(value)]


def _wired(variable: Variable, function: Function, *parents: str) -> Variable:
    return replace(variable, function=function, parents=parents)


class Composed(CertifiedSCM):
    """Each attribute of the output's objects follows a mechanism, and parents, that are drawn for the task."""

    theme = "composed"
    version = 2
    earlier_versions: ClassVar = {1: {"shifts": False}}
    viewable = True
    single_rule = True
    Options = ComposedOptions
    options: ComposedOptions
    task_options: ClassVar = {"demos": 6, "interventional": 5}

    covered = exogenous(Switch(0.3))

    @property
    def space(self) -> Space:
        return space_of(self.options)

    @exogenous(visible=True)
    def offset(self, rng: Rng) -> Array:
        return rng.integers(0, self.size - drawing.scenes(self.options.attributes).shape[-1])

    @classmethod
    def declarations(cls, options: ComposedOptions) -> dict[str, object]:
        space, body = space_of(options), super().declarations(options)
        body |= {name: exogenous(Choice(LEVELS)) for name in space.signals}
        gauges = [f"gauge_{k + 1}" for k in range(options.hidden)]
        for k, (gauge, strength) in enumerate(zip(gauges, space.hidden, strict=True)):
            noun = "the gauge" if options.hidden == 1 else f"the {('first', 'second')[k]} gauge from the <top>"
            shown, shift = f"hidden_{k + 1}" if options.shifts else strength, f"shift_{k + 1}"
            body[shown] = exogenous(Choice(LEVELS))
            reading = mechanism(Choice(range(4)), label=Phrase(f"the length of {noun}"), visible=True)
            body[gauge] = _wired(reading, cls._gauge, shown, "covered")
            if options.shifts:
                body[shift] = constant(0, Choice(LEVELS), label=Phrase(f"the shift of {noun}"))
                body[strength] = _wired(mechanism(Choice(LEVELS)), cls._shifted, shown, shift)
        for name, menu in space.menus.items():
            side, attribute = name.split("_")
            weights = [space.is_drawn(name, each) for each in menu.mechanisms.values()]
            body[f"{name}_rule"] = rule(Choice(menu.mechanisms, weights))
            label = Phrase(f"the {drawing.NOUNS.get(attribute, attribute)} of the {side}'s objects")
            level = mechanism(Level(attribute), label=label, visible=side == "input")
            body[name] = _wired(level, menu, f"{name}_rule", *menu.parents)
        body["input"] = _wired(mechanism(), cls._input, "offset", *gauges, *space.inputs)
        body["output"] = _wired(mechanism(), cls._scene, "offset", *space.outputs)
        unused = _PLAIN_OFFERS if options.shifts else _SHIFTING_OFFERS
        return {name: part for name, part in body.items() if name not in unused}

    def _gauge(self, hidden: Array, covered: Array) -> Array:
        return np.where(covered, COVERED, hidden + 1)

    def _shifted(self, hidden: Array, shift: Array) -> Array:
        strength: Array = (hidden + shift) % 3
        return strength

    def _scene(self, offset: Array, *levels: Array) -> Array:
        return drawing.draw(dict(zip(self.options.attributes, levels, strict=True)), offset, self.size)

    def _input(self, offset: Array, *values: Array) -> Array:
        hidden = self.options.hidden
        grid = np.pad(self._scene(offset, *values[hidden:]), ((0, 0), (0, 1 + hidden), (0, 0)))
        grid[:, -hidden:, :3] = np.concatenate([bar(gauge) for gauge in values[:hidden]], axis=1)
        return grid

    def read(self, grid: Array) -> dict[str, Any]:
        hidden = self.options.hidden
        levels, offset = drawing.read(grid[: -1 - hidden], self.options.attributes)
        gauges = {f"gauge_{k + 1}": row.count(YELLOW) for k, row in enumerate(grid[-hidden:].tolist())}
        return {"offset": offset, **gauges, **{f"input_{name}": level for name, level in levels.items()}}

    def draw_rules(self, keys: Array) -> dict[str, Array]:
        """Uniform over the rules that the space admits."""
        names = {name: f"{name}_rule" for name in self.space.menus}
        if len(self.rule) == len(names):
            return super().draw_rules(keys)
        found = keys.copy()
        waiting = list(range(len(keys)))
        for start in range(0, _MOST_RULES, _RULES_AT_A_TIME):
            tries = subkeys(keys[waiting, None], start + np.arange(_RULES_AT_A_TIME))
            drawn = {name: values.tolist() for name, values in super().draw_rules(tries.ravel()).items()}
            for position, row in enumerate(list(waiting)):
                for k in range(position * _RULES_AT_A_TIME, (position + 1) * _RULES_AT_A_TIME):
                    if self.space.admits({name: drawn[column][k] for name, column in names.items()}):
                        found[row] = tries.flat[k]
                        waiting.remove(row)
                        break
            if not waiting:
                return super().draw_rules(found)
        raise WorldError(f"{self.name}: no rule fits; fix fewer rule variables, or change hidden, size or hold_out")

    def is_mediator(self, name: str, rule: Mapping[str, Any]) -> bool:
        mechanisms = (menu.mechanisms[rule[f"{child}_rule"]] for child, menu in self.space.menus.items())
        return name in self.space.mediators and any(name in mechanism.parents for mechanism in mechanisms)

    def has_shortcut(self, factual_input: Array, intervention: Intervention, rule: Mapping[str, Any]) -> bool:
        """Whether it is enough to copy the factual output, and give its objects the values that the words name."""
        space, shown = self.space, self.read(factual_input)
        mechanisms = {name: rule[f"{name}_rule"] for name in space.menus}
        hidden = np.indices([3] * len(space.hidden)).reshape(len(space.hidden), -1)
        named = {c.variable: np.full(hidden.shape[1], c.value) for c in intervention.changes if isinstance(c, Set)}
        given = {name: np.full(hidden.shape[1], shown[name]) for name in space.inputs}
        given |= zip(space.hidden, hidden, strict=True)
        shifted = {name: (given[name] + named.get(name.replace("strength", "shift"), 0)) % 3 for name in space.hidden}
        factual, answer = space.levels(mechanisms, given), space.levels(mechanisms, given | shifted | named)
        taken_for_outputs = {name.replace("input", "output"): level for name, level in named.items()}
        return any(
            np.all([guess[name] == answer[name] for name in space.outputs], axis=0).any()
            for guess in (factual | named, factual | taken_for_outputs | named)
        )

    def experiments(self) -> int:
        return 6 + self.options.hidden

    def ground_rules(self) -> str:
        return self.space.words

    def _shift(self, pick: Pick) -> list[Change]:
        """Three inputs part the followers of any confounder. Neighbours do, and leave `blind` fewer to weigh."""
        inputs = self.space.inputs
        names = sorted((inputs * 2)[pick.between(0, len(inputs) - 1) :][:3], key=inputs.index)
        shift = Set(variable=f"shift_{pick.between(1, self.options.hidden)}", value=pick.between(1, 2))
        return [*set_each(names, [pick.one(LEVELS) for _ in names]), shift]

    @offer
    def shift_and_set_inputs(self, pick: Pick) -> list[Change]:
        return self._shift(pick)

    @offer
    def shift_and_set_an_output(self, pick: Pick) -> list[Change]:
        forced = Set(variable=pick.one(self.space.mediators), value=pick.one(LEVELS))
        return [*self._shift(pick), forced]

    @offer
    def set_a_gauge(self, pick: Pick) -> Change | None:
        """It never has an effect, which `null_effects` needs. It teaches little, so it is rare."""
        if pick.between(0, 7):
            return None
        return Set(variable=f"gauge_{pick.between(1, self.options.hidden)}", value=pick.between(1, 3))

    def _set_inputs(self, pick: Pick, count: int) -> list[Change]:
        names = sorted(pick.several(self.space.inputs, count), key=self.space.inputs.index)
        return set_each(names, [pick.one(LEVELS) for _ in names])

    @offer
    def set_one_input(self, pick: Pick) -> list[Change]:
        return self._set_inputs(pick, 1)

    @offer
    def set_two_inputs(self, pick: Pick) -> list[Change]:
        return self._set_inputs(pick, 2)

    @offer
    def set_three_inputs(self, pick: Pick) -> list[Change]:
        return self._set_inputs(pick, 3)

    @offer
    def set_an_output(self, pick: Pick) -> list[Change]:
        forced = Set(variable=pick.one(self.space.mediators), value=pick.one(LEVELS))
        return [*self._set_inputs(pick, pick.between(0, 1)), forced]
