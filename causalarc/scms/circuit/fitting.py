"""With hidden equations: the formulas that fit the demos, one output cell at a time.

Every source of a cell is shown, and each hidden value is added to one cell only, so the cells can be fitted apart.
The two terms of a formula are matched by their values over the demos, so the work grows with the number of terms and
not with the number of formulas.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from math import log2
from typing import NamedTuple

import numpy as np

from causalarc.errors import WorldError
from causalarc.grids.checks import Array
from causalarc.scms.circuit.cases import Digits, Sight, output_grid, sights_of
from causalarc.scms.circuit.formulas import KINDS, TABLES, Formula, Term, normal, terms_over, value_of
from causalarc.scms.circuit.levels import Tier
from causalarc.scms.circuit.wiring import Wiring
from causalarc.scms.inference.decoding import Decoder, Setting
from causalarc.scms.inference.interface import Belief, Causes, Chances, Rule, Unit, asked

MOST_ANSWERS = 3**8
_BEAM = 16
_FEW_FORMULAS = 64
_MOST_SPELLINGS = 6  # of one formula: (a+b) + (c+d) has the most


class _Terms:
    """The terms that may stand in one place of a formula. Without any, the place holds a term that is always 0."""

    def __init__(self, tier: Tier, kinds: Sequence[str]) -> None:
        cells = (*tier.inputs, *tier.outputs)
        places = {cell: place for place, cell in enumerate(cells)}
        self.terms = terms_over(cells[:-1], kinds)
        wiring = [(KINDS.index(kind), places[first], places[second]) for kind, first, second in self.terms]
        self._kinds, self._firsts, self._seconds = np.array(wiring, int).reshape(-1, 3).T
        # How many of them each output cell may use.
        self.counts = np.searchsorted(self._seconds, range(len(tier.inputs), len(cells))).clip(1).tolist()

    def values(self, cells: Array, chosen: Array | slice = np.s_[:]) -> Array:
        """From (cells, cases) to (terms, cases)."""
        if not self.terms:
            return np.zeros((1, cells.shape[1]), np.int8)
        entries = 9 * self._kinds[chosen, None] + 3 * cells[self._firsts[chosen]] + cells[self._seconds[chosen]]
        values: Array = TABLES.take(entries)
        return values

    def number(self, term: Term) -> int:
        swapped = Term(term.kind, term.second, term.first)
        return self.terms.index(term if term in self.terms else swapped)


@cache
def _places(tier: Tier) -> tuple[_Terms, _Terms]:
    first, second, *_ = (*tier.form, ())
    terms = _Terms(tier, first)
    return terms, terms if second == first else _Terms(tier, second)


class Match(NamedTuple):
    """Each of these first terms fits with each of these second ones."""

    firsts: list[int]
    seconds: list[int]


class _Row(NamedTuple):
    """Says that a formula's value in one sight, less its value in another, is `target`. Sight 0 counts as nothing."""

    plus: int
    minus: int
    target: int


