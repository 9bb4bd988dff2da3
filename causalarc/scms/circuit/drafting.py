"""Chooses the units and interventions of one task.

The questions come first, and are kept by the tables that their ceilings come from. The demos are then drawn until they
leave one rule, whatever is asked. So "the answer is settled" is no clue to any answer.
"""

from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from typing import NamedTuple, TypeAlias

from causalarc.errors import WorldError
from causalarc.scms.circuit.cases import Digits, Sight, any_inputs, differing_inputs, setting, sights_of, some_cells
from causalarc.scms.circuit.certifying import menu_of, only_fit
from causalarc.scms.circuit.fitting import Fits
from causalarc.scms.circuit.formulas import VALUES
from causalarc.scms.circuit.levels import ROWS
from causalarc.scms.circuit.odds import MOST_UNITS
from causalarc.scms.circuit.wiring import Wiring
from causalarc.scms.inference.interface import Demand, Draft, Drafted, Evidence, Proof, Unit
from causalarc.scms.keyed import Pick

_MOST_TRIES = 2000
_PATIENCE = 20_000  # over the size of the circuit: how many sets of demos are tried
_FEWEST_CHOICES = 8  # from level 4, so that the intervention's words cannot be guessed
_Inputs: TypeAlias = set[tuple[Digits, Digits | None]]


class Noise(NamedTuple):
    key: int
    covered: bool
    signals: Digits
    hidden: dict[str, int]


class _Case(NamedTuple):
    """A unit and what is shown of it. Every sight is under an intervention, but for the first if it is `factual`."""

    noise: Noise
    sights: list[Sight]
    factual: bool


