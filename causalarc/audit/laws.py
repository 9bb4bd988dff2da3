"""The laws of a causal model, tried on a sample of a world's units."""

from collections.abc import Callable, Iterable, Iterator

import networkx as nx
import numpy as np

from causalarc.errors import WorldError
from causalarc.grids.replay import same
from causalarc.scms.changes import Set
from causalarc.scms.engine import Outcome, evaluate
from causalarc.scms.interventions import Intervention
from causalarc.scms.keyed import Pick, key_of, subkeys
from causalarc.scms.model import SCM

_UNITS = 48
_ALONE = 4


def _differing(first: Outcome, second: Outcome, names: Iterable[str] | None = None) -> str | None:
    """The first variable, causes first, that is not the same for every unit."""
    return next((name for name in names or first if not all(map(same, first.each(name), second.each(name)))), None)


class Laws:
    """Each law is a method that yields what it finds wrong."""

    def __init__(self, world: SCM, seed: int) -> None:
        self.world, self.keys = world, subkeys(key_of("audit", seed), np.arange(_UNITS))
        self.factual = self._drawn(self.keys)
        # An empty grid cannot be written as a constant, and no task would use its unit.
        usable = [all(self.factual.each(name)[row].size for name in self.factual) for row in range(_UNITS)]
        if not any(usable):
            raise WorldError(f"{world.name}: every unit has an empty grid")
        self.keys, self.factual = self.keys[usable], self.factual.take(np.flatnonzero(usable))

    def _drawn(self, keys: np.ndarray) -> Outcome:
        return self.world.run(self.world.draw_units(keys, self.world.draw_rules(subkeys(keys, "rule"))))

    def _afresh(self, interventions: list[Intervention]) -> Outcome:
        """Without reusing factual values, which would make the laws hold by construction."""
        return evaluate(self.world, self.world.structure, self.factual.units, interventions)

    def _forcing(self, name: str, shift: int) -> list[Intervention]:
        values = self.factual.each(name)
        return [Intervention.of(Set(variable=name, value=values[row - shift])) for row in range(len(values))]

    def units_depend_on_their_key_alone(self) -> Iterator[str]:
        if name := _differing(self.factual, self._drawn(self.keys)):
            yield f"{name} differs when the same units are drawn again"
        for row in range(min(_ALONE, len(self.keys))):
            if name := _differing(self.factual.take([row]), self._drawn(self.keys[row : row + 1])):
                yield f"{name} depends on the other units in its batch"

    def an_empty_do_changes_nothing(self) -> Iterator[str]:
        if name := _differing(self.factual, self._afresh([Intervention()] * len(self.keys))):
            yield f"{name} changed"

    def a_forced_variable_takes_its_value(self) -> Iterator[str]:
        for name in self.factual:
            values = self.factual.each(name)
            if not all(map(same, self._afresh(self._forcing(name, 1)).each(name), [values[-1], *values[:-1]])):
                yield f"{name} did not take the value that was set"

    def forcing_the_factual_value_gives_the_factual_world(self) -> Iterator[str]:
        for forced in self.factual:
            if name := _differing(self.factual, self._afresh(self._forcing(forced, 0))):
                yield f"{name} changed when {forced} was set to its own value"

    def non_descendants_keep_their_values(self) -> Iterator[str]:
        graph = type(self.world)(**self.world.options.model_dump()).graph
        for forced in self.factual:
            others = [name for name in self.factual if name != forced and name not in nx.descendants(graph, forced)]
            if others and (name := _differing(self.factual, self._afresh(self._forcing(forced, 1)), others)):
                yield f"{name} changed with {forced}, which is not among its causes"

    def a_counterfactual_draws_no_noise(self) -> Iterator[str]:
        for kind in self.world.structure.offers:
            proposed = (
                self.world.propose(kind, Pick(key), self.factual, row) for row, key in enumerate(self.keys.tolist())
            )
            interventions = [intervention or Intervention() for intervention in proposed]
            stored = [Intervention.model_validate_json(each.model_dump_json()) for each in interventions]
            if name := _differing(self.world.counterfactual(self.factual, interventions), self._afresh(stored)):
                yield f"{name} differs between two runs of the same counterfactual ({kind})"

    def the_input_determines_the_output(self) -> Iterator[str]:
        if self.world.separating:
            return
        for name in self.world.structure.named("exogenous"):
            other = self._afresh(self._forcing(name, 1))
            shown, made = (map(same, self.factual.each(grid), other.each(grid)) for grid in ("input", "output"))
            allowed = self._allowed(self.factual) & self._allowed(other)
            if any(ok and unseen and not kept for ok, unseen, kept in zip(allowed, shown, made, strict=True)):
                yield f"{name} changes the output and not the input; such a world needs certificates"

    def _allowed(self, outcome: Outcome) -> np.ndarray:
        tests = self.world.structure.tests("every pair", "factual pairs")
        passed: np.ndarray = np.ones(len(self.keys), bool)
        for name in tests:
            passed = passed & self.world.passes(name, outcome)
        return passed


_LAWS: tuple[Callable[[Laws], Iterator[str]], ...] = (
    Laws.units_depend_on_their_key_alone,
    Laws.an_empty_do_changes_nothing,
    Laws.a_forced_variable_takes_its_value,
    Laws.forcing_the_factual_value_gives_the_factual_world,
    Laws.non_descendants_keep_their_values,
    Laws.a_counterfactual_draws_no_noise,
    Laws.the_input_determines_the_output,
)


def broken_laws(world: SCM, seed: int = 0) -> dict[str, str | None]:
    """For each law, the first thing found against it, or None."""
    trial, found = Laws(world, seed), {}
    for law in _LAWS:
        try:
            fault = next(law(trial), None)
        except WorldError as error:
            fault = str(error)
        found[law.__name__.replace("_", " ")] = fault
    return found