def _keys(rows: Array) -> list[bytes]:
    keys: list[bytes] = np.ascontiguousarray(rows - rows // 3 * 3).view(f"V{rows.shape[1]}").ravel().tolist()
    return keys


def _hidden_of(unit: Sequence[Sight]) -> Digits | None:
    return next((sight.gauges for sight in unit if sight.gauges), None)


class Fits(Belief):
    """Every formula in the rule space is as likely as any other, unless the rule is `known`."""

    def __init__(self, tier: Tier, units: Sequence[Sequence[Sight]] = (), known: Wiring | None = None) -> None:
        self.tier, self.units, self.known = tier, units, known
        self._matches: dict[int, list[Match]] = {}
        self._wider: Fits | None = None  # a belief from part of the same evidence, whose matches are reused

    def condition(self, unit: Unit) -> "Fits":
        return Fits(self.tier, [*self.units, sights_of(self.tier, unit)], self.known)

    @cached_property
    def _table(self) -> tuple[Array, Array]:
        """The value of each term in each sight that has an output, after a column of zeros."""
        seen = [sight.inputs + sight.outputs for unit in self.units for sight in unit if sight.outputs]
        cells = np.array([(0,) * (len(self.tier.inputs) + self.tier.cells), *seen], np.int8).T
        first, second = _places(self.tier)
        values = first.values(cells)
        return values, values if second is first else second.values(cells)

    def _rows(self, place: int) -> Iterator[_Row]:
        """Where grey covers the cell's hidden value, only differences between the unit's sights tell anything."""
        cell, column = self.tier.outputs[place], 0
        slot = place - self.tier.cells + self.tier.width
        yield _Row(0, 0, 0)
        for unit in self.units:
            hidden = _hidden_of(unit)
            anchor = (0, 0) if slot < 0 else hidden and (0, hidden[slot])
            for sight in unit:
                column += sight.outputs is not None
                if sight.outputs is None or cell in sight.forced:
                    continue
                if anchor:
                    yield _Row(column, anchor[0], sight.outputs[place] - anchor[1])
                else:
                    anchor = column, sight.outputs[place]

    def matches(self, place: int) -> list[Match]:
        """All the formulas that fit the output cell in this place, in the order of their first terms."""
        if place not in self._matches:
            plus, minus, target = np.array(list(self._rows(place))).T
            numbers = self._candidates(place)
            tables = (table[own] for table, own in zip(self._table, numbers, strict=True))
            first, second = (table.take(plus, 1) - table.take(minus, 1) for table in tables)
            wanted: dict[bytes, list[int]] = defaultdict(list)
            for number, key in zip(numbers[1].tolist(), _keys(target.astype(np.int8) - second), strict=True):
                wanted[key].append(number)
            found: dict[bytes, list[int]] = defaultdict(list)
            for number, key in zip(numbers[0].tolist(), _keys(first), strict=True):
                if key in wanted:
                    found[key].append(number)
            self._matches[place] = self._allowed(place, [Match(firsts, wanted[key]) for key, firsts in found.items()])
        return self._matches[place]

    def _candidates(self, place: int) -> list[Array]:
        """The numbers of the first terms that may fit, and of the second ones."""
        if self._wider is None or not (matches := self._wider.matches(place)):
            return [np.arange(terms.counts[place]) for terms in _places(self.tier)]
        return [np.unique(np.concatenate(groups)) for groups in zip(*matches, strict=True)]

    def _allowed(self, place: int, matches: list[Match]) -> list[Match]:
        if self.known is None or (self._wider and self._wider.matches(place)):
            return matches
        formula = self.known.formulas[self.tier.outputs[place]]
        first, second, *_ = *map(_Terms.number, _places(self.tier), formula), 0
        return [Match([first], [second]) for match in matches if first in match.firsts and second in match.seconds]

    def _formula(self, first: int, second: int) -> Formula:
        numbered = zip(_places(self.tier), (first, second), strict=True)
        return tuple(terms.terms[number] for terms, number in numbered if terms.terms)

    def values(self, cells: Array, firsts: Array, seconds: Array) -> Array:
        """From (cells, cases) to (formulas, cases), for the formulas that have these terms."""
        first, second = _places(self.tier)
        values: Array = (first.values(cells, firsts) + second.values(cells, seconds)) % 3
        return values

    def unknown_bits(self) -> float:
        return self._unknown_bits

    @cached_property
    def _unknown_bits(self) -> float:
        """Once a cell has few formulas left, those that differ only in spelling count as one."""
        bits, (first, second) = 0.0, _places(self.tier)
        for matches in map(self.matches, range(self.tier.cells)):
            count = sum(len(firsts) * len(seconds) for firsts, seconds in matches)
            if count <= _FEW_FORMULAS:
                count = len({normal(self._formula(a, b)) for ones, others in matches for a in ones for b in others})
            elif first is second:  # each pair of different terms comes in both orders
                count = (count + sum(len({*firsts} & {*seconds}) for firsts, seconds in matches)) // 2
            bits += log2(count or 1)
        return bits

    def leaves_one_rule(self) -> bool:
        """Whether the formulas that fit each cell differ only in spelling."""
        for place in reversed(range(self.tier.cells)):
            matches = self.matches(place)
            if sum(len(firsts) * len(seconds) for firsts, seconds in matches) > _MOST_SPELLINGS:
                return False
            if len({normal(self._formula(a, b)) for firsts, seconds in matches for a in firsts for b in seconds}) != 1:
                return False
        return True

    def predict(self, question: Unit, most: int | None = None) -> Chances:
        """The chances are exact. With `most`, unlikely beginnings are dropped, and so a likelier answer may be."""
        belief = self.condition(asked(question))
        belief._wider = self
        if len(question) == 1:  # it shows no output, so it rules nothing out
            belief._matches = {place: self.matches(place) for place in range(self.tier.cells)}
        paths: list[tuple[float, Digits]] = [(1.0, ())]
        for place in range(self.tier.cells):
            if not belief.matches(place):
                return {}
            chances = belief._next_cell(place, [outputs for _, outputs in paths])
            paths = [
                (chance * step, (*outputs, value))
                for (chance, outputs), steps in zip(paths, chances.tolist(), strict=True)
                for value, step in enumerate(steps)
                if step
            ]
            # Rounded, so that the order among equal chances does not hang on floating-point noise.
            paths.sort(key=lambda path: (-float(f"{path[0]:.9e}"), path[1]))
            if most:
                del paths[max(most, _BEAM) :]
            elif len(paths) > MOST_ANSWERS:
                raise WorldError(f"circuit: more than {MOST_ANSWERS:,} answers are possible, too many to list")
        return {output_grid(self.tier, outputs): chance for chance, outputs in paths[:most]}

    def allows(self, question: Unit, outputs: Decoder, settings: Sequence[Setting]) -> Array:
        belief, left = self.condition(asked(question)), list(settings)
        for place in range(self.tier.cells):
            if not left or not belief.matches(place):
                return np.zeros(len(settings), bool)
            chances = belief._next_cell(place, [cells[:place] for cells in left]).tolist()
            left = [cells for cells, own in zip(left, chances, strict=True) if own[cells[place]]]
        return np.array([cells in left for cells in settings])

    def only_rule(self) -> Rule | None:
        return self.explain([])[0].rule() if self.leaves_one_rule() else None

    def possible_values(self, question: Unit, mediator: str) -> list[int]:
        return sorted({output[0][self.tier.outputs.index(mediator)] for output in self.predict(question)})

    def causes(self, effect: str) -> Causes:
        """No formula of the rule space cancels a source that it reads."""
        place, certain, possible = self.tier.outputs.index(effect), [], set[str]()
        for match in self.matches(place):
            read = [
                [set(terms.terms[number][1:]) for number in numbers]
                for terms, numbers in zip(_places(self.tier), match, strict=True)
                if terms.terms
            ]
            certain.append({cell for options in read for cell in set.intersection(*options)})
            possible.update(*(cells for options in read for cells in options))
        sure = set.intersection(*certain) if certain else ()
        return Causes(frozenset(sure), frozenset(possible))

    def _next_cell(self, place: int, beginnings: list[Digits]) -> Array:
        """The chance of each value of a cell in the last sight, after each beginning of its output."""
        tier, unit, cell = self.tier, self.units[-1], self.tier.outputs[place]
        if cell in unit[-1].forced:
            return np.eye(3)[[unit[-1].forced[cell]] * len(beginnings)]
        blank = (0,) * (len(tier.inputs) + tier.cells)
        hidden, slot = _hidden_of(unit), place - tier.cells + tier.width
        if slot < 0 or hidden:
            anchor, offset = blank, hidden[slot] if hidden and slot >= 0 else 0
        elif seen := next((sight for sight in unit if sight.outputs and cell not in sight.forced), None):
            assert seen.outputs
            anchor, offset = seen.inputs + seen.outputs, seen.outputs[place]
        else:
            return np.full((len(beginnings), 3), 1 / 3)
        cases = [(unit[-1].inputs + outputs + blank)[: len(blank)] for outputs in beginnings]
        cells, tallies = np.array([anchor, *cases], np.int8).T, []
        for terms, groups in zip(_places(tier), zip(*self.matches(place), strict=True), strict=True):
            values = terms.values(cells, np.concatenate(groups))
            changes = np.eye(3, dtype=int)[(values[:, 1:] - values[:, :1]) % 3]
            tallies.append(np.add.reduceat(changes, np.cumsum([0, *map(len, groups[:-1])])))
        pairs = np.einsum("mca,mcb->cab", *tallies)
        counts = np.stack([sum(pairs[:, a, (v - offset - a) % 3] for a in range(3)) for v in range(3)], 1)
        chances: Array = counts / counts.sum(1, keepdims=True)
        return chances

    def explain(self, question: Sequence[Sight], steps: int | None = None) -> tuple[Wiring, dict[str, int]]:
        """The first formula that fits each cell, and the hidden values of the question that go with them.

        A step is one formula tried against the demos, in a fixed order. The steps are counted from the place of the
        first that fits, which is how many a search would take. A cell for which none are left gets the first of all.
        """
        tier, formulas = self.tier, {}
        for place, cell in enumerate(tier.outputs):
            first, second = next(((firsts[0], seconds[0]) for firsts, seconds in self.matches(place)), (0, 0))
            if steps is not None:
                steps -= first * _places(tier)[1].counts[place] + second + 1
            formulas[cell] = self._formula(*((first, second) if steps is None or steps >= 0 else (0, 0)))
        hidden = dict(zip(tier.hidden, _hidden_of(question) or (0,) * tier.width, strict=True))
        for sight in question[:-1] if _hidden_of(question) is None else ():
            if sight.outputs:
                values = dict(zip(tier.inputs + tier.outputs, sight.inputs + sight.outputs, strict=True))
                free = {cell: name for cell, name in tier.noise.items() if cell not in sight.forced}
                hidden |= {name: (values[cell] - value_of(formulas[cell], values)) % 3 for cell, name in free.items()}
        return Wiring(tier, formulas), hidden
