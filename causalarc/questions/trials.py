"""The pairs that a program is tried on, beyond those in its task. They are the same every time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from causalarc.errors import InputError
from causalarc.grids.checks import Array, Grid, grid_fault
from causalarc.grids.views import View
from causalarc.problems.problem import Rerun
from causalarc.scms.changes import Change, Copy, Use
from causalarc.scms.engine import Outcome
from causalarc.scms.interventions import Intervention
from causalarc.scms.keyed import Pick, key_of, subkeys
from causalarc.scms.model import SCM
from causalarc.scms.structure import Structure
from causalarc.tasks.record import Intervened, Pair, Task

FRESH = 20
_BATCH, _MOST_BATCHES = 32, 200
_OFFERS_TRIED = 6  # on each fresh unit


@dataclass(frozen=True)
class Trial:
    input: Grid
    output: Grid
    rerun: Rerun | None = None

    @classmethod
    def of(cls, pair: Pair) -> "Trial":
        do = pair.do if isinstance(pair, Intervened) else None
        return cls(pair.input, pair.output, Rerun(int(pair.unit, 16), do) if pair.unit else None)

    @property
    def changes(self) -> tuple[Change, ...] | None:
        return self.rerun.do.changes if self.rerun and self.rerun.do else None

    def seen(self, view: View) -> "Trial":
        return replace(self, input=view.grid(self.input), output=view.grid(self.output))


class Drawer:
    """Draws pairs whose inputs are nowhere in the task, and so in no prompt."""

    def __init__(self, task: Task, world: SCM) -> None:
        self._world, self._key = world, key_of("fresh units", task.id)
        self._outputs = {repr(pair.input): pair.output for pair in (*task.train, *task.test)}
        self._taken = {repr(pair.input) for _, pair in task.pairs()}

    def fresh(self) -> list[Trial]:
        found: list[Trial] = []
        for batch in range(_MOST_BATCHES):
            keys = subkeys(self._key, batch * _BATCH + np.arange(_BATCH))
            outcome = self._world.run(self._world.draw_units(keys))
            passed = passes_all(self._world, outcome, "every pair", "factual pairs")
            for row in np.flatnonzero(passed).tolist():
                trial = _trial(outcome, row)
                if self._outputs.setdefault(repr(trial.input), trial.output) != trial.output:
                    raise InputError("ps cannot be asked: two of its units have the same input and different outputs")
                if self._take(trial):
                    found.append(trial)
                    if len(found) == FRESH:
                        return found
        raise InputError(f"ps needs {FRESH} fresh inputs, and its world gave {len(found)}; generate with a larger size")

    def counterfactuals(self, fresh: Sequence[Trial]) -> list[Trial]:
        """At most one for each fresh unit, under an intervention that the world offers and that keeps the mechanism."""
        world = self._world
        factual = world.run(world.draw_units([trial.rerun.unit for trial in fresh if trial.rerun]))
        chosen = {row: do for row in range(len(fresh)) if (do := next(self._offered(factual, row), None))}
        if not chosen:
            return []
        changed = world.counterfactual(factual.take(list(chosen)), list(chosen.values()))
        usable = readable(world, changed)
        trials = [_trial(changed, row, do) for row, do in enumerate(chosen.values()) if usable[row]]
        return [trial for trial in trials if self._take(trial)]

    def _offered(self, factual: Outcome, row: int) -> Iterator[Intervention]:
        pick, kinds = Pick(key_of(self._key, "offer", row)), list(self._world.structure.offers)
        for kind in pick.several(kinds, min(len(kinds), _OFFERS_TRIED)):
            do = self._world.propose(kind, pick, factual, row)
            if do and keeps_mechanism(self._world.structure, do):
                yield do

    def _take(self, trial: Trial) -> bool:
        if repr(trial.input) in self._taken or grid_fault(trial.input) or grid_fault(trial.output):
            return False
        self._taken.add(repr(trial.input))
        return True


def _trial(outcome: Outcome, row: int, do: Intervention | None = None) -> Trial:
    given, output = (outcome.each(name)[row].tolist() for name in ("input", "output"))
    return Trial(given, output, Rerun(int(outcome.units.keys[row]), do))


def under_the_rule(task: Task, world: SCM) -> list[Trial]:
    """The task's own intervened pairs that keep the mechanism."""
    pairs = [pair for _, pair in task.pairs() if isinstance(pair, Intervened) and pair.unit]
    pairs = [pair for pair in pairs if keeps_mechanism(world.structure, pair.do)]
    if not pairs:
        return []
    trials = [Trial.of(pair) for pair in pairs]
    factual = world.run(world.draw_units([trial.rerun.unit for trial in trials if trial.rerun]))
    usable = readable(world, world.counterfactual(factual, [pair.do for pair in pairs]))
    return [trial for trial, keeps in zip(trials, usable, strict=True) if keeps]


def keeps_mechanism(structure: Structure, intervention: Intervention) -> bool:
    """Whether it changes only what the input draws, in a way that the output follows.

    A program for the rule must then still give the output. The judgement is made on the causal graph, and errs towards
    no: a right program must never be marked down.
    """
    changes = intervention.changes
    rewires = any(isinstance(change, Copy | Use) for change in changes)  # the graph is then another one
    return bool(changes) and not rewires and {change.variable for change in changes} <= _drawn(structure)


def readable(world: SCM, outcome: Outcome) -> Array:
    """For each intervened unit, whether its input still settles its output.

    An output that is computed from what lies behind the input can be read from it only as long as the unit meets
    the requirements of factual pairs too, such as that no object hides another.
    """
    behind = _noise(world.structure) & _sources(world.structure, "output", stop="input") - {"input"}
    return passes_all(world, outcome, "every pair", *(["factual pairs"] if behind else []))


def passes_all(world: SCM, outcome: Outcome, *scopes: str) -> Array:
    passed = np.ones(len(outcome.units), bool)
    for name in world.structure.tests(*scopes):
        passed &= world.passes(name, outcome).astype(bool)
    return passed


@cache
def _drawn(structure: Structure) -> frozenset[str]:
    """The input and those causes of it that vary by unit, if no noise behind them reaches the output another way."""
    noise = _noise(structure)

    def screens_its_noise(name: str) -> bool:
        own = _sources(structure, name) & noise
        return bool(own) and not (own - {name}) & _sources(structure, "output", stop=name)

    return frozenset(filter(screens_its_noise, _sources(structure, "input")))


def _noise(structure: Structure) -> set[str]:
    return set(structure.named("exogenous"))


def _sources(structure: Structure, name: str, stop: str | None = None) -> set[str]:
    """A variable with its ancestors, leaving out those that reach it only through `stop`."""
    parents: Iterable[str] = () if name == stop else structure.variables[name].parents
    return {name}.union(*(_sources(structure, parent, stop) for parent in parents))
