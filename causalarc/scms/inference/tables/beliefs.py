"""Conditions a set of rules on what is seen of a unit, and predicts what is not.

A belief is a weighted sum of boxes, each a set of candidates for every factor. Once all of a unit's values are
fixed, the factors are independent, so only hidden values make a box split.
"""

from collections import defaultdict
from functools import lru_cache
from math import prod
from typing import NamedTuple, TypeAlias

from causalarc.errors import WorldError
from causalarc.scms.inference.tables.actions import Action, Remap
from causalarc.scms.inference.tables.skeleton import Masks, Node, Skeleton, Values

MOST_STATES = 200_000

Boxes: TypeAlias = tuple[tuple[Masks, float], ...]


class SeenUnit(NamedTuple):
    """What is seen of a unit under one intervention. `effect` is None where the output is not shown."""

    action: Action
    shown: Values
    effect: Values | None


# One unit under several interventions: the same noise, and so a twin network.
Twins: TypeAlias = tuple[SeenUnit, ...]

# The weight, the rules, the noise so far, the effects of the earlier views, and this view's values so far.
_State: TypeAlias = tuple[float, Masks, Values, tuple[Values, ...], Values]


def belief_in(masks: Masks) -> Boxes:
    return ((masks, 1.0),)


def simulate(skeleton: Skeleton, rule: Masks, noise: Values, action: Action = ()) -> Values:
    """Every node's value, under one rule and one unit's noise."""
    remaps = {remap.node: remap for remap in action}
    values: list[int] = []
    draws = iter(noise)
    for k, node in enumerate(skeleton.nodes):
        if node.prior:
            value = next(draws)
        else:
            mask, given = rule[node.factor], node.parents_in(values)
            for value, candidates in (node.table.get(given) or skeleton.outcomes(node, given)).items():  # noqa: B007
                if candidates & mask:
                    break
        values.append(_remapped(skeleton, remaps[k], value) if k in remaps else value)
    return tuple(values)


def view_of(skeleton: Skeleton, values: Values, action: Action = ()) -> SeenUnit:
    return SeenUnit(action, tuple([values[k] for k in skeleton.shown]), tuple([values[k] for k in skeleton.effects]))


@lru_cache(maxsize=8192)
def true_view(skeleton: Skeleton, rule: Masks, noise: Values, action: Action) -> SeenUnit:
    return view_of(skeleton, simulate(skeleton, rule, noise, action), action)


def _remapped(skeleton: Skeleton, remap: Remap, value: int) -> int:
    new = remap.new[value]
    if new is None:
        raise WorldError(f"{skeleton.world.name}: a change takes {skeleton.nodes[remap.node].name} out of its domain")
    return new


def _explain(skeleton: Skeleton, belief: Boxes, unit: Twins) -> list[_State]:
    """Every way in which the believed rules can give what is seen."""
    states: list[_State] = [(weight, masks, (), (), ()) for masks, weight in belief]
    for view in unit:
        seen = dict(zip(skeleton.shown, view.shown, strict=True))
        seen.update(zip(skeleton.effects, view.effect or (), strict=False))
        remaps = {remap.node: remap for remap in view.action}
        for k, node in enumerate(skeleton.nodes):
            if node.prior:
                states = _draw(skeleton, states, node, skeleton.noise.index(k), remaps.get(k), seen.get(k))
            else:
                states = _compute(skeleton, states, node, remaps.get(k), seen.get(k))
            if len(states) > MOST_STATES:
                skeleton.refuse("its pairs leave too many hidden values open at once")
        states = [(w, m, n, (*done, tuple([v[k] for k in skeleton.effects])), ()) for w, m, n, done, v in states]
    return states


def _draw(
    skeleton: Skeleton, states: list[_State], node: Node, slot: int, remap: Remap | None, seen: int | None
) -> list[_State]:
    following: list[_State] = []
    for weight, masks, noise, done, values in states:
        for value, chance in ((noise[slot], 1.0),) if done else node.prior or ():
            new = _remapped(skeleton, remap, value) if remap else value
            if seen is None or new == seen:
                following.append((weight * chance, masks, noise if done else (*noise, value), done, (*values, new)))
    return following


def _compute(
    skeleton: Skeleton, states: list[_State], node: Node, remap: Remap | None, seen: int | None
) -> list[_State]:
    if remap and remap.hard:
        forced = _remapped(skeleton, remap, 0)
        return [(w, m, n, done, (*values, forced)) for w, m, n, done, values in states if seen in (None, forced)]
    following: list[_State] = []
    factor, parents_in, table = node.factor, node.parents_in, node.table
    for weight, masks, noise, done, values in states:
        believed, given = masks[factor], parents_in(values)
        for value, candidates in (table.get(given) or skeleton.outcomes(node, given)).items():
            if kept := believed & candidates:
                new = _remapped(skeleton, remap, value) if remap else value
                if seen is None or new == seen:
                    narrowed = masks if kept == believed else (*masks[:factor], kept, *masks[factor + 1 :])
                    following.append((weight, narrowed, noise, done, (*values, new)))
    return following


@lru_cache(maxsize=8192)
def condition(skeleton: Skeleton, belief: Boxes, unit: Twins) -> Boxes:
    """The belief after seeing a unit. It is empty if no rule fits."""
    boxes: dict[Masks, float] = defaultdict(float)
    for weight, masks, *_ in _explain(skeleton, belief, unit):
        boxes[masks] += weight
    total = sum(boxes.values())
    return tuple((masks, weight / total) for masks, weight in boxes.items())


@lru_cache(maxsize=8192)
def likelihoods(skeleton: Skeleton, belief: Boxes, unit: Twins) -> dict[tuple[Values, ...], float]:
    """The weight of each combination of the views' effects, together with what is seen. Not to be changed."""
    found: dict[tuple[Values, ...], float] = defaultdict(float)
    for weight, masks, _, effects, _ in _explain(skeleton, belief, unit):
        found[effects] += weight * prod(map(int.bit_count, masks))
    return dict(found)


def hypotheses(skeleton: Skeleton, belief: Boxes, unit: Twins) -> list[tuple[float, Masks, Values, Values]]:
    """Each way to give what is seen: its weight for one rule, its rules, its noise, and the last view's effect."""
    return [(weight, masks, noise, done[-1]) for weight, masks, noise, done, _ in _explain(skeleton, belief, unit)]


def predict(skeleton: Skeleton, belief: Boxes, *units: tuple[Twins, float]) -> dict[Values, float]:
    """The chance of each effect of the last view, where the unit is one of several with these prior weights."""
    found: dict[Values, float] = defaultdict(float)
    for unit, prior in units:
        for effects, weight in likelihoods(skeleton, belief, unit).items():
            found[effects[-1]] += prior * weight
    total = sum(found.values())
    return {effect: weight / total for effect, weight in found.items()}


def alive(belief: Boxes) -> Masks:
    """For each factor, the candidates that some box still holds."""
    union = belief[0][0]
    for masks, _ in belief[1:]:
        union = tuple(map(int.__or__, union, masks))
    return union


def restricted(belief: Boxes, allowed: Masks) -> Boxes:
    boxes = ((tuple(map(int.__and__, masks, allowed)), weight) for masks, weight in belief)
    return tuple((masks, weight) for masks, weight in boxes if all(masks))
