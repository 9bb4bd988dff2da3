"""The circuit's inference, behind the interface that every certified world has."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import count, islice, repeat
from typing import Any

import numpy as np

from causalarc.errors import WorldError
from causalarc.grids.checks import Array, Grid
from causalarc.scms.circuit.cases import OutputCells, Sight, output_grid, sights_of
from causalarc.scms.circuit.certifying import place_of
from causalarc.scms.circuit.decoding import KnownRule, have_twins
from causalarc.scms.circuit.drafting import CircuitDrafter, Noise
from causalarc.scms.circuit.experiments import best_experiment
from causalarc.scms.circuit.fitting import Fits
from causalarc.scms.circuit.formulas import VALUES, cells_of
from causalarc.scms.circuit.ground_rules import read_printed
from causalarc.scms.circuit.levels import ROWS, Tier
from causalarc.scms.circuit.odds import choices_of
from causalarc.scms.circuit.programs import MOST_SEARCHED, program_of
from causalarc.scms.circuit.traces import HIGHEST_TRACED, Working
from causalarc.scms.circuit.wiring import MOST_LISTED, Wiring, ruled_cells
from causalarc.scms.engine import Units
from causalarc.scms.inference.interface import (
    Belief,
    Chances,
    Demand,
    Draft,
    Evidence,
    FrozenGrid,
    Inference,
    Proof,
    Proposal,
    Reach,
    Rule,
    Trace,
    Unit,
    asked,
    frozen,
)
from causalarc.scms.interventions import Intervention
from causalarc.scms.keyed import Pick, subkeys
from causalarc.scms.model import SCM

_POOL = 32  # units that are drawn for a task at a time
_GUESSES = 32
_SEARCHES = 3  # further outputs to check, where each takes a SAT search
_LEFT_ALONE = 256  # units that stand for unlimited L1 data


class CircuitInference(Inference):
    def __init__(self, world: SCM, tier: Tier) -> None:
        super().__init__(world)
        self.tier, self.prompts_state_the_rule = tier, tier.shown

    def prior(self, ground_rules: str = "") -> Fits | KnownRule:
        return KnownRule(read_printed(self.tier, ground_rules)) if self.tier.shown else Fits(self.tier)

    def learn(self, evidence: Evidence) -> Fits | KnownRule:
        if self.tier.shown:
            return self.prior(evidence.ground_rules)
        return Fits(self.tier, [sights_of(self.tier, unit) for unit in evidence.demos])

    def knowing(self, rule: Rule) -> Fits | KnownRule:
        wiring = Wiring.of(self.tier, rule)
        return KnownRule(wiring) if self.tier.shown else Fits(self.tier, known=wiring)

    def look_alikes(self, rule: Rule, rivals: bool = False) -> Fits | KnownRule:
        """A sample stands for all units, so a formula that differs from the true one very seldom may remain."""
        if self.tier.shown:
            return self.knowing(rule)
        tier, (inputs, hidden) = self.tier, self._left_alone
        values = Wiring.of(tier, rule).run(dict(zip(tier.inputs + tier.hidden, (*inputs, *hidden), strict=True)))
        parts = (
            map(tuple, np.transpose(part).tolist()) for part in (inputs, hidden, [values[y] for y in tier.outputs])
        )
        return Fits(tier, [[Sight(given, gauges, {}, outputs)] for given, gauges, outputs in zip(*parts, strict=True)])

    @cached_property
    def _left_alone(self) -> tuple[list[Array], list[Array]]:
        """The inputs and the hidden values of many units."""
        values = self.world.draw_units(subkeys(0, np.arange(_LEFT_ALONE)), {}).values
        return [values[name] for name in self.tier.signals * len(ROWS)], [values[name] for name in self.tier.hidden]

    def outputs(self, given: Grid | Array) -> OutputCells:
        return OutputCells(self.world, self.tier)

    def affordable_checks(self, question: Unit) -> int:
        searched = len(question) > 1 and self.tier.unknowns > MOST_LISTED
        return _SEARCHES if searched else super().affordable_checks(question)

    def certify(self, rule: Rule, evidence: Evidence, questions: Sequence[Unit]) -> list[Proof]:
        belief, proofs = self.learn(evidence), []
        for question in questions:
            sights, answer = sights_of(self.tier, question), frozen(question[-1].output)  # type: ignore[arg-type]
            proof: Proof = {"determined": belief.predict(asked(question), 2) == {answer: 1}}
            if proof["determined"] and question[-1].do:
                hidden = self.knowing(rule).explain(sights)[1]
                menu, choice = place_of(Wiring.of(self.tier, rule), sights, hidden)
                proof |= menu.proof(choice, counterfactual=len(sights) > 1)
            proofs.append(proof)
        return proofs

    def drafts(self, keys: Array, rules: Sequence[Rule], demand: Demand) -> list[Iterator[Draft]]:
        pools = self._noise(subkeys(keys[:, None], "unit", np.arange(_POOL)).ravel())
        picks = map(Pick, subkeys(keys, "offer").tolist())
        return [
            CircuitDrafter(
                Wiring.of(self.tier, rule), self._units(key, pools[task * _POOL : (task + 1) * _POOL]), pick, demand
            ).draft()
            for task, (key, rule, pick) in enumerate(zip(keys.tolist(), rules, picks, strict=True))
        ]

    def _noise(self, keys: Array) -> list[Noise]:
        tier, values = self.tier, self.world.draw_units(keys, {}).values
        signals, hidden = (np.array([values[n] for n in names]).T.tolist() for names in (tier.signals, tier.hidden))
        named = map(dict, map(zip, repeat(tier.hidden), hidden))
        return list(map(Noise, keys.tolist(), values["covered"].tolist(), map(tuple, signals), named))

    def _units(self, key: int, pool: list[Noise]) -> Iterator[Noise]:
        for start in count(_POOL, _POOL):
            yield from pool
            pool = self._noise(subkeys(key, "unit", start + np.arange(_POOL)))

    def below(self, evidence: Evidence, question: Unit, most: int | None = None) -> Chances:
        """With shown equations no demo is needed, and the evidence of L2 is the intervention's words."""
        if self.tier.shown and len(question) == 1 and question[0].do:
            return self.blind(evidence, question, most)
        chances = super().below(evidence, question, most and most + 1)
        # No answer is all black.
        rest = 1 - (chances.pop(output_grid(self.tier, [0] * self.tier.cells), 0) if len(chances) > 1 else 0)
        return {output: chance / rest for output, chance in islice(chances.items(), most)}

    def blind(self, evidence: Evidence, question: Unit, most: int | None = None) -> Chances:
        """It sees the inputs that were set, and weighs every fair choice of other cells to set."""
        sights = sights_of(self.tier, [*question[:-1], question[-1]._replace(do=None)])
        wiring, hidden = self.learn(evidence).explain(sights)
        odds = choices_of(wiring, sights[-1].inputs, hidden)
        return self._shares(odds.answers[:, odds.fair], most)

    def within(self, steps: int, evidence: Evidence, question: Unit) -> FrozenGrid:
        """The answer of one whose search for the formulas, or for the hidden values, ends after so many steps."""
        tier, sights = self.tier, sights_of(self.tier, question)
        wiring, hidden = self.learn(evidence).explain(sights, steps)
        values = wiring.run(dict(zip(tier.inputs, sights[-1].inputs, strict=True), **hidden), sights[-1].forced)
        return output_grid(tier, [values[cell] for cell in tier.outputs])

    def guesses(self, rule: Rule, evidence: Evidence, question: Unit, seen: Counter[Hashable]) -> Chances:
        """With hidden equations the guesser is told all that the ceiling allows, which puts the bound to the test."""
        if self.tier.shown:
            return self.below(evidence, question, _GUESSES)
        sights = sights_of(self.tier, question)
        menu, choice = place_of(Wiring.of(self.tier, rule), sights, self.knowing(rule).explain(sights)[1])
        return self._shares(menu.odds.answers[:, choice, menu.odds.fair[choice]], _GUESSES)

    def _shares(self, answers: Array, most: int | None) -> Chances:
        counts = Counter(map(tuple, answers.T.tolist()))
        return {output_grid(self.tier, outputs): n / counts.total() for outputs, n in counts.most_common(most)}

    def offered(self) -> list[Intervention]:
        return [Intervention.of(**dict.fromkeys(self.tier.inputs + self.tier.settable, value)) for value in VALUES]

    def not_ruled_out(self, evidence: Evidence) -> Fits | KnownRule:
        """The review of an episode goes through the experimenter's beliefs again, so the latest are kept."""
        if self.tier.shown:
            return self.learn(evidence)
        units = (sights_of(self.tier, unit) for unit in evidence.demos)
        return _fits(self.tier, tuple(tuple((*s[:2], (*s.forced.items(),), s.outputs) for s in unit) for unit in units))

    def best_experiment(self, evidence: Evidence, reach: Reach) -> Proposal | None:
        belief = self.not_ruled_out(evidence)
        return best_experiment(belief, reach) if isinstance(belief, Fits) else None

    def trace(self, evidence: Evidence, question: Unit) -> Trace:
        tier, level = self.tier, self.world.options.model_dump()["level"]
        if level > HIGHEST_TRACED:
            raise WorldError(f"level {level} needs more search than one can hold; use levels 1 to {HIGHEST_TRACED}")
        working, intervened = Working(tier, sights_of(tier, question)), bool(question[-1].do)
        if tier.shown:
            return working.with_shown_equations(read_printed(tier, evidence.ground_rules), intervened)
        return working.with_hidden_equations([sights_of(tier, unit) for unit in evidence.demos], intervened)

    def names(self) -> dict[str, str]:
        tier = self.tier
        shared = {u: "the value that a{0}, b{0} and c{0} share when left alone".format(u[1:]) for u in tier.signals}
        return shared | {name: name for name in (*tier.hidden, *tier.inputs, *tier.mediators, *tier.outputs)}

    def states_rule_space(self) -> bool:
        return True

    def in_doubt(self, rule: Rule, units: Units) -> Array:
        """Under grey it is the mediators that must be told, from the factual output, and by the same formulas."""
        tier, wiring, drawn = self.tier, Wiring.of(self.tier, rule), units.values
        if not tier.shown:
            return super().in_doubt(rule, units)
        sources = zip(tier.inputs + tier.hidden, (*tier.signals * len(ROWS), *tier.hidden), strict=True)
        values = wiring.run({name: drawn[source].astype(np.int8) for name, source in sources})
        return have_twins(wiring, {h: np.where(drawn["covered"], values[m], values[h]) for m, h in tier.noise.items()})

    def mediators(self, rule: Rule) -> Sequence[str]:
        return self.tier.mediators or self.tier.outputs[:-1]

    def possible_causes(self) -> dict[str, Sequence[str]]:
        """Shown equations print the graph."""
        tier = self.tier
        return {} if tier.shown else {y: tier.inputs + tier.outputs[:place] for place, y in enumerate(tier.outputs)}

    def program(self, belief: Belief) -> str | None:
        assert isinstance(belief, Fits | KnownRule)
        if self.tier.unknowns > MOST_SEARCHED:
            return None
        return program_of(belief.wiring if isinstance(belief, KnownRule) else belief.explain(())[0])

    def idle_edges(self, rule: Rule) -> set[tuple[str, str]]:
        tier, wiring = self.tier, Wiring.of(self.tier, rule)
        read = {cell: cells_of(formula) for cell, formula in {**wiring.formulas, **wiring.equations}.items()}
        if not tier.shown and len(tier.form) > 1:
            read = {
                term_name(cell, place): cells_of((term,))
                for cell in ruled_cells(tier)
                for place, term in enumerate(wiring.formulas[cell])
            }
        variables = self.world.structure.variables
        return {
            (parent, cell)
            for cell, sources in read.items()
            for parent in variables[cell].parents
            if variables[parent].role != "rule" and parent not in sources
        }


@lru_cache(maxsize=48)
def _fits(tier: Tier, units: tuple[tuple[Any, ...], ...]) -> Fits:
    return Fits(tier, [[Sight(a, b, dict(forced), outputs) for a, b, forced, outputs in unit] for unit in units])


def term_name(cell: str, place: int) -> str:
    return f"{cell}_{('first', 'second')[place]}"
