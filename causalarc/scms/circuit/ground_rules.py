"""Tells a solver the rule space in plain words. With shown equations it prints the rule, and reads it back."""

import re
from functools import cache

from causalarc.errors import WorldError
from causalarc.scms.circuit.formulas import CELL, Formulas, parsed, written
from causalarc.scms.circuit.levels import Tier
from causalarc.scms.circuit.wiring import Wiring, ruled_cells

_GATE_WORDS = {"sum": "their sum", "product": "their product", "max": "the larger", "min": "the smaller"}
_EQUATION = re.compile(r"^([gm][0-9]+) = (.+)$", re.MULTILINE)


def _span(names: tuple[str, ...]) -> str:
    return f"{names[0]} {'and' if len(names) == 2 else 'to'} {names[-1]}"


def _basics(tier: Tier) -> str:
    return (
        "Each cell is a variable whose colour is its value. Arithmetic is modulo 3, so every value is 0, 1 or 2. "
        f"The input's first three rows are a, b and c, so its top row is {_span(tier.inputs[: tier.width])}. "
        "Left alone, a, b and c agree in each column, because they share a hidden cause."
    )


def _form(tier: Tier) -> str:
    gates = [kinds for kinds in tier.form if kinds != (CELL,)]
    if not gates:
        return "a copy of one source"
    if gates == [("sum",)]:
        if len(tier.form) == 1:
            return "the sum of two different sources"
        return "the sum of three sources, of which two may be the same"
    *others, last = (_GATE_WORDS[kind] for kind in gates[0])
    return (
        f"the sum of {'two gates' if len(gates) == 2 else 'one gate and one source'}. "
        "No grid draws a gate. Each takes two different sources and, depending on its kind, gives "
        f"{', '.join(others)} or {last}. A source may serve in both parts of a formula"
    )


@cache
def rule_space(tier: Tier) -> str:
    first, second, *more = (f"{hidden} to {cell}" for cell, hidden in tier.noise.items())
    added = f"{first}, {second} and so on" if more else f"{first} and {second}"
    return (
        f"{_basics(tier)} The last row holds {_span(tier.hidden)}. Grey (5) hides them but does not change them.\n"
        f"The output's cells are {_span(tier.outputs)}. Each has its own formula, the same in every case. "
        "A source is any cell of rows a, b and c, or any output cell further left. "
        f"A formula is {_form(tier)}. On top of that, add {added}, before later cells read them."
    )


def printed(wiring: Wiring) -> str:
    tier = wiring.tier
    return "\n".join(
        [
            f"{_basics(tier)} Below them are the gauges {_span(tier.gauges)}, in reading order. Grey (5) hides the "
            "gauges but leaves all values as they are.",
            "Here is the whole rule, so the examples only illustrate it. "
            f"Each case has its own hidden values {_span(tier.hidden)}. They give the gauges:",
            *(f"{gauge} = {written(wiring.formulas[gauge])}" for gauge in tier.gauges),
            f"With rows a, b and c they give {_span(tier.mediators)}, which no grid draws:",
            *(f"{cell} = {hidden} + {written(wiring.formulas[cell])}" for cell, hidden in tier.noise.items()),
            f"The output's cells are {_span(tier.outputs)}, in reading order. Each has the equation of the gauge with "
            f"the same number, with m in place of h. So y0 = {written(wiring.equations['y0'])}.",
        ]
    )


def read_printed(tier: Tier, text: str) -> Wiring:
    found = dict(_EQUATION.findall(text))
    formulas = {}
    for cell in ruled_cells(tier):
        if cell not in found:
            raise WorldError(f"circuit: the ground rules do not give the equation of {cell}")
        formula = found[cell].removeprefix(f"{tier.noise.get(cell)} + ")
        formulas_of(tier, cell).check(formula)
        formulas[cell] = parsed(formula)
    return Wiring(tier, formulas)


@cache
def formulas_of(tier: Tier, cell: str) -> Formulas:
    """The rule space of one cell."""
    if cell in tier.mediators:
        return Formulas(((CELL,),), tier.inputs)
    sources = tier.hidden if tier.shown else (*tier.inputs, *tier.outputs[: tier.outputs.index(cell)])
    return Formulas(tier.form, sources)
