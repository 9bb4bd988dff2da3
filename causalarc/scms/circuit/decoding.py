"""With shown equations: the hidden values that fit what is seen of a unit."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

import numpy as np

from causalarc.errors import WorldError
from causalarc.grids.checks import Array
from causalarc.scms.circuit.cases import Sight, output_grid, sights_of
from causalarc.scms.circuit.fitting import MOST_ANSWERS
from causalarc.scms.circuit.formulas import VALUES, Formula
from causalarc.scms.circuit.unknowns import Equation, GateTerm, search, solutions, table_of
from causalarc.scms.circuit.wiring import MOST_LISTED, Wiring, combinations_of, number_of
from causalarc.scms.inference.decoding import Decoder, Setting
from causalarc.scms.inference.interface import Belief, Chances, Unit, asked
from causalarc.scms.keyed import Rng, subkeys

_SAMPLE = 256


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


class KnownRule(Belief):
    """The rule is known and each unit has its own hidden values, so a demo teaches nothing."""

    def __init__(self, wiring: Wiring) -> None:
        self.wiring, self.tier = wiring, wiring.tier

    def condition(self, unit: Unit) -> "KnownRule":
        return self

    def unknown_bits(self) -> float:
        return 0

    def predict(self, question: Unit, most: int | None = None) -> Chances:
        """With `most`, where very many hidden values fit, the chances are the shares among some of them."""
        *before, last = sights_of(self.tier, question)
        tier, equations = self.tier, equations_of(self.wiring, [*before, last._replace(outputs=None)])
        limit = _SAMPLE if most and tier.unknowns > MOST_LISTED else MOST_ANSWERS
        if equations:
            hidden = np.array(list(islice(solutions(tier.unknowns, equations), limit + 1)), np.int8).T
        elif tier.unknowns <= MOST_LISTED:
            hidden = combinations_of(tier.unknowns)
        else:
            hidden = Rng(subkeys(0, np.arange(tier.unknowns))).integers(0, 2, limit + 1)
        if not hidden.size:
            return {}
        if hidden.shape[1] > limit and not most:
            raise WorldError(f"circuit: more than {limit:,} sets of hidden values are possible, too many to list")
        given = dict(zip(tier.inputs + tier.hidden, (*last.inputs, *hidden), strict=True))
        values = self.wiring.run(given, last.forced)
        answers = np.array([np.broadcast_to(values[cell], hidden.shape[1]) for cell in tier.outputs]).T.tolist()
        counts = Counter(sorted(map(tuple, answers)))
        return {output_grid(tier, outputs): count / len(answers) for outputs, count in counts.most_common(most)}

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
