"""What both samplers share: the rules of a batch of tasks, and the checks on a pair."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from causalarc.errors import WorldError
from causalarc.generators.recipes import Recipe
from causalarc.grids.batch import VOID
from causalarc.grids.checks import MAX_SIDE, Array
from causalarc.grids.replay import GridPair
from causalarc.scms.engine import Outcome
from causalarc.scms.interventions import Intervention
from causalarc.scms.keyed import key_of, subkeys

Part = Literal["train", "interventional", "L1", "L2", "L3"]

SIZE_HINT = "change size or difficulty"
REPEAT = "the world has too few different inputs; raise size, or lower demos or counterfactuals"
SHORTCUT = "a shortcut gives every answer; set shortcuts=allow"
_OVERSIZE = f"a grid is empty or has a side over {MAX_SIDE}; {SIZE_HINT}"


class ChangedPair(NamedTuple):
    kind: str
    intervention: Intervention
    pair: GridPair


@dataclass(slots=True)
class Drawn:
    """One unit of a task, with its pairs."""

    part: Part
    unit: int
    factual: GridPair
    found: list[ChangedPair] = field(default_factory=list)
    reveals: bool = False
    certificate: dict[str, Any] | None = None


def mark(grid: Array) -> bytes:
    return grid.tobytes() + bytes(grid.shape)


class Batch:
    def __init__(self, recipe: Recipe, indices: Sequence[int]) -> None:
        self.world, self.options = recipe.world, recipe.options
        self.keys = subkeys(key_of(recipe.suite, self.world.name, recipe.seed), indices)
        self.rules = self.world.draw_rules(self.keys)
        columns = {name: values.tolist() for name, values in self.rules.items()}
        self.task_rules = [{name: column[row] for name, column in columns.items()} for row in range(len(self.keys))]

    def fill(self) -> list[list[Drawn]]:
        """The units of each task."""
        raise NotImplementedError

    def run(self, keys: Array | Sequence[int], tasks: Sequence[int] | Array) -> Outcome:
        """Some units left alone, each under the rule of its task."""
        rows = np.asarray(tasks)
        return self.world.run(self.world.draw_units(keys, {name: rule[rows] for name, rule in self.rules.items()}))

    def faults(self, outcome: Outcome, *scopes: str) -> list[str | None]:
        """Why each unit's pair cannot be used, whichever task it is for."""
        for name in ("input", "output"):
            grids = outcome[name]
            if grids.size and not VOID <= grids.min() <= grids.max() <= 9:
                worst = grids.max() if grids.max() > 9 else grids.min()
                raise WorldError(f"{self.world.name}: its {name} holds {worst}, which is not a colour 0-9")
        faults: list[str | None] = [
            None if a.size and b.size and max(a.shape + b.shape) <= MAX_SIDE else _OVERSIZE
            for a, b in zip(outcome.each("input"), outcome.each("output"), strict=True)
        ]
        for name in self.world.structure.tests(*scopes):
            for row in np.flatnonzero(np.logical_not(self.world.passes(name, outcome))).tolist():
                faults[row] = f"no pair passes {name}; {SIZE_HINT}"
        return faults

    def pair(self, outcome: Outcome, row: int) -> GridPair:
        given = outcome.each("input")[row].astype(np.int8, order="C")
        answer = outcome.each("output")[row].astype(np.int8, order="C")
        if b"\xff" in given.tobytes() or b"\xff" in answer.tobytes():
            raise WorldError(f"{self.world.name}: a grid has VOID (-1) cells inside it")
        return given, answer
