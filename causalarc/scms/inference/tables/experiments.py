"""Finds the experiment whose output is expected to tell most about the rule.

That is the doubt about the output, less what would remain of it if the rule were known. Both are exact for one input.
The inputs, and the rules that might be known, are sampled from the belief. While very many rules are left that is
slow, and almost any experiment tells much, so it is enough to see how far sampled rules disagree.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product
from math import log2, prod
from statistics import fmean
from typing import NamedTuple, TypeVar

from causalarc.errors import WorldError
from causalarc.scms.controls import Controls, Do
from causalarc.scms.inference.interface import NOTHING, Proposal, Reach
from causalarc.scms.inference.tables.actions import Action, action_of
from causalarc.scms.inference.tables.automata import TooWideError
from causalarc.scms.inference.tables.beliefs import Rules, Twins, alive, answers, rules_in, simulate
from causalarc.scms.inference.tables.compiled import CompiledModel, Masks, Values
from causalarc.scms.keyed import Pick

T = TypeVar("T")

_CANDIDATES, _FINALISTS = 24, 4
_FEW_STORIES, _STORIES = 2, 16  # on which each candidate is tried, and each finalist
_ROUNDS = 6  # of candidates that teach nothing, before the search gives up
_MOST_GUESSES = 4000  # at the noise of a unit that was seen
_MANY_BITS, _RIVALS, _ROUGH_STORIES = 8, 24, 3
_NEW_CASE = 0.7  # the part of a disagreement that counts, where the case may hide its noise
_REPLAYED = 2  # units that are considered for a replay


class _Story(NamedTuple):
    """One way things might be."""

    rule: Masks
    noise: Values


class _Candidate(NamedTuple):
    unit: int | None
    do: Do
    action: Action


def unknown_bits(model: CompiledModel, rules: Rules) -> float:
    """Rules for what the input shows are left out, since no question asks for an input."""
    factors = {node.factor for k, node in enumerate(model.nodes) if k not in model.shown}
    return sum(log2(mask.bit_count() or 1) for factor, mask in enumerate(alive(model, rules)) if factor in factors)


def best_experiment(
    model: CompiledModel, controls: Controls, rules: Rules, units: Sequence[Twins], reach: Reach
) -> Proposal | None:
    if not rules or not unknown_bits(model, rules):
        return None
    pick = Pick(len(units))
    drawn = [_rule(model, rules, pick) for _ in range(_STORIES)]
    stories: dict[int | None, list[_Story]] = {None: [_Story(rule, _noise(model, pick)) for rule in drawn]}
    # A unit whose output is in least doubt, given the rule, hides least.
    hidden = [_doubt(model, rules_in(model, drawn[0]), _unrun(unit)) for unit in units] if reach == "L3" else []
    hiding = sorted(range(len(hidden)), key=lambda k: (hidden[k], -k))
    for k in hiding[:_REPLAYED]:
        if noise := _noise_behind(model, drawn[0], units[k], pick):
            stories[k] = [_Story(rule, noise) for rule in drawn]

    def candidates() -> list[_Candidate]:
        settings = [] if reach == "L1" else list(_settings(controls, pick))
        actions = [action_of(model, controls.intervention(do)) for do in settings]
        return [_Candidate(k, do, action) for do, action in zip(settings, actions, strict=True) for k in stories]

    if unknown_bits(model, rules) > _MANY_BITS and reach != "L1":
        rivals = [_with_inputs_of(model, drawn[0], _rule(model, rules, pick)) for _ in range(_RIVALS)]

        def roughly(candidate: _Candidate) -> float:
            told = stories[candidate.unit][: _ROUGH_STORIES if candidate.unit is None else 1]
            spread = fmean(_spread(model, rivals, story.noise, candidate.action) for story in told)
            return round(spread * (_NEW_CASE if candidate.unit is None else 0 if hidden[candidate.unit] else 1), 9)

        scored = [(roughly(each), each) for each in (_Candidate(None, {}, ()), *candidates(), *candidates())]
        bits, best = max(scored, key=lambda found: found[0])
        if bits > NOTHING:
            return Proposal(best.unit, best.do, bits)

    def worth(candidate: _Candidate, count: int) -> float:
        before = () if candidate.unit is None else units[candidate.unit]
        try:
            told = (_told(model, rules, before, candidate.action, story) for story in stories[candidate.unit][:count])
            return round(fmean(told), 9)
        except (WorldError, TooWideError):
            return 0  # the world cannot run it, or inference could not follow it

    for _ in range(_ROUNDS):
        ranked = sorted(candidates(), key=lambda candidate: -worth(candidate, _FEW_STORIES))
        finalists = [_Candidate(None, {}, ()), *ranked[:_FINALISTS]]
        bits, best = max(((worth(each, _STORIES), each) for each in finalists), key=lambda found: found[0])
        if bits > NOTHING:
            return Proposal(best.unit, best.do, bits)
        stories[None] = [_Story(rule, _noise(model, pick)) for rule in drawn]
    return None


def _settings(controls: Controls, pick: Pick) -> Iterator[Do]:
    choices = [[None, *positions] for positions in controls.values()]
    if prod(map(len, choices)) <= _CANDIDATES:
        rows = list(product(*choices))
    else:
        shares = [pick.between(1, 4) / 4 for _ in range(_CANDIDATES)]  # of the controls that are set
        rows = [tuple(pick.one(own[1:]) if pick.fraction() < share else None for own in choices) for share in shares]
    for row in dict.fromkeys(rows):
        if do := {name: number for name, number in zip(controls, row, strict=True) if number is not None}:
            yield do


def _with_inputs_of(model: CompiledModel, source: Masks, rule: Masks) -> Masks:
    """So that rules are compared on one input."""
    of_inputs = {model.nodes[k].factor for k in model.shown}
    return tuple(source[factor] if factor in of_inputs else mask for factor, mask in enumerate(rule))


def _spread(model: CompiledModel, rivals: Sequence[Masks], noise: Values, action: Action) -> float:
    """The entropy of each part of the output among these rules, added up."""
    try:
        effects = [simulate(model, rule, noise, action).effect or () for rule in rivals]
    except WorldError:
        return 0
    shares = [count / len(rivals) for values in zip(*effects, strict=True) for count in Counter(values).values()]
    return -sum(share * log2(share) for share in shares)


def _unrun(unit: Twins) -> Twins:
    return (unit[0]._replace(effect=None),)


def _told(model: CompiledModel, rules: Rules, before: Twins, action: Action, story: _Story) -> float:
    unit = (*before, simulate(model, story.rule, story.noise, action)._replace(effect=None))
    return _doubt(model, rules, unit) - _doubt(model, rules_in(model, story.rule), unit)


@lru_cache(maxsize=16384)
def _doubt(model: CompiledModel, rules: Rules, unit: Twins) -> float:
    """The entropy of the last twin's output, in bits."""
    rest = [0.0]
    for layer in reversed(answers(model, rules, unit)[0]):
        rest = [sum([chance * (rest[target] - log2(chance)) for _, chance, target in edges]) for edges in layer]
    return rest[0]


