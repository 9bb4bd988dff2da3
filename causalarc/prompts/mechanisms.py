"""Which interventions keep the mechanism, so that a program for the rule must still give their outputs.

The judgement is made on the causal graph, and errs towards no: a right program must never be marked down.
"""

from collections.abc import Iterable
from functools import cache

import numpy as np

from causalarc.grids.checks import Array
from causalarc.scms.changes import Copy, Use
from causalarc.scms.engine import Outcome
from causalarc.scms.interventions import Intervention
from causalarc.scms.model import SCM
from causalarc.scms.structure import Structure


def keeps_mechanism(structure: Structure, intervention: Intervention) -> bool:
    """Whether it changes only what the input draws, in a way that the output follows."""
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
