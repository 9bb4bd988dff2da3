"""Weighted sets of sequences, held as layered automata, so that a set of billions is never listed.

A belief is one, whose labels are sets of rules. So is a prediction, whose labels are an output's values.
"""

from collections import defaultdict
from collections.abc import Sequence
from heapq import nlargest
from math import log
from operator import itemgetter
from typing import Any, TypeAlias

MOST_STATES = 100_000  # in one layer
_DIGITS = 10  # weights whose logarithms agree this far count as equal

# A label, a weight, and a state of the next layer. The first layer has one state, and the last leads to state 0.
Edge: TypeAlias = tuple[Any, float, int]
Layers: TypeAlias = Sequence[Sequence[Sequence[Edge]]]
# Every state lies on a path, has each label at most once, and has weights that sum to 1. With no path, it is ().
Automaton: TypeAlias = tuple[tuple[tuple[Edge, ...], ...], ...]


class TooWideError(Exception):
    """A layer would pass MOST_STATES."""


def reduced(layers: Layers) -> tuple[Automaton, float]:
    """The automaton of these paths, and their total weight. States that have the same future become one."""
    scales, numbers, ambiguous = [1.0], [0], False
    kept = []
    for layer in reversed(layers):
        states: dict[Any, int] = {}
        own: list[tuple[Edge, ...]] = []
        own_scales, own_numbers = [], []
        for edges in layer:
            merged: dict[tuple[Any, int], float] = {}
            for label, weight, target in edges:
                if scale := scales[target]:
                    key = label, numbers[target]
                    merged[key] = merged.get(key, 0) + weight * scale
            total, number = sum(merged.values()), 0
            if len(merged) == 1:
                [key] = merged
                if (number := states.setdefault(key, len(own))) == len(own):
                    own.append(((key[0], 1.0, key[1]),))
            elif merged and (number := states.setdefault(len(layer) > 1 and _shape(merged, total), len(own))) == len(
                own
            ):
                own.append(tuple([(label, weight / total, target) for (label, target), weight in merged.items()]))
                ambiguous = ambiguous or len({label for label, _ in merged}) < len(merged)
            own_scales.append(total)
            own_numbers.append(number)
        if not own:
            return (), 0.0
        kept.append(tuple(own))
        scales, numbers = own_scales, own_numbers
    automaton = tuple(reversed(kept))
    return (_determinized(automaton) if ambiguous else automaton), (scales[0] if layers else 0.0)


def _shape(weights: dict[Any, float], total: float) -> frozenset[tuple[Any, float]]:
    """Equal for weights that are proportional."""
    return frozenset([(key, round(log(weight / total), _DIGITS)) for key, weight in weights.items()])


def _determinized(layers: Automaton) -> Automaton:
    """Each new state is a mixture of old ones: those that a sequence of labels may have led to."""
    mixtures, made = [{0: 1.0}], []
    for layer in layers:
        numbers: dict[Any, int] = {}
        following: list[dict[int, float]] = []
        states = []
        for mixture in mixtures:
            by_label: dict[Any, dict[int, float]] = defaultdict(lambda: defaultdict(float))
            for state, share in mixture.items():
                for label, weight, target in layer[state]:
                    by_label[label][target] += share * weight
            edges = []
            for label, targets in by_label.items():
                total = sum(targets.values())
                if (number := numbers.setdefault(_shape(targets, total), len(following))) == len(following):
                    following.append({target: weight / total for target, weight in targets.items()})
                edges.append((label, total, number))
            states.append(tuple(edges))
            if len(following) > MOST_STATES:
                raise TooWideError
        made.append(tuple(states))
        mixtures = following
    return tuple(made)


def mixed(parts: Sequence[tuple[Automaton, float]]) -> Automaton:
    """The weighted sum of automata that have the same layers."""
    parts = [part for part in parts if part[0]]
    layers: list[list[list[Edge]]] = [[] for _ in parts[0][0]] if parts else []
    for automaton, share in parts:
        offsets = [*map(len, layers[1:]), 0]
        for depth, (layer, offset) in enumerate(zip(automaton, offsets, strict=True)):
            scale = 1 if depth else share
            layers[depth] += [[(label, scale * w, target + offset) for label, w, target in edges] for edges in layer]
    if layers:
        layers[0] = [[edge for edges in layers[0] for edge in edges]]
    return reduced(layers)[0]


def count(automaton: Automaton) -> int:
    """The number of sequences."""
    counts = [int(bool(automaton))]
    for layer in reversed(automaton):
        counts = [sum([counts[target] for _, _, target in edges]) for edges in layer]
    return counts[0]


def likeliest(automaton: Automaton, most: int) -> list[tuple[float, tuple[Any, ...]]]:
    """The weight and the labels of the heaviest sequences, heaviest first."""
    best: list[list[tuple[float, tuple[Any, ...]]]] = [[(1.0, ())] if automaton else []]
    for layer in reversed(automaton):
        best = [
            nlargest(
                most,
                [(weight * rest, (label, *labels)) for label, weight, target in edges for rest, labels in best[target]],
                itemgetter(0),
            )
            for edges in layer
        ]
    return best[0]


def greatest(automaton: Automaton) -> float:
    """The weight of the heaviest sequence."""
    best = [float(bool(automaton))]
    for layer in reversed(automaton):
        best = [max([weight * best[target] for _, weight, target in edges]) for edges in layer]
    return best[0]


def weight_of(automaton: Automaton, labels: Sequence[Any]) -> float:
    total, state = float(bool(automaton)), 0
    for layer, wanted in zip(automaton, labels, strict=False):
        _, weight, state = next((edge for edge in layer[state] if edge[0] == wanted), (wanted, 0.0, 0))
        total *= weight
    return total
