"""A worked solution in words, from nothing but what a prompt shows. Each line uses only the prompt and lines above."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from causalarc.errors import WorldError
from causalarc.scms.circuit.cases import Sight, output_grid
from causalarc.scms.circuit.formulas import (
    CELL,
    VALUES,
    Formula,
    bare,
    cells_of,
    normal,
    terms_over,
    value_of,
    written,
)
from causalarc.scms.circuit.ground_rules import formulas_of
from causalarc.scms.circuit.levels import Tier
from causalarc.scms.circuit.wiring import Wiring
from causalarc.scms.inference.interface import Trace

# A trace lists all that is still possible after each step. At the next level, one such list has a hundred entries.
HIGHEST_TRACED = 4
_CELL_NAME = re.compile(r"[a-z][0-9]+")


class Working:
    """The lines so far, and the values that they or the question have given."""

    def __init__(self, tier: Tier, question: Sequence[Sight]) -> None:
        self.tier, self.asked = tier, question[-1]
        self.factual = question[0] if len(question) > 1 else None
        self.lines: list[str] = []
        self.known = dict(zip(tier.inputs, self.asked.inputs, strict=True))

    def with_shown_equations(self, wiring: Wiring, intervened: bool) -> Trace:
        tier = self.tier
        if self.asked.gauges:
            self.lines.append("The gauges tell the hidden values.")
            self.known |= self._solved(wiring.formulas, dict(zip(tier.gauges, self.asked.gauges, strict=True)))
            self.lines.append(f"So {', '.join(f'{name}={self.known[name]}' for name in tier.hidden)}.")
        elif self.factual and self.factual.outputs:
            self.lines.append("The real output tells what the mediators were.")
            were = self._solved(wiring.equations, dict(zip(tier.outputs, self.factual.outputs, strict=True)))
            self.lines.append(f"So {', '.join(f'{name} was {were[name]}' for name in tier.mediators)}.")
            self._abduce(wiring, were)
        return self._predicted(wiring, intervened)

    def with_hidden_equations(self, demos: Sequence[Sequence[Sight]], intervened: bool) -> Trace:
        tier = self.tier
        self.lines.append("The examples tell each cell's formula.")
        wiring = Wiring(tier, {cell: self._fitted(cell, demos) for cell in tier.outputs})
        if self.asked.gauges:
            self.known |= dict(zip(tier.hidden, self.asked.gauges, strict=True))
            self.lines.append(f"The input shows {', '.join(f'{name}={self.known[name]}' for name in tier.hidden)}.")
        elif self.factual and self.factual.outputs:
            self._abduce(wiring, dict(zip(tier.outputs, self.factual.outputs, strict=True)))
        return self._predicted(wiring, intervened)

    def _solved(self, formulas: Mapping[str, Formula], readings: Mapping[str, int]) -> dict[str, int]:
        """Takes the equation with the fewest new unknowns next, until one set of values is left."""
        waiting, names = list(readings), list[str]()
        possible: list[dict[str, int]] = [{}]
        while len(possible) > 1 or len(names) < self.tier.unknowns:
            if not waiting or not possible:
                raise WorldError("its question does not settle the hidden values")
            cell = min(waiting, key=lambda cell: len(set(cells_of(formulas[cell])) - set(names)))
            waiting.remove(cell)
            new = [name for name in cells_of(formulas[cell]) if name not in names]
            ways = [dict(zip(new, values, strict=True)) for values in product(VALUES, repeat=len(new))]
            wider = (values | way for values in possible for way in ways)
            possible = [values for values in wider if value_of(formulas[cell], values) == readings[cell]]
            names = sorted(names + new)
            left = sorted(_together([str(values[name]) for name in names]) for values in possible)
            equation = f"{cell} = {written(formulas[cell])} = {readings[cell]}"
            self.lines.append(f"{equation}, so {_together(names)} is {' or '.join(left)}.")
        if not possible:
            raise WorldError("no hidden values fit its question")
        return possible[0]

    def _fitted(self, cell: str, demos: Sequence[Sequence[Sight]]) -> Formula:
        space = formulas_of(self.tier, cell)
        [kinds] = space.form
        possible = [normal([term]) for term in terms_over(space.cells, kinds)]
        self.lines.append(f"For {cell} there are {len(possible)} formulas.")
        for words, now, before, value in self._lessons(cell, demos):
            left = [f for f in possible if (value_of(f, now) - (value_of(f, before) if before else 0)) % 3 == value]
            if left and left != possible:
                self.lines.append(f"{words}, which leaves {' or '.join(written(f).replace(' ', '') for f in left)}.")
            possible = left
        if len(possible) != 1:
            raise WorldError(f"the demos that are shown leave {len(possible)} formulas for {cell}; show them all")
        hidden = [bare(self.tier.noise[cell])] if cell in self.tier.noise else []
        self.lines.append(f"So {cell} = {written((*possible[0], *hidden))}.")
        return possible[0]

    def _lessons(
        self, cell: str, demos: Sequence[Sequence[Sight]]
    ) -> Iterator[tuple[str, dict[str, int], dict[str, int] | None, int]]:
        """What each pair says of a cell's formula: its value, or under grey its change since an earlier pair."""
        tier, noise = self.tier, self.tier.noise.get(cell)
        for number, unit in enumerate(demos, 1):
            anchor: tuple[str, dict[str, int]] | None = None
            for place, sight in enumerate(unit):
                if cell in sight.forced or not sight.outputs:
                    continue
                name = f"example {number}" + " again" * bool(place) + f" (no. {place})" * (place > 0 and len(unit) > 2)
                values = dict(zip(tier.inputs + tier.outputs, sight.inputs + sight.outputs, strict=True))
                if noise is None:
                    yield f"In {name} it gives {cell} = {values[cell]}", values, None, values[cell]
                elif sight.gauges:
                    hidden = sight.gauges[tier.hidden.index(noise)]
                    value = (values[cell] - hidden) % 3
                    words = f"In {name} it gives {cell} - {noise} = {values[cell]} - {hidden} = {value}"
                    yield words, values, None, value
                elif anchor:
                    value = (values[cell] - anchor[1][cell]) % 3
                    change = f"{values[cell]} - {anchor[1][cell]} = {value}"
                    yield f"From {anchor[0]} to {name}, with one {noise}, it gains {change}", values, anchor[1], value
                else:
                    anchor = name, values

    def _abduce(self, wiring: Wiring, were: Mapping[str, int]) -> None:
        assert self.factual
        real = dict(zip(self.tier.inputs, self.factual.inputs, strict=True), **were)
        self.lines.append("The real case tells the hidden values, which stay the same.")
        for cell, name in self.tier.noise.items():
            self.known[name] = (real[cell] - value_of(wiring.formulas[cell], real)) % 3
            rest = " - ".join([cell, *(written((term,)) for term in wiring.formulas[cell])])
            self.lines.append(f"{name} = {rest} = {_filled(rest, real)}, so {name}={self.known[name]}.")

    def _predicted(self, wiring: Wiring, intervened: bool) -> Trace:
        tier, forced, known = self.tier, self.asked.forced, self.known
        if not known.keys() >= set(tier.hidden):
            raise WorldError("its question does not settle the hidden values")
        if intervened:
            cut = f", and {' and '.join(forced)} from {'their formulas' if len(forced) > 1 else 'its formula'}"
            self.lines.append(f"The intervention cuts the rows from their shared cause{cut if forced else ''}.")
        for cell, formula in wiring.equations.items():
            if cell in forced:
                known[cell] = forced[cell]
                self.lines.append(f"{cell} is set, so {cell}={known[cell]}.")
                continue
            known[cell] = value_of(formula, known)
            text = written(formula[::-1] if cell in tier.mediators else formula)  # as the prompt has it
            steps = [text, _filled(text, known)]
            if len(formula) > 1 and any(term.kind != CELL for term in formula):
                steps.append(" + ".join(str(value_of((term,), known)) for term in formula))
            self.lines.append(f"{cell} = {' = '.join(steps)}, so {cell}={known[cell]}.")
        return Trace(self.lines, output_grid(tier, [known[cell] for cell in tier.outputs]))


def _filled(text: str, values: Mapping[str, int]) -> str:
    return _CELL_NAME.sub(lambda name: str(values[name[0]]), text)


def _together(parts: Sequence[str]) -> str:
    return parts[0] if len(parts) == 1 else f"({','.join(parts)})"
