"""Which of a mechanism's parents matter, under the rules that are believed."""

from collections import Counter
from functools import cache, lru_cache
from math import prod

import numpy as np

from causalarc.scms.engine import call
from causalarc.scms.inference.interface import Causes
from causalarc.scms.inference.network import MOST_ROWS
from causalarc.scms.inference.tables.beliefs import Rules, alive
from causalarc.scms.inference.tables.compiled import CompiledModel, Node
from causalarc.scms.structure import default_label

_COMMONEST_GRAPH = 0.25  # the highest share of the rules that may have one graph


def _candidates(mask: int) -> list[int]:
    return [bit for bit in range(mask.bit_length()) if mask >> bit & 1]


def _upstream(model: CompiledModel, nodes: tuple[int, ...]) -> set[int]:
    found = set(nodes)
    for k in reversed(range(len(model.nodes))):
        found.update(model.nodes[k].parents if k in found else ())
    return found


@cache
def upstream_of_input(model: CompiledModel) -> set[str]:
    return {model.nodes[k].name for k in _upstream(model, model.shown)}


@cache
def _named(model: CompiledModel) -> set[int]:
    """What a grid draws, and the world's author has given words by which a reader can find it there."""
    names = {k: model.nodes[k].name for k in (*model.shown, *model.effects)}
    return {k for k, name in names.items() if model.variables[name].label != default_label(name)}


@lru_cache(maxsize=8192)
def _read(model: CompiledModel, node: Node, candidate: int) -> frozenset[str]:
    """The named parents of which some change, with the others held, changes the node."""
    parents, variable = [model.nodes[k] for k in node.parents], model.variables[node.name]
    shape = [len(parent.members) for parent in parents]
    given = {name: column[[candidate] * prod(shape)] for name, column in model.factors[node.factor].columns.items()}
    given |= {parent.name: parent.members[own.ravel()] for parent, own in zip(parents, np.indices(shape), strict=True)}
    assert variable.function is not None
    arguments = [given[name] for name in variable.parents]
    table = call(model.world, model.world.structure, node.name, variable.function, arguments, prod(shape))
    table = table.reshape(*shape, -1)
    matter = (k for axis, k in enumerate(node.parents) if (table != table.take([0], axis)).any())
    return frozenset(model.nodes[k].name for k in matter if k in _named(model))


@cache
def askable(model: CompiledModel) -> dict[str, list[str]]:
    """Empty where one graph is so common that it could be guessed."""
    named, effects = _named(model), []
    for k in model.effects:
        node = model.nodes[k]
        # By way of a variable with no name, a named one would be a direct cause to a reader and none to us.
        relayed = named & _upstream(model, tuple(parent for parent in node.parents if parent not in named))
        small = prod(len(model.nodes[parent].members) for parent in node.parents) <= MOST_ROWS
        effects += [node] * bool(k in named and node.factor and small and not relayed)
    commonest = 1.0
    for node in {node.factor: node for node in effects}.values():  # the factors are drawn apart
        graphs = Counter(_read(model, node, each) for each in _candidates(model.drawn_rules[node.factor]))
        commonest *= max(graphs.values()) / graphs.total()
        if commonest <= _COMMONEST_GRAPH:
            return {node.name: [model.nodes[k].name for k in node.parents if k in named] for node in effects}
    return {}


def causes_of(model: CompiledModel, rules: Rules, effect: str) -> Causes:
    node = model.nodes[model.index[effect]]
    read = [_read(model, node, candidate) for candidate in _candidates(alive(model, rules)[node.factor])]
    return Causes(frozenset.intersection(*read) if read else frozenset(), frozenset[str]().union(*read))
