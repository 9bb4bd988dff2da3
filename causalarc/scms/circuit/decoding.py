"""With shown equations: the hidden values that fit what is seen of a unit."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import islice

import numpy as np

from causalarc.errors import WorldError
from causalarc.grids.checks import Array
from causalarc.scms.circuit.cases import Sight, output_grid, sights_of
from causalarc.scms.circuit.fitting import MOST_ANSWERS
from causalarc.scms.circuit.formulas import VALUES, Formula, cells_of, value_of
from causalarc.scms.circuit.unknowns import Equation, GateTerm, search, solutions, table_of
from causalarc.scms.circuit.wiring import MOST_LISTED, Wiring, combinations_of, number_of
from causalarc.scms.inference.decoding import Decoder, Setting
from causalarc.scms.inference.interface import Belief, Chances, Rule, Unit, asked
from causalarc.scms.keyed import Rng, subkeys

_SAMPLE = 256
_MOST_COMPARED = 10  # hidden values


def equations_of(wiring: Wiring, unit: Sequence[Sight]) -> list[Equation]:
    """What the gauges and the outputs that are seen say of the hidden values."""
    tier = wiring.tier
    # A cell that a formula reads is a function of one hidden value: its place, and the cell's value for each of its.
    cells = {name: (place, VALUES) for place, name in enumerate(tier.hidden)}

    def equation(formula: Formula, total: int) -> Equation:
        gates = (GateTerm(table_of(kind, cells[a][1], cells[b][1]), cells[a][0], cells[b][0]) for kind, a, b in formula)
        return Equation(tuple(gates), total)

    found = []
    for sight in unit:
        found += [
            equation(wiring.formulas[g], value) for g, value in zip(tier.gauges, sight.gauges or (), strict=False)
        ]
        if sight.outputs is None:
            continue
        inputs = dict(zip(tier.inputs, sight.inputs, strict=True))
        for place, name in enumerate(tier.mediators):
            added = inputs[wiring.formulas[name][0].first]
            cells[name] = place, tuple(sight.forced.get(name, (value + added) % 3) for value in VALUES)  # type: ignore[assignment]
        seen = zip(tier.outputs, sight.outputs, strict=True)
        found += [equation(wiring.equations[cell], value) for cell, value in seen if cell not in sight.forced]
    return list(dict.fromkeys(found))


def have_twins(wiring: Wiring, hidden: Mapping[str, Array]) -> Array:
    """Whether other hidden values give the same gauges. Among very many, only those that differ in one are tried."""
    tier = wiring.tier
    if tier.unknowns <= _MOST_COMPARED:
        readings = number_of(wiring.gauges(dict(zip(tier.hidden, combinations_of(tier.unknowns), strict=True))))
        _, places, counts = np.unique(readings, return_inverse=True, return_counts=True)
        return np.asarray(counts[places[number_of(hidden[name] for name in tier.hidden)]] > 1)
    twins = []
    for name in tier.hidden:
        formulas = [wiring.formulas[gauge] for gauge in tier.gauges if name in cells_of(wiring.formulas[gauge])]
        moved = {**hidden, name: (hidden[name] + np.array([[1], [2]], np.int8)) % 3}
        twins += list(np.all([value_of(each, moved) == value_of(each, hidden) for each in formulas], axis=0))
    return np.asarray(np.any(twins, axis=0))


@lru_cache(maxsize=8)
def _listed(unknowns: int, equations: tuple[Equation, ...], most: int) -> list[tuple[int, ...]]:
    """Several questions may be asked of one unit, and a search can take seconds."""
    return list(islice(solutions(unknowns, equations), most))


class KnownRule(Belief):
    """The rule is known and each unit has its own hidden values, so a demo teaches nothing."""

    def __init__(self, wiring: Wiring) -> None:
        self.wiring, self.tier = wiring, wiring.tier

    def condition(self, unit: Unit) -> "KnownRule":
        return self

    def unknown_bits(self) -> float:
        return 0

    def only_rule(self) -> Rule:
        return self.wiring.rule()

    def predict(self, question: Unit, most: int | None = None) -> Chances:
        """With `most`, where very many hidden values fit, the chances are the shares among some of them."""
        answers = self._cases(question, self.tier.outputs, most).tolist()
        counts = Counter(sorted(map(tuple, answers)))
        return {output_grid(self.tier, outputs): count / len(answers) for outputs, count in counts.most_common(most)}

    def possible_values(self, question: Unit, mediator: str) -> list[int]:
        return sorted(set(self._cases(question, [mediator]).ravel().tolist()))

    def _cases(self, question: Unit, cells: Sequence[str], most: int | None = None) -> Array:
        """These cells in the last sight, as (sets of hidden values that fit, cells)."""
        *before, last = sights_of(self.tier, question)
        tier, equations = self.tier, equations_of(self.wiring, [*before, last._replace(outputs=None)])
        limit = _SAMPLE if most and tier.unknowns > MOST_LISTED else MOST_ANSWERS
        if equations:
            hidden = np.array(_listed(tier.unknowns, tuple(equations), limit + 1), np.int8).T
        elif tier.unknowns <= MOST_LISTED:
            hidden = combinations_of(tier.unknowns)
        else:
            hidden = Rng(subkeys(0, np.arange(tier.unknowns))).integers(0, 2, limit + 1)
        if not hidden.size:
            return np.zeros((0, len(cells)), np.int8)
        if hidden.shape[1] > limit and not most:
            raise WorldError(f"circuit: more than {limit:,} sets of hidden values are possible, too many to list")
        given = dict(zip(tier.inputs + tier.hidden, (*last.inputs, *hidden), strict=True))
        values = self.wiring.run(given, last.forced)
        return np.array([np.broadcast_to(values[cell], hidden.shape[1]) for cell in cells]).T

    def allows(self, question: Unit, outputs: Decoder, settings: Sequence[Setting]) -> Array:
        tier, (*before, last) = self.tier, sights_of(self.tier, asked(question))
        if tier.unknowns <= MOST_LISTED and not equations_of(self.wiring, [*before, last]):
            given = dict(zip(tier.inputs + tier.hidden, (*last.inputs, *combinations_of(tier.unknowns)), strict=True))
            values = self.wiring.run(given, last.forced)
            return np.isin(number_of(np.transpose(settings)), number_of(values[cell] for cell in tier.outputs))

        def possible(cells: Setting) -> bool:
            if any(last.forced.get(cell, value) != value for cell, value in zip(tier.outputs, cells, strict=True)):
                return False
            return any(solutions(tier.unknowns, equations_of(self.wiring, [*before, last._replace(outputs=cells)])))

        return np.array(list(map(possible, settings)))

    def explain(self, question: Sequence[Sight], steps: int | None = None) -> tuple[Wiring, dict[str, int]]:
        """The rule, and hidden values that fit the question; with `steps`, those that a search has by then."""
        unknowns = self.tier.unknowns
        equations = equations_of(self.wiring, [*question[:-1], question[-1]._replace(outputs=None)])
        if steps is None:
            hidden = next(solutions(unknowns, equations), (0,) * unknowns)
        else:
            hidden = search(unknowns, equations, steps)
        return self.wiring, dict(zip(self.tier.hidden, hidden, strict=True))
