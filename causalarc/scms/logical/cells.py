"""A logical world cell by cell: the function behind each output cell, and the graph from input to output cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from causalarc.errors import WorldError
from causalarc.scms.model import SCM
from causalarc.scms.phrases import Phrase, counted_from
from causalarc.scms.structure import Structure
from causalarc.scms.symbolic import formulas

if TYPE_CHECKING:
    import networkx as nx

Cell: TypeAlias = tuple[str, int, int]  # the grid, the row and the column

# Records store these texts, so they must not hang on how a release of sympy orders and prints a formula.
_WORDS = {"And": " and ", "Or": " or ", "Xor": " xor ", "Not": "not ", "Symbol": "{}"}
_LATEX = {"And": r" \land ", "Or": r" \lor ", "Xor": r" \oplus ", "Not": r"\lnot ", "Symbol": r"\mathrm{{{}}}"}


@dataclass(frozen=True)
class CellFunction:
    name: str
    cells: str
    odd: bool | None  # the value of the mask `odd` at these cells, in a world that has one
    expression: Any
    formula: str
    latex: str


def cell_functions(structure: Structure, panels: tuple[str, ...], rule: Mapping[str, Any]) -> Sequence[CellFunction]:
    """What `result` comes to in terms of the panels alone."""
    for name in _deciding(structure):
        if name not in rule:
            raise WorldError(f"{structure.name}: the rule does not give {name}")
    values = (rule[name] for name in _deciding(structure))
    return _derive(structure, panels, tuple(tuple(v) if isinstance(v, list) else v for v in values))


@cache
def _deciding(structure: Structure) -> tuple[str, ...]:
    """Colours do not bear on the logic, and would make every task miss the cache."""
    return tuple(name for name in structure.named("rule") if name != "colors")


@cache
def _derive(structure: Structure, panels: tuple[str, ...], values: tuple[Any, ...]) -> Sequence[CellFunction]:
    from sympy import Symbol, false, true

    rule = dict(zip(_deciding(structure), values, strict=True))
    known: dict[Any, Any] = {}
    for name, formula in formulas(structure, rule).items():
        known[Symbol(name)] = formula.xreplace(known)
    result, odd = known[Symbol("result")], Symbol("odd")
    parts: list[tuple[str, str, bool | None, Any]] = [("output", "every cell", None, result)]
    if odd in result.free_symbols:
        parts = [
            ("even", _lines(rule["axis"], "0, 2, 4"), False, result.xreplace({odd: false})),
            ("odd", _lines(rule["axis"], "1, 3, 5"), True, result.xreplace({odd: true})),
        ]
    return tuple(
        CellFunction(*part, _written(part[-1], panels, _WORDS), _written(part[-1], panels, _LATEX)) for part in parts
    )


def _lines(axis: str, indices: str) -> Phrase:
    return Phrase(f"the cells in <{axis}s> {indices} and so on{counted_from('top' if axis == 'row' else 'left')}")


def _written(expression: Any, panels: tuple[str, ...], spelling: Mapping[str, str], nested: bool = False) -> str:
    """Operands come in the order of the panels."""
    if expression.is_Symbol:
        return spelling["Symbol"].format(expression.name)
    operands = sorted(expression.args, key=lambda part: sorted(panels.index(s.name) for s in part.free_symbols))
    texts = [_written(operand, panels, spelling, nested=True) for operand in operands]
    connective = spelling[type(expression).__name__]
    if len(texts) == 1:
        return connective + texts[0]
    return f"({connective.join(texts)})" if nested else connective.join(texts)


def cell_graph(world: SCM, panels: tuple[str, ...]) -> "nx.DiGraph[Cell]":
    import networkx as nx

    for name in world.intervention.in_force():
        if world.structure.variables[name].role == "mechanism":
            raise WorldError(f"{world.name}: there is no graph of cells under an intervention on {name}")
    cell_functions(world.structure, panels, world.rule)  # refuses an open rule, which sampling would fill in
    outcome, size = world.run(world.sample_units(1)), world.size
    rule = {name: outcome.one(name, 0) for name in world.structure.named("rule")}
    functions = {function.odd: function for function in cell_functions(world.structure, panels, rule)}

    graph: nx.DiGraph[Cell] = nx.DiGraph(name=world.name)
    for row, column in np.ndindex(size * len(panels), size):
        graph.add_node(("input", row, column), panel=panels[row // size])
    for row, column in np.ndindex(size, size):
        function = functions.get(None) or functions[bool(outcome["odd"][0, row, column])]
        graph.add_node(("output", row, column), formula=function.expression, latex=function.latex)
        for place in sorted(panels.index(symbol.name) for symbol in function.expression.free_symbols):
            graph.add_edge(("input", place * size + row, column), ("output", row, column))
    return graph
