"""Writes a mechanism's table as a sympy expression: a formula where one fits, and otherwise by cases."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import sympy
from sympy.core.symbol import Str

from causalarc.errors import WorldError
from causalarc.grids.checks import Array
from causalarc.scms.changes import Copy, Edit, Use, hashable
from causalarc.scms.domains import Domain, Finite, Vector
from causalarc.scms.inference.network import Tables
from causalarc.scms.interventions import Intervention, replaces_mechanism

_MOST_MINIMIZED = 6  # switches in a formula that sympy is asked to shorten


class _Argument(NamedTuple):
    """An axis of a table."""

    symbol: Any
    values: Array


def finite_equations(tables: Tables, do: Intervention) -> dict[str, Any]:
    """For each mechanism whose parents have finite domains and whose value is no grid."""
    structure, plan, found = tables.structure, do.in_force(), {}
    function: Any
    parents: tuple[str, ...]
    for name in structure.order:
        variable, (first, *_) = structure.variables[name], plan.get(name, [None])
        edits = [change for change in plan.get(name, ()) if isinstance(change, Edit)]
        if variable.role != "mechanism" or variable.formula or tables.is_grid(name):
            continue
        if isinstance(first, Copy):
            function, parents = _copied, (first.source,)
        elif isinstance(first, Use):
            other = structure.alternative(name, first.alternative)
            function, parents = other.function, other.parents
        elif first and replaces_mechanism(first) and isinstance(variable.domain, Finite):
            found[name] = _expression(_edited(tables.any_value(name).array, edits)[0], [])
            continue
        else:
            function, parents = variable.function, variable.parents
        lookup = tables.of_mechanism(name, function, parents)
        if lookup is None or lookup.support.array.ndim > 2:
            continue
        table, arguments = _edited(lookup.support.array, edits)[lookup.places], []
        for parent in (parents[place] for place in lookup.parents):
            domain = structure.variables[parent].domain
            if type(domain) is Vector:  # its members are every combination of its entries, in order
                entries = domain.entry.members()[0]
                arguments += [_Argument(sympy.Symbol(f"{parent}[{k}]"), entries) for k in range(domain.length)]
            else:
                arguments.append(_Argument(sympy.Symbol(parent), tables.declared(parent).array))
        shape = [len(argument.values) for argument in arguments]
        found[name] = _expression(table.reshape([*shape, *table.shape[lookup.places.ndim :]]), arguments)
    return found


def latex(expression: Any) -> str:
    names = {symbol: rf"\mathrm{{{_escaped(symbol.name)}}}" for symbol in expression.free_symbols}
    texts = {text: sympy.Symbol(f"text {text.name}") for text in expression.atoms(Str)}
    names |= {symbol: rf"\text{{``{_escaped(text.name)}''}}" for text, symbol in texts.items()}
    with sympy.evaluate(False):
        return str(sympy.latex(expression.xreplace(texts), symbol_names=names))


def _escaped(text: str) -> str:
    spelt = {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}"} | {mark: "\\" + mark for mark in "_&%$#{}"}
    return "".join(spelt.get(character, character) for character in text)


def _copied(_world: object, source: Array) -> Array:
    return source


def _edited(values: Array, edits: Sequence[Edit]) -> Array:
    """With no check of the domain, which values that never occur may leave."""
    try:
        return np.stack([reduce(lambda value, edit: edit.apply(value, Domain()), edits, np.array(v)) for v in values])
    except WorldError as error:
        raise WorldError(f"cannot change {edits[0].variable}: {error}") from None


def _constant(value: Any) -> Any:
    value = hashable(value)
    if isinstance(value, tuple):
        return sympy.Tuple(*map(_constant, value))
    return Str(value) if isinstance(value, str) else sympy.sympify(value, strict=True)


def _expression(table: Array, arguments: Sequence[_Argument]) -> Any:
    if np.ndim(table) > len(arguments):
        return sympy.Tuple(*(_expression(table[..., k], arguments) for k in range(table.shape[-1])))
    table, arguments = _without_idle(np.asarray(table), arguments)
    if not arguments:
        return _constant(table)
    for formula, values in _formulas(table, arguments):
        if (values == table).all():
            return formula()
    return _by_cases(table, arguments)


def _without_idle(table: Array, arguments: Sequence[_Argument]) -> tuple[Array, list[_Argument]]:
    matter = [bool((table != table.take([0], axis)).any()) for axis in range(table.ndim)]
    kept = [argument for argument, matters in zip(arguments, matter, strict=True) if matters]
    return np.asarray(table[tuple(slice(None) if matters else 0 for matters in matter)]), kept


def _formulas(table: Array, arguments: Sequence[_Argument]) -> Iterator[tuple[Any, Array]]:
    """Formulas that might fit, each as a function that builds it, and with its values."""
    if any(argument.values.ndim > 1 for argument in arguments):
        return
    symbols = [argument.symbol for argument in arguments]
    columns = list(np.meshgrid(*(argument.values for argument in arguments), indexing="ij"))
    kinds = {array.dtype.kind.replace("u", "i") for array in (table, *columns)}
    if len(kinds) == 1 and len(arguments) == 1:
        yield lambda: symbols[0], columns[0]
    if kinds == {"b"}:
        parity = np.logical_xor.reduce(columns)
        yield lambda: sympy.Xor(*symbols), parity
        yield lambda: ~sympy.Xor(*symbols), ~parity
        if len(arguments) <= _MOST_MINIMIZED:
            rows = np.stack([column[table] for column in columns], 1).astype(int).tolist()
            yield lambda: min(sympy.SOPform(symbols, rows), sympy.POSform(symbols, rows), key=sympy.count_ops), table
    if kinds == {"i"}:
        table, columns = table.astype(int), [column.astype(int) for column in columns]
        yield lambda: sympy.Min(*symbols), np.min(columns, 0)
        yield lambda: sympy.Max(*symbols), np.max(columns, 0)
        yield lambda: sympy.Mul(*symbols), np.prod(columns, 0)
        # A slope is read from each argument's first step.
        corner, steps = (0,) * table.ndim, map(tuple, np.eye(table.ndim, dtype=int))
        rises = [(table[at] - table[corner], c[at] - c[corner]) for at, c in zip(steps, columns, strict=True)]
        slopes = [int(rise // run) if run else 0 for rise, run in rises]
        moduli = [(None, 0), *((int(table.max()) - low + 1, low) for low in (0, 1) if table.min() >= low)]
        for modulus, low in moduli:
            own = [slope % modulus if modulus else slope for slope in slopes]
            total = sum(slope * column for slope, column in zip(own, columns, strict=True))
            offset = int(table[corner] - low - np.asarray(total)[corner])
            offset = offset % modulus if modulus else offset
            linear = sum(slope * symbol for slope, symbol in zip(own, symbols, strict=True)) + offset
            if modulus is None:
                yield lambda linear=linear: linear, np.asarray(total + offset)
            else:
                values = np.asarray((total + offset) % modulus + low)
                yield lambda terms=(linear, modulus), low=low: sympy.Mod(*terms, evaluate=False) + low, values
        if table.min() >= 0:
            top = int(table.max()) + 1
            yield lambda: sympy.Mod(sympy.Mul(*symbols), top, evaluate=False), np.prod(columns, 0) % top


def _by_cases(table: Array, arguments: Sequence[_Argument]) -> Any:
    """Split on the argument that leaves the least to say."""

    def cases(axis: int) -> list[tuple[Array, list[int]]]:
        alike: dict[bytes, tuple[Array, list[int]]] = {}
        for place in range(table.shape[axis]):
            part = np.asarray(table.take(place, axis), table.dtype)
            alike.setdefault(part.tobytes(), (part, []))[1].append(place)
        return sorted(alike.values(), key=lambda case: len(case[1]))

    def left_to_say(axis: int) -> int:
        others = [*arguments[:axis], *arguments[axis + 1 :]]
        return sum(_without_idle(part, others)[0].size for part, _ in cases(axis))

    axis = min(range(table.ndim), key=left_to_say)
    (symbol, values), others = arguments[axis], [*arguments[:axis], *arguments[axis + 1 :]]
    pieces = []
    for part, places in cases(axis):
        if values.dtype == bool and values.ndim == 1:
            holds = symbol if values[places[0]] else ~symbol
        else:
            holds = sympy.Or(*(sympy.Eq(symbol, _constant(values[place]), evaluate=False) for place in places))
        pieces.append((_expression(part, others), holds))
    if table.dtype == bool:
        return sympy.Or(*(sympy.And(holds, value) for value, holds in pieces))
    if values.dtype == bool and values.ndim == 1 and pieces[0][1] != symbol:
        pieces.reverse()
    return sympy.Piecewise(*pieces[:-1], (pieces[-1][0], True), evaluate=False)
