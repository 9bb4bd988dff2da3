"""Mechanisms written as sympy formulas, and applied cell by cell."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from causalarc.grids.batch import look_up
from causalarc.grids.checks import Array
from causalarc.scms.changes import hashable
from causalarc.scms.domains import Mask
from causalarc.scms.structure import Structure
from causalarc.scms.variables import Function, Variable, mechanism


def symbolic(*, label: str = "") -> Callable[[Function], Variable]:
    """A mask whose every cell is a Boolean formula of the same cell of its parent masks.

    The method gets a sympy symbol for each parent that is a Mask and the plain value of each other parent,
    and returns the formula. It is called once for each distinct set of values, so it must not use `self`.
    """

    def declare(formula: Function) -> Variable:
        variable = mechanism(Mask(), label=label)(formula)

        @cache
        def table(*values: Any) -> list[bool]:
            given = dict(zip(variable.parents, values, strict=True))
            symbols = [name for name, value in given.items() if value is None]
            return truth_table(_expression(formula, given), symbols)

        def apply(_world: object, *arrays: Array) -> Array:
            units = len(arrays[0])
            columns = [[None] * units if a.ndim == 3 else list(map(hashable, a.tolist())) for a in arrays]
            tables = np.array([table(*values) for values in zip(*columns, strict=True)])
            return look_up(tables, truth_rows([array for array in arrays if array.ndim == 3]))

        return replace(variable, function=apply, formula=formula)

    return declare


def _expression(formula: Function, given: Mapping[str, Any]) -> Any:
    from sympy import Symbol

    return formula(None, *(Symbol(name) if value is None else value for name, value in given.items()))


def truth_table(expression: Any, symbols: list[str]) -> list[bool]:
    """The formula's value on each row. Rows count up in binary, and the first symbol is the highest bit."""
    from sympy import Symbol, false, true

    rows = product((false, true), repeat=len(symbols))
    return [bool(expression.xreplace(dict(zip(map(Symbol, symbols), row, strict=True)))) for row in rows]


def truth_rows(masks: list[Array]) -> Array:
    """Which row of a truth table each cell falls on."""
    rows = np.zeros(masks[0].shape, np.int16)
    for mask in masks:
        rows = 2 * rows + mask
    return rows


def formulas(structure: Structure, values: Mapping[str, Any]) -> dict[str, Any]:
    """The formula of each symbolic variable whose parents other than masks are all among the values."""
    found = {}
    for name in structure.order:
        variable = structure.variables[name]
        plain = [p for p in variable.parents if not isinstance(structure.variables[p].domain, Mask)]
        if variable.formula and all(parent in values for parent in plain):
            given = {p: hashable(values[p]) if p in plain else None for p in variable.parents}
            found[name] = _expression(variable.formula, given)
    return found