def _weighted(pick: Pick, options: Sequence[tuple[T, float]]) -> T:
    left = pick.fraction() * sum(weight for _, weight in options)
    for option, weight in options:  # noqa: B007
        if (left := left - weight) < 0:
            break
    return option


def _noise(model: CompiledModel, pick: Pick) -> Values:
    return tuple([_weighted(pick, model.nodes[k].prior or ()) for k in model.noise])


def _noise_behind(model: CompiledModel, rule: Masks, unit: Twins, pick: Pick) -> Values | None:
    """Some noise under which the rule gives all that was seen of the unit."""
    for _ in range(_MOST_GUESSES):
        noise = _noise(model, pick)
        try:
            if all(simulate(model, rule, noise, seen.action) == seen for seen in unit):
                return noise
        except WorldError:
            continue
    return None


def _rule(model: CompiledModel, rules: Rules, pick: Pick) -> Masks:
    """One of the believed rules, by its chance."""
    masses = [[1.0]]
    for layer in reversed(rules):
        masses.append([sum(w * prod(map(int.bit_count, m)) * masses[-1][t] for m, w, t in edges) for edges in layer])
    rule, state = [1] * len(model.factors), 0
    for block, layer, rest in zip(model.schedule.blocks, rules, reversed(masses[:-1]), strict=True):
        edges = [((masks, t), w * prod(map(int.bit_count, masks)) * rest[t]) for masks, w, t in layer[state]]
        masks, state = _weighted(pick, edges)
        for factor, mask in zip(block, masks, strict=True):
            rule[factor] = 1 << pick.one([bit for bit in range(mask.bit_length()) if mask >> bit & 1])
    return tuple(rule)
