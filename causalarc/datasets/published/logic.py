"""The rule and the cell graph of a published logical task. Each is held against the task before it is believed."""

import operator
from collections.abc import Iterable
from typing import Any

import numpy as np

from causalarc.datasets.published.ids import logical_rule, paper_world
from causalarc.errors import InputError
from causalarc.grids.checks import Array, Grid

_GATES = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}


def logic_of(task_id: str, pairs: Iterable[tuple[Grid, Grid]]) -> tuple[dict[str, Any] | None, list[str]]:
    """The functions that `lr` asks for, and any fault. Only the id states them."""
    world, rule = paper_world(task_id), logical_rule(task_id)
    if world is None or rule is None:
        return None, []
    if not all(_obeys(rule, np.array(given) != 0, np.array(output) != 0) for given, output in pairs):
        return None, ["pairs that break the operators in its id, so lr is not asked"]
    return world.logic(rule), []


def _obeys(rule: dict[str, Any], given: Array, output: Array) -> bool:
    count = 3 if "second" in rule else 2
    if given.shape != (count * len(output), output.shape[1]):
        return False
    panels = np.split(given, count)
    if "axis" in rule:
        odd = np.indices(output.shape)[int(rule["axis"] == "column")] % 2
        result = np.choose(odd, [_GATES[name](*panels) for name in rule["operators"]])
    elif count == 3:
        result = _GATES[rule["second"]](_GATES[rule["first"]](*panels[:2]), panels[2])
    else:
        result = _GATES[rule["operator"]](*panels)
    return bool((result == output).all())


def graph_of(task: dict[str, Any]) -> tuple[dict[str, list[str]] | None, list[str]]:
    """Each input cell's children, and any fault. The matrix says the same again, so it is only compared."""
    graph, matrix = task.get("parent_to_children_dict"), task.get("directed_adjacency_matrix")
    if graph is None:
        return None, []
    if not isinstance(graph, dict) or not all(
        isinstance(children, list) and all(isinstance(child, str) for child in children) for children in graph.values()
    ):
        raise InputError("parent_to_children_dict: it must map each cell's name to a list of names")
    if matrix is None or _is_matrix_of(graph, matrix):
        return graph, []
    return graph, ["an adjacency matrix that differs from its graph"]


def _is_matrix_of(graph: dict[str, list[str]], matrix: Any) -> bool:
    nodes = sorted({*graph, *(child for children in graph.values() for child in children)})
    if not isinstance(matrix, list) or len(matrix) != len(nodes):
        return False
    position = {node: index for index, node in enumerate(nodes)}
    for node, row in zip(nodes, matrix, strict=True):
        wanted = [0] * len(nodes)
        for child in graph.get(node, ()):
            wanted[position[child]] = 1
        if row != wanted:
            return False
    return True
