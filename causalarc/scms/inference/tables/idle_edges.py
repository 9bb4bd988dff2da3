"""A mechanism names every parent that some rule may use. This finds those that one rule does not."""

from collections.abc import Mapping
from math import prod
from typing import Any

import numpy as np

from causalarc.scms.inference.tables.skeleton import Skeleton

_MOST_SETTINGS = 300_000  # of a mechanism's parents; past it, all its edges are kept


def idle_edges(skeleton: Skeleton, rule: Mapping[str, Any]) -> set[tuple[str, str]]:
    """The edges along which, under this rule, no change of the parent changes the child."""
    idle: set[tuple[str, str]] = set()
    for node in skeleton.nodes:
        variable, parents = skeleton.variables[node.name], [skeleton.nodes[k] for k in node.parents]
        shape = [len(parent.members) for parent in parents]
        if not node.factor or not parents or prod(shape) > _MOST_SETTINGS or variable.function is None:
            continue
        grid = np.indices(shape).reshape(len(shape), -1)
        given = {name: np.array([rule[name]]).repeat(prod(shape), 0) for name in skeleton.factors[node.factor].columns}
        given |= {parent.name: parent.members[rows] for parent, rows in zip(parents, grid, strict=True)}
        values = variable.function(skeleton.world, *(given[name] for name in variable.parents)).reshape(*shape, -1)
        idle |= {(p.name, node.name) for k, p in enumerate(parents) if (values == values.take([0], k)).all()}
    return idle
