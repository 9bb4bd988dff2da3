"""What each faulty reasoner would answer to one question, and which of them a wrong answer agrees with."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import product
from math import prod
from random import Random
from typing import NamedTuple

import numpy as np

from causalarc.errors import WorldError
from causalarc.grids.batch import unstack
from causalarc.grids.checks import Array, Grid
from causalarc.grids.replay import replays, same
from causalarc.scms.certified import CertifiedSCM
from causalarc.scms.domains import Finite
from causalarc.scms.engine import Outcome, Units, call, evaluate
from causalarc.scms.inference.decoding import Setting
from causalarc.scms.inference.interface import Belief, FrozenGrid, Unit, asked, frozen
from causalarc.scms.inference.slips import slips
from causalarc.scms.interventions import Intervention
from causalarc.scms.keyed import subkeys
from causalarc.scms.structure import Structure

KINDS = ("ignored_intervention", "observed_instead", "wrong_cause", "copied_factual", "no_abduction")
OTHER = "other"
_MOST_REVISIONS = 1024  # joint values of the hidden causes of what is set; of more, so many are drawn


class Diagnosis(NamedTuple):
    """Of one wrong answer. Its peers are the wrong answers that are as far from the right one; see `slips`."""

    fits: dict[str, float]  # the kinds that it fits, each with the share that fit among itself and its peers
    chance: dict[str, float]  # for each kind and for `other`, the chance that a peer fits, unless that is 0


class FaultyReasoners:
    """For one question at L2 or L3, which comes with its answer and the key of its unit, under the world's rule."""

    def __init__(self, world: CertifiedSCM, question: Unit, unit: int) -> None:
        self.world, self.structure, self.inference = world, world.structure, world.inference()
        self.question, self.unit = question, unit
        self.do = question[-1].do or Intervention()
        self.forced = frozenset(change.variable for change in self.do.changes)
        self.outputs = self.inference.outputs(question[-1].input)
        self.answer = np.asarray(question[-1].output)
        right = self._setting(self.answer)
        if right is None:
            raise WorldError(f"{world.name}: no values of its variables draw the right answer")
        self.right = right

    def diagnose(self, answer: Grid) -> Diagnosis:
        wrong, most = self._setting(answer), self.inference.affordable_checks(self.question)
        if wrong is None:
            # The world cannot draw it from this input, so it has no peers, and chance would not give a fit.
            grid = frozen(answer)
            return Diagnosis({kind: 1 / (most + 1) for kind, own in self._listed.items() if grid in own}, {OTHER: 1.0})
        peers, whole = slips(self.outputs, self.right, wrong, self.forced, most, Random(f"{self.unit} {wrong}"))
        settings = [wrong, *peers]
        grids = list(map(frozen, self.outputs.draw(settings)))
        fitting = {kind: np.array([grid in own for grid in grids]) for kind, own in self._listed.items()}
        fitting |= {
            kind: belief.allows(unit, self.outputs, settings) for kind, (belief, unit) in self._believed.items()
        }
        fitting = {kind: fitting[kind] for kind in KINDS if kind in fitting}
        fits = {kind: float(each.mean()) for kind, each in fitting.items() if each[0]}
        fitting[OTHER] = ~np.any(list(fitting.values()), axis=0)
        # In a sample the answer itself must not count, or a fit would raise its own chance.
        chance = {kind: float(each[0 if whole else 1 :].mean()) for kind, each in fitting.items()}
        return Diagnosis(fits, {kind: share for kind, share in chance.items() if share})

    def _setting(self, grid: Grid | Array) -> Setting | None:
        try:
            return next(iter(self.outputs.read(grid)), None)
        except WorldError:  # a search found none
            return None

    @cached_property
    def _believed(self) -> dict[str, tuple[Belief, Unit]]:
        """The reasoners whose answers may be too many to list: what each believes, and what it is shown."""
        rule, question, found = self.world.rule, asked(self.question), {}
        # A world's own inference need not offer these two beliefs.
        if not self.inference.prompts_state_the_rule:
            with suppress(WorldError):
                found["wrong_cause"] = self.inference.look_alikes(rule, rivals=True), question
        if len(question) > 1:
            with suppress(WorldError):
                found["no_abduction"] = self.inference.knowing(rule), question[-1:]
        return found

    @cached_property
    def _listed(self) -> dict[str, set[FrozenGrid]]:
        """The answers of the other reasoners."""
        drawn = _ancestors(self.structure, frozenset(["input"]), frozenset())
        pictured = Intervention(changes=tuple(change for change in self.do.changes if change.variable in drawn))
        alone = evaluate(self.world, self.structure, self.world.draw_units([self.unit]))
        changed = self.world.counterfactual(alone.take([0, 0]), [self.do, pictured])
        right, without_words = changed.each("output")
        if not same(right, self.answer):
            raise WorldError(f"{self.world.name}: the question's unit gives another answer than the stored one")
        found = {
            "ignored_intervention": [alone.each("output")[0], without_words],
            "observed_instead": self._having_seen(changed.take([0])),
            "copied_factual": self._copies(alone, changed.take([0])) if len(self.question) > 1 else [],
        }
        return {kind: set(map(frozen, grids)) for kind, grids in found.items()}

    def _copies(self, alone: Outcome, changed: Outcome) -> list[Array]:
        """The factual output as it was, with the parts of it that were set, and with the input's changed cells."""
        parts = {name: (changed if name in self.forced else alone)[name] for name in self._parents("output")}
        before, after, output = alone.each("input")[0], changed.each("input")[0], alone.each("output")[0]
        pasted = list(replays(before, after, output))[-1:] if before.shape == after.shape else []
        return [output, *unstack(self._mechanism("output", parts, 1)), *pasted]

    def _having_seen(self, changed: Outcome) -> list[Array]:
        """The outputs once hidden causes are revised, no further than need be, to explain the set values.

        Values that no one case could have together, such as lamps that disagree, are explained as far as they can be.
        """
        effects = [name for name in sorted(self.forced) if self.structure.variables[name].role == "mechanism"]
        causes = _confounders(self.structure, self.forced)
        if not causes:
            return []
        values = self._joint_values(causes)
        units = changed.units.take([0] * len(values[causes[0]]))
        held = Intervention.of(**{name: changed.one(name, 0) for name in self.forced})
        outcome = evaluate(
            self.world, self.structure, Units(units.keys, {**units.values, **values}), [held] * len(units)
        )
        natural = {name: self._mechanism(name, outcome, len(units)) for name in effects}
        unexplained = _differing(natural, changed)
        revised = _differing(values, changed)
        rows = [
            row
            for least in _minimal(unexplained)
            for fewest in _minimal(own for own, left in zip(revised, unexplained, strict=True) if left == least)
            for row in range(len(units))
            if (unexplained[row], revised[row]) == (least, fewest)
        ]
        return outcome.take(rows).each("output")

    def _joint_values(self, causes: Sequence[str]) -> dict[str, Array]:
        supports = []
        for name in causes:
            domain = self.structure.variables[name].domain
            assert isinstance(domain, Finite)
            members, prior = domain.members()
            supports.append(members[prior > 0])
        if prod(map(len, supports)) > _MOST_REVISIONS:
            drawn = self.world.draw_units(subkeys(self.unit, np.arange(_MOST_REVISIONS)))
            return {name: drawn.values[name] for name in causes}
        places = np.array(list(product(*(range(len(support)) for support in supports)))).T
        return {name: support[own] for name, support, own in zip(causes, supports, places, strict=True)}

    def _parents(self, name: str) -> tuple[str, ...]:
        return self.structure.variables[name].parents

    def _mechanism(self, name: str, values: Outcome | dict[str, Array], units: int) -> Array:
        function = self.structure.variables[name].function
        assert function is not None
        return call(self.world, self.structure, name, function, [values[p] for p in self._parents(name)], units)