class CircuitDrafter:
    def __init__(self, wiring: Wiring, units: Iterator[Noise], pick: Pick, demand: Demand) -> None:
        self.wiring, self.tier, self.units, self.pick, self.demand = wiring, wiring.tier, units, pick, demand

    def draft(self) -> Iterator[Draft]:
        """There is just one: a second would be more tries than the ceilings allow for."""
        if self.demand.null_effects:
            raise WorldError("circuit: each of its interventions has an effect, so it takes no null_effects")
        taken: _Inputs = set()
        l2, l2_proof = self._intervened(taken, counterfactual=False)
        l3, l3_proof = self._intervened(taken, counterfactual=True)
        questions, proofs = [self._observed(taken), l2, l3], [{}, l2_proof, l3_proof]
        train, fresh = self._demos(taken)

        def certify(evidence: Evidence, asked: Sequence[Unit]) -> list[Proof]:
            shown = [sights_of(self.tier, unit) for unit in (*evidence.demos, *asked)]
            if shown != [case.sights for case in (*train, *fresh, *questions)]:
                raise WorldError("circuit: its grids differ from those that its certificates were made for")
            return [{"determined": True, **proof} for proof in proofs]

        l1_unit, l2_unit, l3_unit = map(self._drafted, questions)
        demos = [list(map(self._drafted, cases)) for cases in (train, fresh)]
        yield Draft(demos[0], demos[1], (l1_unit, l2_unit, l3_unit), certify=certify)

    def _drafted(self, case: _Case) -> Drafted:
        changes = [
            ("set-inputs-and-cells" if sight.forced else "set-inputs", setting(self.tier, sight.inputs, sight.forced))
            for sight in case.sights[case.factual :]
        ]
        return Drafted(case.noise.key, changes)

    def _units(self, covered: bool, most: int = _MOST_TRIES) -> Iterator[Noise]:
        return islice((noise for noise in self.units if noise.covered == covered), most)

    def _values(self, noise: Noise, inputs: Digits, forced: dict[str, int] | None = None) -> dict[str, int]:
        return self.wiring.run(dict(zip(self.tier.inputs, inputs, strict=True), **noise.hidden), forced)

    def _sight(self, noise: Noise, inputs: Digits | None = None, forced: dict[str, int] | None = None) -> Sight:
        inputs = inputs or noise.signals * len(ROWS)
        outputs = tuple(map(self._values(noise, inputs, forced).__getitem__, self.tier.outputs))
        return Sight(inputs, self._gauges(noise), forced or {}, outputs)

    def _unrun(self, noise: Noise) -> Sight:
        return Sight(noise.signals * len(ROWS), self._gauges(noise), {}, None)

    def _gauges(self, noise: Noise) -> Digits | None:
        return None if noise.covered else self.wiring.gauges(noise.hidden)

    def _settled(self, noise: Noise, sights: Sequence[Sight]) -> bool:
        """With hidden equations the demos will see to it."""
        return not self.tier.shown or only_fit(self.wiring, sights, noise.hidden)

    def _observed(self, taken: _Inputs) -> _Case:
        for noise in self._units(covered=False):
            sight = self._sight(noise)
            fair = any(sight.outputs or ()) and not (self.tier.shown and sight.outputs == sight.gauges)
            if fair and self._settled(noise, [sight]) and _take(taken, sight):
                return _Case(noise, [sight], factual=True)
        raise WorldError("circuit: it found no L1 question")

    def _intervened(self, taken: _Inputs, counterfactual: bool) -> tuple[_Case, Proof]:
        tier, pick = self.tier, self.pick
        drawn_first = tier.shown and counterfactual
        fewest = _FEWEST_CHOICES if tier.sets > 1 and not drawn_first else 1
        for noise in self._units(counterfactual, MOST_UNITS if drawn_first and tier.sets > 1 else _MOST_TRIES):
            inputs, before = differing_inputs(tier, pick), [self._sight(noise)] if counterfactual else []
            forced = self._mediators(noise, inputs) if drawn_first else {}
            if forced is None:
                continue
            menu = menu_of(self.wiring, [*before, Sight(inputs, None, forced, None)], noise.hidden)
            if len(menu.choices) < fewest or menu.ceilings[menu.choices].max() > self.demand.ceiling:
                continue
            choice = pick.one(menu.choices.tolist())
            sights = [*before, self._sight(noise, inputs, menu.odds.forced(choice))]
            fair = menu.odds.fair[choice, menu.odds.member] and self._settled(noise, sights)
            if fair and _take(taken, self._unrun(noise), sights[-1]):
                return _Case(noise, sights, counterfactual), menu.proof(choice, counterfactual)
        rung = "L3" if counterfactual else "L2"
        raise WorldError(f"circuit: it found no {rung} question with a ceiling of at most {self.demand.ceiling}")

    def _mediators(self, noise: Noise, inputs: Digits) -> dict[str, int] | None:
        """New values for some, unless the new inputs would change none of the others."""
        before, after = self._values(noise, noise.signals * len(ROWS)), self._values(noise, inputs)
        cells = some_cells(self.tier, self.pick, self.tier.sets)
        if all(before[cell] == after[cell] for cell in self.tier.mediators if cell not in cells):
            return None
        return {cell: (after[cell] + self.pick.between(1, 2)) % 3 for cell in cells}

    def _demos(self, taken: _Inputs) -> tuple[list[_Case], list[_Case]]:
        """The L1 demos are drawn once: were they chosen to suit the rule, they would tell look-alikes apart."""
        demand, changes = self.demand, range(self.demand.counterfactuals)
        # The last is like an L3 question, to show that what is hidden stays the same.
        units = [self._new(taken, covered=0 < number == demand.demos - 1) for number in range(demand.demos)]
        observed = [(noise, self._sight(noise)) for noise in units]
        for _ in range(_PATIENCE // (self.tier.cells * self.tier.width)):
            used, sets_cell = set(taken), cycle((False, self.tier.sets > 0))
            train = [
                _Case(noise, [first, *(self._lesson(used, noise, next(sets_cell)) for _ in changes)], True)
                for noise, first in observed
            ]
            units = [self._new(used, covered=False) for _ in range(demand.interventional)]
            fresh = [_Case(noise, [self._lesson(used, noise, next(sets_cell))], False) for noise in units]
            if self.tier.shown or Fits(self.tier, [case.sights for case in train + fresh]).leaves_one_rule():
                return train, fresh
        raise WorldError("circuit: it found no demos that single out its rule; raise interventional")

    def _new(self, taken: _Inputs, covered: bool) -> Noise:
        """A unit whose input, left alone, no other has."""
        for noise in self._units(covered):
            if _take(taken, self._unrun(noise)):
                return noise
        raise WorldError("circuit: this level has too few different inputs; lower demos or interventional")

    def _lesson(self, taken: _Inputs, noise: Noise, sets_cell: bool) -> Sight:
        """It sets the inputs at random, and perhaps a cell that the input does not draw."""
        tier, pick = self.tier, self.pick
        for _ in range(_MOST_TRIES):
            cells = some_cells(tier, pick, int(sets_cell))
            sight = self._sight(noise, any_inputs(tier, pick), {cell: pick.one(VALUES) for cell in cells})
            if _take(taken, sight):
                return sight
        raise WorldError("circuit: this level has too few different inputs; lower counterfactuals")


def _take(taken: _Inputs, *sights: Sight) -> bool:
    """Whether no other pair of the task has one of these inputs. If so, none may from now on."""
    inputs = {(sight.inputs, sight.gauges) for sight in sights}
    new = taken.isdisjoint(inputs)
    if new:
        taken |= inputs
    return new
