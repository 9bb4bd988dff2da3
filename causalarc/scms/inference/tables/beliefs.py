"""Conditions a set of rules on what is seen of a unit, and predicts what is not.

One sweep runs the mechanisms in order, for all of a unit's interventions side by side. After each stage it sums out
the values that no later mechanism reads, so the work grows with the graph's width and not with its size.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import takewhile
from math import prod
from typing import Any, Literal, NamedTuple, TypeAlias

from causalarc.errors import WorldError
from causalarc.scms.inference.tables.actions import Action, Remap
from causalarc.scms.inference.tables.automata import MOST_STATES, Automaton, Edge, TooWideError, reduced
from causalarc.scms.inference.tables.compiled import CompiledModel, Masks, Node, Schedule, Values, picker


class Glimpse(NamedTuple):
    """What is seen of a unit under one intervention. `effect` is None where the output is not shown."""

    action: Action
    shown: Values
    effect: Values | None


# One unit under several interventions: the same noise, and so a twin network.
Twins: TypeAlias = tuple[Glimpse, ...]
# An automaton with one layer for each block of the model. A label is a set of candidates for each of the block's
# factors, and its weight is that of each rule in the set.
Rules: TypeAlias = Automaton
# Where it came from and the belief's next state, its weight, the open block's rules, and the values still needed.
State: TypeAlias = tuple[Any, float, Masks, Values]
Picker: TypeAlias = Callable[[Sequence[int]], Values]
# A node's number, the node, the twin, its parents (None for noise), and the place of its factor in the block.
Step: TypeAlias = tuple[int, Node, int, Picker | None, int]
_START: list[State] = [(None, 1.0, (), ())]


class Sweep(NamedTuple):
    """How one stage finds its values in a state."""

    steps: list[Step]
    keep: Picker
    effects: list[Picker]  # for each twin
    observed: list[tuple[int, int]]  # the nodes that a grid shows, each with its place in the first twin


def rules_in(model: CompiledModel, masks: Masks) -> Rules:
    return tuple((((tuple([masks[factor] for factor in block]), 1.0, 0),),) for block in model.schedule.blocks)


@lru_cache(maxsize=1024)
def alive(model: CompiledModel, rules: Rules) -> Masks:
    """For each factor, the candidates that some believed rule has."""
    union = [1] + [0] * (len(model.factors) - 1)
    for block, layer in zip(model.schedule.blocks, rules, strict=False):
        for edges in layer:
            for masks, _, _ in edges:
                for factor, mask in zip(block, masks, strict=True):
                    union[factor] |= mask
    return tuple(union)


def simulate(model: CompiledModel, rule: Masks, noise: Values, action: Action = ()) -> Glimpse:
    """What is seen of a unit, given its rule and its noise."""
    remaps = {remap.node: remap for remap in action}
    values: list[int] = []
    draws = iter(noise)
    for k, node in enumerate(model.nodes):
        remap = remaps.get(k)
        if node.prior:
            value = next(draws)
        elif remap and remap.hard:
            value = 0
        else:
            mask, given = rule[node.factor], node.parents_in(values)
            for value, candidates in node.table.get(given) or model.outcomes(node, given):  # noqa: B007
                if candidates & mask:
                    break
        values.append(_remapped(model, remap, value) if remap else value)
    return Glimpse(action, model.shown_in(values), model.effects_in(values))


true_glimpse = lru_cache(maxsize=8192)(simulate)


def _remapped(model: CompiledModel, remap: Remap, value: int) -> int:
    new = remap.new[value]
    if new is None:
        raise WorldError(f"{model.world.name}: a change takes {model.nodes[remap.node].name} out of its domain")
    return new


@cache
def sweeps(schedule: Schedule, twins: int) -> list[Sweep]:
    model = schedule.model
    made, live = [], list[tuple[int, int]]()
    for stage in schedule.stages:
        steps: list[Step] = []
        for k in stage.nodes:
            node = model.nodes[k]
            for twin in range(1 if node.prior else twins):
                parents = None if node.prior else picker([live.index((parent, twin)) for parent in node.parents])
                slot = schedule.blocks[stage.block].index(node.factor) if node.factor else -1
                steps.append((k, node, twin, parents, slot))
                live += [(k, each) for each in range(twins)] if node.prior else [(k, twin)]
        effects = [picker([live.index((k, t)) for k in stage.nodes if k in model.effects]) for t in range(twins)]
        observed = [(k, live.index((k, 0))) for k in stage.nodes if k in model.effects or k in model.shown]
        kept = [place for place, (k, _) in enumerate(live) if k in stage.needed]
        made.append(Sweep(steps, picker(kept), effects, observed))
        live = [live[place] for place in kept]
    return made


Known: TypeAlias = list[tuple[dict[int, int], dict[int, Remap]]]  # for each twin, the seen values and the changes


def known_of(model: CompiledModel, unit: Twins) -> Known:
    known = []
    for action, shown, effect in unit:
        seen = dict(zip(model.shown, shown, strict=True))
        seen.update(zip(model.effects, effect or (), strict=False))
        known.append((seen, {remap.node: remap for remap in action}))
    return known


def advance(model: CompiledModel, states: list[State], steps: Sequence[Step], known: Known) -> list[State]:
    """Every way in which these states go on through some steps and give what is seen."""
    for k, node, twin, parents_in, slot in steps:
        seen, remaps = known[twin]
        wanted, remap, table = seen.get(k), remaps.get(k), node.table
        following: list[State] = []
        if parents_in is None:
            draws = _draws(model, k, known)
            following = [
                (tag, w * chance, m, values + drawn) for tag, w, m, values in states for drawn, chance in draws
            ]
        elif remap and remap.hard:
            forced = _remapped(model, remap, 0)
            following = [(tag, w, m, (*values, forced)) for tag, w, m, values in states if wanted in (None, forced)]
        elif slot < 0:
            for tag, weight, masks, values in states:
                given = parents_in(values)
                value = (table.get(given) or model.outcomes(node, given))[0][0]
                new = _remapped(model, remap, value) if remap else value
                if wanted is None or new == wanted:
                    following.append((tag, weight, masks, (*values, new)))
        else:
            for tag, weight, masks, values in states:
                believed, given = masks[slot], parents_in(values)
                for value, candidates in table.get(given) or model.outcomes(node, given):
                    if kept := believed & candidates:
                        new = _remapped(model, remap, value) if remap else value
                        if wanted is None or new == wanted:
                            narrowed = masks if kept == believed else (*masks[:slot], kept, *masks[slot + 1 :])
                            following.append((tag, weight, narrowed, (*values, new)))
                        if kept == believed:
                            break
        states = following
        if len(states) > MOST_STATES:
            raise TooWideError
    return states


@cache
def _free_draws(node: Node, twins: int) -> list[tuple[Values, float]]:
    return [((value,) * twins, chance) for value, chance in node.prior or ()]


def _draws(model: CompiledModel, k: int, known: Known) -> list[tuple[Values, float]]:
    """The values of some noise in each twin, with their chance."""
    for seen, remaps in known:
        if k in seen or k in remaps:
            break
    else:
        return _free_draws(model.nodes[k], len(known))
    draws: list[tuple[Values, float]] = []
    for value, chance in model.nodes[k].prior or ():
        drawn = []
        for seen, remaps in known:
            new = _remapped(model, remaps[k], value) if k in remaps else value
            if seen.get(k, new) != new:
                break
            drawn.append(new)
        else:
            draws.append((tuple(drawn), chance))
    return draws


def merged(states: list[State], keep: Picker) -> list[State]:
    """Sum out the values that are no longer needed."""
    weights: dict[tuple[Any, Masks, Values], float] = defaultdict(float)
    for tag, weight, masks, values in states:
        weights[tag, masks, keep(values)] += weight
    return [(tag, weight, masks, values) for (tag, masks, values), weight in weights.items()]


@lru_cache(maxsize=8192)
def _prelude(model: CompiledModel, unit: Twins) -> tuple[list[State], int]:
    """The states before the rule first matters, which all beliefs share; and the number of steps taken."""
    steps = list(takewhile(lambda step: step[-1] < 0, sweeps(model.schedule, len(unit))[0].steps))
    return advance(model, _START, steps, known_of(model, unit)), len(steps)


def trellis(
    model: CompiledModel,
    rules: Rules,
    unit: Twins,
    labels: Literal["rules", "answer", "both answers", "rule and answer"],
    supposed: Mapping[int, int] | None = None,
) -> list[list[list[Edge]]]:
    """Every way in which the believed rules can give what is seen, as paths with the chosen labels.

    `supposed` has values of the last twin that count as seen.
    """
    known, blocks = known_of(model, unit), iter(rules)
    known[-1][0].update(supposed or {})
    layers: list[list[list[Edge]]] = []
    frontier: dict[tuple[int, Masks, Values], int] = {(0, (), ()): 0} if rules else {}
    states: list[State] = []
    for stage, sweep in zip(model.schedule.stages, sweeps(model.schedule, len(unit)), strict=True):
        if not frontier:
            return []
        steps = sweep.steps
        if stage.opens and not layers:
            start, done = (_START, 0) if supposed else _prelude(model, unit)
            steps = steps[done:]
            states = [
                ((0, target), weight * chance, masks, values)
                for masks, weight, target in next(blocks)[0]
                for _, chance, _, values in start
            ]
        elif stage.opens:
            believed = next(blocks)
            states = [
                ((source, target), weight, masks, values)
                for (state, _, values), source in frontier.items()
                for masks, weight, target in believed[state]
            ]
        elif labels != "rules":
            states = [((source, state), 1.0, masks, values) for (state, masks, values), source in frontier.items()]
        states, keep, closes = advance(model, states, steps, known), sweep.keep, stage.closes
        if labels == "rules" and not closes:
            states = merged(states, keep)
            continue
        layer: list[list[Edge]] = [[] for _ in frontier]
        frontier, first, last = {}, sweep.effects[0], sweep.effects[-1]
        for (source, state), weight, masks, values in states:
            target = frontier.setdefault((state, () if closes else masks, keep(values)), len(frontier))
            label: Any = masks
            if labels != "rules":
                label = last(values)
                if labels != "answer":
                    label = (first(values) if labels == "both answers" else masks, label)
                if closes:
                    weight *= prod(map(int.bit_count, masks))
            layer[source].append((label, weight, target))
        layers.append(layer)
    return layers if frontier else []


@lru_cache(maxsize=8192)
def condition(model: CompiledModel, rules: Rules, unit: Twins) -> Rules:
    """The belief after seeing a unit. It is empty if no rule fits."""
    return reduced(trellis(model, rules, unit, "rules"))[0]


@lru_cache(maxsize=8192)
def answers(model: CompiledModel, rules: Rules, unit: Twins) -> tuple[Automaton, float]:
    """The chances of the last twin's effect, and the weight of what is seen."""
    return reduced(trellis(model, rules, unit, "answer"))


@lru_cache(maxsize=8192)
def both_answers(model: CompiledModel, rules: Rules, unit: Twins) -> Automaton:
    """The joint chances of a factual and a counterfactual effect. Each label is a pair."""
    return reduced(trellis(model, rules, unit, "both answers"))[0]
