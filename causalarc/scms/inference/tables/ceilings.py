"""What can be known of an answer, with and without the evidence of its rung."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import combinations, product
from math import isclose, prod

from causalarc.scms.inference.tables.actions import offered
from causalarc.scms.inference.tables.beliefs import (
    Boxes,
    SeenUnit,
    Twins,
    alive,
    belief_in,
    condition,
    hypotheses,
    predict,
    simulate,
    view_of,
)
from causalarc.scms.inference.tables.skeleton import Masks, Skeleton, Values

_MOST_COMPARISONS = 2_000_000
_DIGITS = 6


def learn(skeleton: Skeleton, units: Iterable[Twins]) -> Boxes:
    """The belief, over every rule and rival, after seeing these units. It is empty if none fits."""
    belief = belief_in(skeleton.every_rule)
    for unit in units:
        belief = condition(skeleton, belief, unit)
    return belief


def _left_alone(skeleton: Skeleton, rule: Masks) -> Iterator[tuple[Values, float]]:
    """Every unit's values and chance."""
    for draws in product(*(skeleton.nodes[k].prior or () for k in skeleton.noise)):
        yield simulate(skeleton, rule, tuple(value for value, _ in draws)), prod(chance for _, chance in draws)


def _distribution(skeleton: Skeleton, units: Iterable[tuple[Values, float]]) -> dict[SeenUnit, float]:
    pairs: Counter[SeenUnit] = Counter()
    for values, chance in units:
        pairs[view_of(skeleton, values)] += chance  # type: ignore[assignment]
    return dict(pairs)


@lru_cache(maxsize=1024)
def look_alikes(skeleton: Skeleton, rule: Masks) -> Boxes:
    """What unlimited L1 data leaves: the rules whose pairs are distributed exactly as this rule's are."""
    units = list(_left_alone(skeleton, rule))
    pairs = _distribution(skeleton, units)

    # A rule that gives every unit the same values is surely one of them...
    surely = list(skeleton.drawn_rules)
    for values, _ in units:
        for node, value in zip(skeleton.nodes, values, strict=True):
            if node.factor:
                surely[node.factor] &= skeleton.outcomes(node, node.parents_in(values))[value]
    # ...and one that cannot give some pair is surely not. Mostly the two bounds meet.
    possibly = skeleton.drawn_rules
    for pair in sorted(pairs, key=hash):  # in a mixed order, so that few are needed
        if list(possibly) == surely:
            break
        remaining = condition(skeleton, belief_in(possibly), (pair,))
        if not remaining:
            skeleton.refuse("its rule is a rival, which is never drawn, so no ceiling can be stated")
        possibly = alive(remaining)
    if list(possibly) == surely:
        return belief_in(possibly)

    if prod(map(int.bit_count, possibly)) * len(units) > _MOST_COMPARISONS:
        skeleton.refuse("too many of its rules must be compared to tell which look alike when left alone")
    others = product(*([1 << bit for bit in range(mask.bit_length()) if mask >> bit & 1] for mask in possibly))
    return tuple(
        (other, 1.0) for other in others if _same(pairs, _distribution(skeleton, _left_alone(skeleton, other)))
    )


def _same(first: dict[SeenUnit, float], second: dict[SeenUnit, float]) -> bool:
    return first.keys() == second.keys() and all(isclose(chance, second[view]) for view, chance in first.items())


def without_outputs(unit: Twins) -> Twins:
    return tuple(view._replace(effect=None) for view in unit)


def from_below(skeleton: Skeleton, belief: Boxes, rule: Masks, question: Twins) -> dict[Values, float]:
    """The answers as the rung below sees them. At L2 it has unlimited L1 data; at L3, all but the factual output."""
    known = look_alikes(skeleton, rule) if len(question) == 1 else belief
    return predict(skeleton, known, (without_outputs(question), 1))


@lru_cache(maxsize=4096)
def each_rule_determines(skeleton: Skeleton, belief: Boxes, question: Twins) -> bool:
    """Whether no believed rule leaves the answer to hidden values. If some did, asking would rule them out."""
    by_noise: dict[Values, set[tuple[Masks, Values]]] = {}
    for _, masks, noise, effect in hypotheses(skeleton, belief, without_outputs(question)):
        by_noise.setdefault(noise, set()).add((masks, effect))
    return not any(
        effect != other_effect and all(map(int.__and__, masks, other_masks))
        for first, second in combinations(set(map(frozenset, by_noise.values())), 2)
        for (masks, effect), (other_masks, other_effect) in product(first, second)
    )


@lru_cache(maxsize=4096)
def blind(skeleton: Skeleton, belief: Boxes, question: Twins) -> dict[Values, float]:
    """The answers for one who sees every grid, but is not told the question's intervention."""
    *before, last = question
    seen = dict(zip(skeleton.shown, last.shown, strict=True))
    fitting = [
        option
        for option in offered(skeleton)
        if all(not remap.hard or seen.get(remap.node, remap.new[0]) == remap.new[0] for remap in option.action)
    ]
    answers = predict(skeleton, belief, *(((*before, last._replace(action=o.action)), o.chance) for o in fitting))
    # An intervention that changes neither grid is never asked about, so the pair as left alone is no answer.
    left_alone = predict(skeleton, belief, ((*before, last._replace(action=())), 1))
    rest = {effect: chance for effect, chance in answers.items() if [effect] != list(left_alone)} or answers
    return {effect: chance / sum(rest.values()) for effect, chance in rest.items()}


def best_chance(answers: dict[Values, float]) -> float:
    return round(max(answers.values(), default=0.0), _DIGITS)


def certify(skeleton: Skeleton, belief: Boxes, rule: Masks, question: Twins) -> dict[str, bool | float]:
    """The certificate of a question whose last view holds the answer, given the belief that the demos leave."""
    *before, last = question
    asked = (*before, last._replace(effect=None))
    certificate: dict[str, bool | float] = {"determined": list(predict(skeleton, belief, (asked, 1))) == [last.effect]}
    if last.action:
        certificate["ceiling"] = best_chance(from_below(skeleton, belief, rule, asked))
    if last.action and not before:
        certificate["blind"] = best_chance(blind(skeleton, belief, asked))
    return certificate
