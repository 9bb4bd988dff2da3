"""What can be known of an answer, with and without the evidence of its rung."""

from cmath import exp, isclose, pi
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain, product
from typing import Any

from causalarc.scms.inference.interface import Proof
from causalarc.scms.inference.tables.actions import offers_that_fit
from causalarc.scms.inference.tables.automata import (
    MOST_STATES,
    Automaton,
    Edge,
    TooWideError,
    count,
    greatest,
    likeliest,
    mixed,
    reduced,
    weight_of,
)
from causalarc.scms.inference.tables.beliefs import (
    Glimpse,
    Rules,
    Twins,
    advance,
    alive,
    answers,
    both_answers,
    condition,
    merged,
    rules_in,
    simulate,
    sweeps,
    trellis,
)
from causalarc.scms.inference.tables.compiled import CompiledModel, Masks, Values, picker
from causalarc.scms.keyed import Pick

_DIGITS = 6
_PAIRS = 5
_SAME = 1e-11  # far above the rounding of a fingerprint


def stated(chance: float) -> float:
    """As a certificate gives it. A small chance keeps three digits, and never reads as 0."""
    return round(chance, _DIGITS) if chance > 1e-4 else float(f"{chance:.3g}")


def without_outputs(unit: Twins) -> Twins:
    return tuple([Glimpse(action, shown, None) for action, shown, _ in unit])


def effect_of(labels: Iterable[Values]) -> Values:
    return tuple(chain.from_iterable(labels))


def settles(model: CompiledModel, rules: Rules, question: Twins) -> bool:
    """Whether the believed rules and hidden values all give the answer that the last twin holds."""
    possible, _ = answers(model, rules, (*question[:-1], question[-1]._replace(effect=None)))
    return count(possible) == 1 and effect_of(layer[0][0][0] for layer in possible) == question[-1].effect


@cache
def _random_weights(model: CompiledModel) -> list[list[complex]]:
    pick = Pick(0)
    return [[1 + exp(2j * pi * pick.fraction()) / 2 for _ in node.members] for node in model.nodes]


@lru_cache(maxsize=1024)
def look_alikes(model: CompiledModel, rule: Masks, rivals: bool = False) -> Rules:
    """What unlimited L1 data leaves: the rules whose pairs are distributed exactly as this rule's are.

    Distributions are compared by a fingerprint: the expected product of a random complex weight for each value that
    the grids show. Different ones are different polynomials in the weights, and agree at a random point with a chance
    near the square of `_SAME`. Rules are extended a block at a time, and dropped once what is shown so far differs.
    """
    layers: list[list[list[Edge]]] = []
    # For each class of rules so far, its fingerprint, split by the values that are still needed.
    classes: list[dict[Values, complex]] = [{(): 1}]
    true_class, possible = 0, _not_ruled_out(model, rule, model.every_rule if rivals else model.drawn_rules)
    for number, block in enumerate(model.fine.blocks):
        drawn, own = (tuple([masks[factor] for factor in block]) for masks in (possible, rule))
        ways = [_fingerprints(model, number, drawn, prints) for prints in classes]
        true_prints = _summed(ways[true_class], own)
        wanted = sum(true_prints.values())
        numbers: dict[Any, int] = {}
        classes, layer = [], []
        for position, by_masks in enumerate(ways):
            totals = [(masks, sum(prints.values())) for masks, prints in by_masks.items()]
            edges: dict[int, list[Masks]] = defaultdict(list)
            for masks, total in _parts(drawn, totals):
                if isclose(total, wanted, rel_tol=_SAME):
                    prints = {values: part / wanted for values, part in _summed(by_masks, masks).items()}
                    key = frozenset((v, round(z.real, 12), round(z.imag, 12)) for v, z in prints.items())
                    if (target := numbers.setdefault(key, len(classes))) == len(classes):
                        classes.append(prints)
                    edges[target].append(masks)
                    if position == true_class and all(map(int.__and__, masks, own)):
                        next_true_class = target
            if len(block) == 1:
                edges = {target: [(sum(mask for (mask,) in sets),)] for target, sets in edges.items()}
            layer.append([(masks, 1.0, target) for target, sets in edges.items() for masks in sets])
            if sum(map(len, classes)) > MOST_STATES:
                raise TooWideError
        layers.append(layer)
        true_class = next_true_class
    layers[-1] = [[(masks, weight, 0) for masks, weight, _ in edges] for edges in layers[-1]]
    alike, _ = reduced(layers)
    if model.schedule is model.fine:
        return alike
    order, [block] = list(chain.from_iterable(model.fine.blocks)), model.schedule.blocks
    in_block = picker([order.index(factor) for factor in block])
    paths = likeliest(alike, MOST_STATES)
    if len(paths) == MOST_STATES:
        raise TooWideError
    return reduced([[[(in_block(effect_of(labels)), 1.0, 0) for _, labels in paths]]])[0]


