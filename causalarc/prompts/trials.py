"""The pairs that a program is tried on, beyond those in its task. They are the same every time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from causalarc.errors import InputError
from causalarc.grids.checks import Grid, grid_fault
from causalarc.grids.views import View
from causalarc.problems.problem import Rerun
from causalarc.prompts.mechanisms import keeps_mechanism, passes_all, readable
from causalarc.scms.changes import Change
from causalarc.scms.engine import Outcome
from causalarc.scms.interventions import Intervention
from causalarc.scms.keyed import Pick, key_of, subkeys
from causalarc.scms.model import SCM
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
