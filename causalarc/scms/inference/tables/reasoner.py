"""The interface of inference, answered from a world's tables."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import accumulate, pairwise, product
from math import prod
from typing import Any

import numpy as np

from causalarc.errors import WorldError
from causalarc.grids.checks import Array, Grid
from causalarc.scms.inference.decoding import Decoder, Setting
from causalarc.scms.inference.interface import (
    Belief,
    Causes,
    Chances,
    Demand,
    Draft,
    Drafted,
    Evidence,
    FrozenGrid,
    Inference,
    Proof,
    Proposal,
    Reach,
    Rule,
    Unit,
    asked,
    frozen,
)
from causalarc.scms.inference.tables.actions import offered
from causalarc.scms.inference.tables.automata import (
    MOST_STATES,
    Automaton,
    TooWideError,
    count,
    likeliest,
    reduced,
    weight_of,
)
from causalarc.scms.inference.tables.beliefs import Rules, Twins, answers, condition, rules_in, trellis
from causalarc.scms.inference.tables.causes import askable, causes_of, upstream_of_input
from causalarc.scms.inference.tables.ceilings import answers_of, asked_cases, blind, certify, effect_of, look_alikes
from causalarc.scms.inference.tables.compiled import CompiledModel, Masks, Values
from causalarc.scms.inference.tables.drafts import Chosen, Drafter, Selection, spares
from causalarc.scms.inference.tables.experiments import best_experiment, unknown_bits
from causalarc.scms.inference.tables.reading import Reading
from causalarc.scms.interventions import Intervention
from causalarc.scms.keyed import Pick, subkeys
from causalarc.scms.model import SCM

_OUTPUTS_TO_READ = 20  # in a batch, where reading one draws every possible one; `validate` reads them all
_MOST_ANSWERS = 20_000
_RANKED = 64  # answers that are put in order, however few are wanted, so that ties fall alike


@contextmanager
def _within_limits(model: CompiledModel) -> Iterator[None]:
    try:
        yield
    except TooWideError:
        model.refuse(
            f"more than {MOST_STATES:,} combinations of hidden values and rules must be kept in hand at once; "
            "show more of its variables, or give its mechanisms fewer parents or rules"
        )


def _twins(model: CompiledModel, unit: Unit) -> Twins:
    return tuple(Reading(model, seen.input).glimpse(seen.output, seen.do) for seen in unit)


def _likeliest(model: CompiledModel, possible: Automaton, most: int | None) -> list[tuple[float, Values]]:
    if most is None and count(possible) > _MOST_ANSWERS:
        raise WorldError(f"{model.world.name}: {count(possible):,} outputs are possible, which are too many to list")
    return [(chance, effect_of(labels)) for chance, labels in likeliest(possible, max(most or _MOST_ANSWERS, _RANKED))]


def _drawn(model: CompiledModel, question: Unit, found: list[tuple[float, Values]], most: int | None) -> Chances:
    # Rounded, so that the order among equal chances does not hang on floating-point noise.
    ranked = sorted(found, key=lambda each: (-float(f"{each[0]:.9g}"), model.as_painted(each[1])))[:most]
    grids = Reading(model, question[-1].input).outputs.draw([effect for _, effect in ranked]) if ranked else []
    return {frozen(grid): chance for grid, (chance, _) in zip(grids, ranked, strict=True)}


class TableBelief(Belief):
    def __init__(self, model: CompiledModel, rules: Rules) -> None:
        self.model, self.rules = model, rules

    def condition(self, unit: Unit) -> "TableBelief":
        with _within_limits(self.model):
            return TableBelief(self.model, condition(self.model, self.rules, _twins(self.model, unit)))

    def unknown_bits(self) -> float:
        return unknown_bits(self.model, self.rules)

    def _answers(self, question: Unit) -> Automaton:
        with _within_limits(self.model):
            return answers(self.model, self.rules, _twins(self.model, asked(question)))[0]

    def predict(self, question: Unit, most: int | None = None) -> Chances:
        return _drawn(self.model, question, _likeliest(self.model, self._answers(question), most), most)

    def determines(self, question: Unit) -> bool:
        return count(self._answers(question)) == 1

    def allows(self, question: Unit, outputs: Decoder, settings: Sequence[Setting]) -> Array:
        possible = self._answers(question)
        spans = list(pairwise(accumulate((len(layer[0][0][0]) for layer in possible), initial=0)))
        return np.array([weight_of(possible, [each[a:b] for a, b in spans]) > 0 for each in settings])

    def possible_values(self, question: Unit, mediator: str) -> list[Any]:
        model, twins, node = self.model, _twins(self.model, asked(question)), self.model.index[mediator]
        with _within_limits(model):
            values = enumerate(model.nodes[node].members.tolist())
            return [value for k, value in values if trellis(model, self.rules, twins, "answer", {node: k})]

    def causes(self, effect: str) -> Causes:
        return causes_of(self.model, self.rules, effect)


class TableInference(Inference):
    def __init__(
        self,
        world: SCM,
        read: Callable[[Array], dict[str, Any]],
        single_rule: bool,
        is_mediator: Callable[[str, Rule], bool],
    ) -> None:
        super().__init__(world)
        self.is_mediator = is_mediator
        self.model, self.single_rule = CompiledModel(world, read), single_rule
        self._best_experiment = lru_cache(maxsize=256)(lambda *seen: best_experiment(self.model, self.controls, *seen))

    def prior(self, ground_rules: str = "") -> TableBelief:
        return TableBelief(self.model, rules_in(self.model, self.model.drawn_rules))

    def knowing(self, rule: Rule) -> TableBelief:
        return TableBelief(self.model, rules_in(self.model, self.model.rule_masks(rule)))

    def look_alikes(self, rule: Rule, rivals: bool = False) -> TableBelief:
        with _within_limits(self.model):
            return TableBelief(self.model, look_alikes(self.model, self._drawn_masks(rule), rivals))

    def outputs(self, given: Grid | Array) -> Decoder:
        return Reading(self.model, given).outputs

    def _drawn_masks(self, rule: Rule) -> Masks:
        masks = self.model.rule_masks(rule)
        if not all(map(int.__and__, masks, self.model.drawn_rules)):
            raise WorldError("world.rule: the world never draws this rule, so no ceiling holds for it")
        return masks

    def _learnt(self, among: Masks, evidence: Evidence) -> Rules:
        rules = rules_in(self.model, among)
        for unit in evidence.demos:
            rules = condition(self.model, rules, _twins(self.model, unit))
        return rules

    def below(self, evidence: Evidence, question: Unit, most: int | None = None) -> Chances:
        """At L3 it weighs only the cases that would be asked, as the ceiling does."""
        if len(question) == 2:
            model, twins = self.model, _twins(self.model, [seen._replace(output=None) for seen in question])
            with _within_limits(model):
                rules = self._learnt(model.drawn_rules, evidence)
                cases, _ = asked_cases(model, rules, twins, null=False, settled=evidence.settled)
            if cases:  # there are none where the intervention can have no effect
                return _drawn(model, question, _likeliest(model, answers_of(cases), most), most)
        return super().below(evidence, question, most)

    def blind(self, evidence: Evidence, question: Unit, most: int | None = None) -> Chances:
        model, wanted = self.model, max(most or _MOST_ANSWERS, _RANKED)
        with _within_limits(model):
            found = blind(model, self._learnt(model.drawn_rules, evidence), _twins(model, asked(question)), wanted)
        return _drawn(model, question, found, most)

    def certify(self, rule: Rule, evidence: Evidence, questions: Sequence[Unit]) -> list[Proof]:
        model, masks = self.model, self._drawn_masks(rule)
        with _within_limits(model):
            belief = self._learnt(model.every_rule, evidence)
            return [certify(model, belief, masks, _twins(model, question)) for question in questions]

    def drafts(self, keys: Array, rules: Sequence[Rule], demand: Demand) -> list[Iterator[Draft]]:
        model, outputs_to_read = self.model, iter(range(_OUTPUTS_TO_READ))

        def certified(masks: Masks, chosen: Selection, evidence: Evidence, questions: Sequence[Unit]) -> list[Proof]:
            """The draft conditioned on these values, so the grids must give back exactly them."""
            l1, l2, l3 = chosen.questions
            shown = [demo.twins for demo in chosen.train] + [demo.twins[1:] for demo in chosen.interventional]
            shown += [l1.twins, l2.twins[1:], l3.twins]
            for unit, twins in zip((*evidence.demos, *questions), shown, strict=True):
                for seen, twin in zip(unit, twins, strict=True):
                    reading = Reading(model, seen.input)
                    self._check_reading("`read` gives", model.shown, reading.shown, twin.shown)
                    if not model.few_outputs or next(outputs_to_read, None) is not None:
                        effect = reading.glimpse(seen.output).effect
                        self._check_reading("an output reads as", model.effects, effect, twin.effect)
            with _within_limits(model):
                return [certify(model, chosen.belief, masks, twins) for twins in shown[-3:]]

        def of_task(drafter: Drafter) -> Iterator[Draft]:
            self._drawn_masks(drafter.rule)
            with _within_limits(model):
                for chosen in drafter.selections():
                    l1, l2, l3 = map(_drafted, chosen.questions)
                    train, fresh = (list(map(_drafted, demos)) for demos in (chosen.train, chosen.interventional))
                    yield Draft(train, fresh, (l1, l2, l3), drafter.null, partial(certified, drafter.masks, chosen))

        return [
            of_task(Drafter(model, rule, demand, units, Pick(key), self.single_rule))
            for rule, units, key in zip(rules, spares(model, keys, rules), subkeys(keys, "offer").tolist(), strict=True)
        ]

    def _check_reading(self, how: str, nodes: Values, read: Values | None, drawn: Values | None) -> None:
        for k, got, true in zip(nodes, read or (), drawn or (), strict=True) if read != drawn else ():
            if got != true:
                node = self.model.nodes[k]
                self.model.refuse(
                    f"{how} {node.name}={node.members[got].tolist()!r}, "
                    f"but the grid was drawn from {node.name}={node.members[true].tolist()!r}"
                )

    def offered(self) -> Iterable[Intervention]:
        return (option.intervention for option in offered(self.model))

    def not_ruled_out(self, evidence: Evidence) -> TableBelief:
        with _within_limits(self.model):
            return TableBelief(self.model, self._learnt(self.model.every_rule, evidence))

    def best_experiment(self, evidence: Evidence, reach: Reach) -> Proposal | None:
        rules, units = self.not_ruled_out(evidence).rules, [_twins(self.model, unit) for unit in evidence.demos]
        with _within_limits(self.model):
            return self._best_experiment(rules, tuple(units), reach)

    def mediators(self, rule: Rule) -> list[str]:
        drawn = upstream_of_input(self.model)
        return [name for name in self.model.index if name not in drawn and self.is_mediator(name, rule)]

    def possible_causes(self) -> dict[str, list[str]]:
        return askable(self.model)

    def traits(self, rule: Rule) -> Iterable[Hashable]:
        return enumerate(self.model.rule_masks(rule))

    def guesses(self, rule: Rule, evidence: Evidence, question: Unit, seen: Counter[Hashable]) -> Chances:
        model, twins = self.model, _twins(self.model, asked(question))
        with _within_limits(model):
            if len(question) > 1:
                possible = answers_of(asked_cases(model, self.knowing(rule).rules, twins, null=False)[0])
            else:
                weighed = self._weighed(self.look_alikes(rule).rules, seen)
                possible, _ = reduced(trellis(model, weighed, twins, "answer"))
        return _drawn(model, question, _likeliest(model, possible, _RANKED), _RANKED)

    def _weighed(self, rules: Rules, seen: Counter[Hashable]) -> Rules:
        """Each candidate counts once, and once more for each time that it was seen."""

        def parts(factor: int, mask: int) -> list[tuple[int, int]]:
            bits = [1 << bit for bit in range(mask.bit_length()) if mask >> bit & 1]
            return [(mask, 1), *((bit, seen[factor, bit]) for bit in bits if seen[factor, bit])]

        return tuple(
            tuple(
                tuple(
                    (tuple(mask for mask, _ in split), weight * prod(times for _, times in split), target)
                    for masks, weight, target in edges
                    for split in product(*map(parts, block, masks))
                )
                for edges in layer
            )
            for block, layer in zip(self.model.schedule.blocks, rules, strict=True)
        )

    def features(self, question: Unit, answer: FrozenGrid) -> Iterable[Hashable]:
        """The answer to this very question, each of its values, and which of them match which shown values."""
        seen = Reading(self.model, question[-1].input).glimpse(list(map(list, answer)), question[-1].do)
        values = list(enumerate(seen.effect or ()))
        return [seen, *values, *((k, j, value == shown) for k, value in values for j, shown in enumerate(seen.shown))]


def _drafted(chosen: Chosen) -> Drafted:
    return Drafted(chosen.spare.key, [(option.kind, option.intervention) for option in chosen.options])
