"""The interface of inference, answered from a world's tables."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import starmap
from math import prod
from typing import Any

from causalarc.errors import WorldError
from causalarc.grids.checks import Array
from causalarc.scms.inference.interface import (
    Belief,
    Chances,
    Demand,
    Draft,
    Drafted,
    Evidence,
    FrozenGrid,
    Inference,
    Proof,
    Rule,
    Unit,
    asked,
    frozen,
)
from causalarc.scms.inference.tables.beliefs import Boxes, Twins, belief_in, condition, hypotheses, predict
from causalarc.scms.inference.tables.ceilings import blind, certify, learn, look_alikes, without_outputs
from causalarc.scms.inference.tables.drafts import Chosen, Drafter, NoDraftError, spares
from causalarc.scms.inference.tables.idle_edges import idle_edges
from causalarc.scms.inference.tables.reading import Reading
from causalarc.scms.inference.tables.skeleton import Masks, Skeleton, Values
from causalarc.scms.keyed import Pick, subkeys
from causalarc.scms.model import SCM

_MOST_DRAFTS = 60
_OUTPUTS_TO_READ = 20


def _twins(skeleton: Skeleton, unit: Unit) -> Twins:
    return tuple(Reading(skeleton, seen.input).view(seen.output, seen.do) for seen in unit)


def _drawn(skeleton: Skeleton, question: Unit, chances: dict[Values, float], most: int | None = None) -> Chances:
    reading = Reading(skeleton, question[-1].input)
    # Rounded, so that the order among equal chances does not hang on floating-point noise.
    ranked = sorted(chances, key=lambda effect: (-round(chances[effect], 9), effect))[:most]
    return {frozen(reading.draw(effect)): chances[effect] for effect in ranked}


class TableBelief(Belief):
    def __init__(self, skeleton: Skeleton, boxes: Boxes) -> None:
        self.skeleton, self.boxes = skeleton, boxes

    def condition(self, unit: Unit) -> "TableBelief":
        return TableBelief(self.skeleton, condition(self.skeleton, self.boxes, _twins(self.skeleton, unit)))

    def predict(self, question: Unit, most: int | None = None) -> Chances:
        chances = predict(self.skeleton, self.boxes, (_twins(self.skeleton, asked(question)), 1))
        return _drawn(self.skeleton, question, chances, most)


class TableInference(Inference):
    def __init__(self, world: SCM, read: Callable[[Array], dict[str, Any]]) -> None:
        super().__init__(world)
        self.skeleton = Skeleton(world, read)

    def prior(self, ground_rules: str = "") -> TableBelief:
        return TableBelief(self.skeleton, belief_in(self.skeleton.drawn_rules))

    def knowing(self, rule: Rule) -> TableBelief:
        return TableBelief(self.skeleton, belief_in(self.skeleton.rule_masks(rule)))

    def look_alikes(self, rule: Rule) -> TableBelief:
        return TableBelief(self.skeleton, look_alikes(self.skeleton, self.skeleton.rule_masks(rule)))

    def idle_edges(self, rule: Rule) -> set[tuple[str, str]]:
        return idle_edges(self.skeleton, rule)

    def blind(self, evidence: Evidence, question: Unit, most: int | None = None) -> Chances:
        belief = self.learn(evidence)
        assert isinstance(belief, TableBelief)
        chances = blind(self.skeleton, belief.boxes, _twins(self.skeleton, asked(question)))
        return _drawn(self.skeleton, question, chances, most)

    def certify(self, rule: Rule, evidence: Evidence, questions: Sequence[Unit]) -> list[Proof]:
        skeleton = self.skeleton
        masks = skeleton.rule_masks(rule)
        if not all(map(int.__and__, masks, skeleton.drawn_rules)):
            raise WorldError("world.rule: the world never draws this rule, so no ceiling holds for it")
        belief = learn(skeleton, (_twins(skeleton, unit) for unit in evidence.demos))
        return [certify(skeleton, belief, masks, _twins(skeleton, question)) for question in questions]

    def drafts(self, keys: Array, rules: Sequence[Rule], demand: Demand) -> list[Iterator[Draft]]:
        # Reading an output draws every possible one, so a sample must do here; `validate` reads them all.
        outputs_to_read = iter(range(_OUTPUTS_TO_READ))

        def certified(
            drafter: Drafter, shown: Sequence[Twins], evidence: Evidence, questions: Sequence[Unit]
        ) -> list[Proof]:
            """The draft conditioned on these values, so the grids must give back exactly them."""
            for unit, views in zip((*evidence.demos, *questions), shown, strict=True):
                for seen, view in zip(unit, views, strict=True):
                    reading = Reading(self.skeleton, seen.input)
                    if reading.shown != view.shown or (
                        next(outputs_to_read, None) is not None and reading.view(seen.output).effect != view.effect
                    ):
                        self.skeleton.refuse("`read` does not give back the variables that the input was drawn from")
            return [certify(self.skeleton, drafter.belief, drafter.rule, views) for views in shown[-3:]]

        def of_task(rule: Masks, units: Iterator[Any], pick: Pick) -> Iterator[Draft]:
            """Only units are drawn again, never the rule."""
            null, failures = pick.fraction() < demand.null_effects, 0
            while True:
                drafter = Drafter(self.skeleton, rule, demand, units, pick)
                try:
                    train, fresh = drafter.demos()
                    l1, l2, l3 = drafter.questions(null)
                except NoDraftError as error:
                    if (failures := failures + 1) < _MOST_DRAFTS:
                        continue
                    raise WorldError(
                        f"{self.world.name}: no certified task after {_MOST_DRAFTS} tries: it found no {error}"
                    ) from None
                shown = [*(c.views for c in train), *(c.views[1:] for c in fresh), l1.views, l2.views[1:], l3.views]
                yield Draft(
                    list(map(_drafted, train)),
                    list(map(_drafted, fresh)),
                    (_drafted(l1), _drafted(l2), _drafted(l3)),
                    null,
                    partial(certified, drafter, shown),
                )

        picks = map(Pick, subkeys(keys, "offer").tolist())
        return list(map(of_task, map(self.skeleton.rule_masks, rules), spares(self.skeleton, keys, rules), picks))

    def traits(self, rule: Rule) -> Iterable[Hashable]:
        return enumerate(self.skeleton.rule_masks(rule))

    def guesses(self, rule: Rule, evidence: Evidence, question: Unit, seen: Counter[Hashable]) -> Chances:
        @cache
        def frequency(factor: int, candidates: int) -> int:
            return sum(1 + seen[factor, 1 << bit] for bit in range(candidates.bit_length()) if candidates >> bit & 1)

        known = self.look_alikes(rule) if len(question) == 1 else self.knowing(rule)
        weights: dict[Values, float] = defaultdict(float)
        unit = without_outputs(_twins(self.skeleton, asked(question)))
        for weight, masks, _, effect in hypotheses(self.skeleton, known.boxes, unit):
            weights[effect] += weight * prod(starmap(frequency, enumerate(masks)))
        total = sum(weights.values())
        return _drawn(self.skeleton, question, {effect: weight / total for effect, weight in weights.items()})

    def features(self, question: Unit, answer: FrozenGrid) -> Iterable[Hashable]:
        """The answer to this very question, each of its values, and which of them match which shown values."""
        view = Reading(self.skeleton, question[-1].input).view(list(map(list, answer)), question[-1].do)
        values = list(enumerate(view.effect or ()))
        return [view, *values, *((k, j, value == shown) for k, value in values for j, shown in enumerate(view.shown))]


def _drafted(chosen: Chosen) -> Drafted:
    return Drafted(chosen.candidate.key, [(option.kind, option.intervention) for option in chosen.options])