def _differing(values: dict[str, Array], one: Outcome) -> list[frozenset[str]]:
    """For each row, the variables that have another value than in this one unit."""
    columns = [(own != one[name]).reshape(len(own), -1).any(1).tolist() for name, own in values.items()]
    return [frozenset(name for name, differs in zip(values, row, strict=True) if differs) for row in zip(*columns)]  # noqa: B905


def _minimal(sets: Iterable[frozenset[str]]) -> list[frozenset[str]]:
    distinct = set(sets)
    return [own for own in distinct if not any(other < own for other in distinct)]


@lru_cache(maxsize=256)
def _ancestors(structure: Structure, names: frozenset[str], cut: frozenset[str]) -> frozenset[str]:
    """These variables, and all from which a path leads to one of them without meeting a variable of `cut`."""
    found = set(names)
    for name in reversed(structure.order):
        if name in found:
            found.update(parent for parent in structure.variables[name].parents if parent not in cut)
    return frozenset(found)


def _confounders(structure: Structure, forced: frozenset[str]) -> list[str]:
    """The hidden noise that bears both on what is set and, by another path, on the output.

    Only through these does seeing differ from doing.
    """
    common = _ancestors(structure, forced, forced) & _ancestors(structure, frozenset(["output"]), forced)
    return [name for name in structure.named("exogenous") if name in common and not structure.variables[name].visible]