def _not_ruled_out(model: CompiledModel, rule: Masks, possible: Masks) -> Masks:
    """A few of the rule's pairs rule out most other candidates, far more cheaply than fingerprints do."""
    pick = Pick(0)
    for _ in range(_PAIRS):
        noise = tuple([pick.one(model.nodes[k].prior or ())[0] for k in model.noise])
        possible = alive(model, condition(model, rules_in(model, possible), (simulate(model, rule, noise),)))
    return possible


def _fingerprints(
    model: CompiledModel, block: int, drawn: Masks, prints: dict[Values, complex]
) -> dict[Masks, dict[Values, complex]]:
    """Carry a fingerprint through a block. Each set of rules gets what it adds."""
    weights = _random_weights(model)
    states: list[Any] = [(None, part, drawn, values) for values, part in prints.items()]
    for stage, sweep in zip(model.fine.stages, sweeps(model.fine, 1), strict=True):
        if stage.block == block:
            states = advance(model, states, sweep.steps, [({}, {})])
            for k, place in sweep.observed:
                states = [(None, w * weights[k][values[place]], masks, values) for _, w, masks, values in states]
            states = merged(states, sweep.keep)
    by_masks: dict[Masks, dict[Values, complex]] = defaultdict(dict)
    for _, part, masks, values in states:
        by_masks[masks][values] = part
    return by_masks


def _summed(by_masks: dict[Masks, dict[Values, complex]], rules: Masks) -> dict[Values, complex]:
    prints: dict[Values, complex] = defaultdict(complex)
    for masks, parts in by_masks.items():
        if all(map(int.__and__, masks, rules)):
            for values, part in parts.items():
                prints[values] += part
    return prints


def _parts(whole: Masks, totals: Sequence[tuple[Masks, complex]]) -> Iterator[tuple[Masks, complex]]:
    """Split a set of rules until each of the given sets holds all of a part or none; with each part's total."""
    if not whole:
        yield (), sum(total for _, total in totals)
        return
    parts = [whole[0]]
    for mask in {masks[0] for masks, _ in totals}:
        parts = [piece for part in parts for piece in (part & mask, part & ~mask) if piece]
    for part in parts:
        if len(whole) == 1:
            yield (part,), sum([total for masks, total in totals if masks[0] & part])
        else:
            inside = [(masks[1:], total) for masks, total in totals if masks[0] & part]
            yield from (((part, *rest), total) for rest, total in _parts(whole[1:], inside))


@lru_cache(maxsize=4096)
def l2_ceiling(model: CompiledModel, rule: Masks, question: Twins) -> float:
    return stated(greatest(answers(model, look_alikes(model, rule), without_outputs(question))[0]))


@lru_cache(maxsize=4096)
def each_rule_determines(model: CompiledModel, rules: Rules, question: Twins) -> bool:
    """Whether no believed rule leaves the answer to hidden values. If some did, asking would rule them out."""
    pairs = {(0, 0, False)}  # two paths that some one rule allows, and whether their answers have differed
    for layer in trellis(model, rules, question, "rule and answer"):
        pairs = {
            (min(target, other_target), max(target, other_target), differed or effect != other_effect)
            for state, other, differed in pairs
            for ((masks, effect), _, target), ((other_masks, other_effect), _, other_target) in product(
                layer[state], layer[other]
            )
            if all(map(int.__and__, masks, other_masks))
        }
        if len(pairs) > MOST_STATES:
            raise TooWideError
    return not any(differed for *_, differed in pairs)


