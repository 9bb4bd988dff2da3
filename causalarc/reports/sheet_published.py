"""What a picture adds for a published CausalARC task."""

from typing import TYPE_CHECKING, Any

from causalarc.errors import printable
from causalarc.tasks.record import Task

if TYPE_CHECKING:
    import networkx as nx

_MOST_PARENTS = 8


def formulas_of(task: Task) -> list[tuple[str, str]]:
    """Each function of a logical task, as text and as LaTeX."""
    logic: Any = (task.published and task.published.logic) or {}
    functions = logic.get("functions")
    return [
        (printable(f"output = {function.get('formula')}, for {function.get('cells')}"), str(function.get("latex", "")))
        for function in (functions if isinstance(functions, list) else ())
        if isinstance(function, dict)
    ]


def graphs_of(task: Task) -> "dict[str, nx.DiGraph[str]]":
    """The whole graph has a node for every cell, so one output cell stands for the rest."""
    import networkx as nx

    whole = task.published.cell_graph() if task.published else nx.DiGraph()
    children = [node for node, degree in whole.in_degree() if degree]
    if not children:
        return {}
    child, *parents = dict.fromkeys(printable(node)[:40] for node in (children[0], *whole.predecessors(children[0])))
    parents = parents[:_MOST_PARENTS]
    graph: nx.DiGraph[str] = nx.DiGraph(cut=[])
    graph.add_nodes_from([*parents, child], role="mechanism", intervened=None)
    graph.add_edges_from((parent, child) for parent in parents)
    return {f"Causal graph of one output cell, of {len(children)}": graph}