@lru_cache(maxsize=4096)
def askable(cases: Automaton, rivals: Automaton, null: bool) -> tuple[Automaton, bool]:
    """Those pairs of a factual output and an answer that can be asked at L3, and whether that is all of them.

    The answer must differ from the factual output, or with `null` equal it; and no pair of `rivals` may have the
    same factual output and another answer.
    """
    # Its own state, whether the two outputs have differed, and each rival's state with whether its answer has.
    frontier: dict[tuple[int, bool, frozenset[tuple[int, bool]]], int] = {(0, False, frozenset([(0, False)])): 0}
    layers: list[list[list[Edge]]] = []
    for own, theirs in zip(cases, rivals, strict=True):
        states, frontier = frontier, {}
        layers.append([])
        for state, changed, others in states:
            by_factual = defaultdict(list)
            for other, differed in others:
                for (factual, answer), _, target in theirs[other]:
                    by_factual[factual].append((target, differed, answer))
            edges: list[Edge] = []
            for label, weight, target in own[state]:
                factual, answer = label
                left = frozenset([(other, differed or its != answer) for other, differed, its in by_factual[factual]])
                key = target, changed or factual != answer, left
                edges.append((label, weight, frontier.setdefault(key, len(frontier))))
            layers[-1].append(edges)
        if len(frontier) > MOST_STATES:
            raise TooWideError
    good = [changed != null and (0, True) not in others for _, changed, others in frontier]
    if all(good):
        return cases, True
    layers[-1] = [[(label, weight, 0) for label, weight, target in edges if good[target]] for edges in layers[-1]]
    return reduced(layers)[0], False


def asked_cases(
    model: CompiledModel, rules: Rules, question: Twins, null: bool, settled: bool = True
) -> tuple[Automaton, bool]:
    """The cases that share this L3 question's inputs and would be kept. Being asked tells that it is one of them.

    Without `settled`, a case counts even if these rules leave its answer open, as they may after only some demos.
    """
    cases = both_answers(model, rules, without_outputs(question))
    rivals: Automaton = cases if settled else (((),),) * len(cases)
    return askable(cases, rivals, null) if cases else ((), False)


@lru_cache(maxsize=4096)
def answers_of(cases: Automaton) -> Automaton:
    return reduced([[[(label[1], w, target) for label, w, target in edges] for edges in layer] for layer in cases])[0]


def l3_ceiling(model: CompiledModel, rules: Rules, question: Twins) -> float:
    cases, _ = asked_cases(model, rules, question, null=question[0].effect == question[1].effect)
    return stated(greatest(answers_of(cases)))


@lru_cache(maxsize=4096)
def blind(model: CompiledModel, rules: Rules, question: Twins, most: int) -> list[tuple[float, Values]]:
    """The likeliest answers for one who sees every grid, but is not told the question's intervention."""
    *before, last = question
    parts = []
    for option in offers_that_fit(model, last.shown):
        possible, weight = answers(model, rules, (*before, Glimpse(option.action, last.shown, None)))
        parts.append((possible, weight * option.chance))
    possible = mixed(parts)
    found = [(chance, effect_of(labels)) for chance, labels in likeliest(possible, most + 1)]
    # An intervention that changes neither grid is never asked about, so the pair as left alone is no answer.
    left_alone, _ = answers(model, rules, (*before, last._replace(action=())))
    if count(left_alone) != 1 or len(found) == 1:
        return found[:most]
    [(_, unchanged)] = likeliest(left_alone, 1)
    rest = 1 - weight_of(possible, unchanged)
    return [(chance / rest, effect) for chance, effect in found if effect != effect_of(unchanged)][:most]


def certify(model: CompiledModel, rules: Rules, rule: Masks, question: Twins) -> Proof:
    """The certificate of a question whose last twin holds the answer, given the belief that the demos leave."""
    *before, last = question
    proof: Proof = {"determined": settles(model, rules, question)}
    if before:
        truth = rules_in(model, rule)
        proof["ceiling"] = l3_ceiling(model, truth, question)
        # It is that of a guesser who is told the rule, which may be more than the demos tell.
        if proof["determined"] and rules != truth and l3_ceiling(model, rules, question) != proof["ceiling"]:
            proof["upper_bound"] = True
    elif last.action:
        proof["ceiling"] = l2_ceiling(model, rule, question)
        proof["blind"] = stated(sum(chance for chance, _ in blind(model, rules, without_outputs(question), 1)))
    return proof
