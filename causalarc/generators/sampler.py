"""Draws the pairs of many tasks at once.

A task is a row of slots, one for each unit that it uses. In each round every open slot runs its unit, and one
intervention if it needs any, in one batch with all the others. A slot that is refused tries again with the next
key. What a slot draws depends only on its own task, so a task is the same in any batch.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from causalarc.errors import WorldError
from causalarc.generators.recipes import Recipe
from causalarc.generators.shortcuts import GridPair, shortcut
from causalarc.grids.batch import VOID
from causalarc.grids.checks import MAX_SIDE, Array
from causalarc.scms.interventions import Intervention
from causalarc.scms.keyed import Pick, key_of, subkeys
from causalarc.scms.outcomes import Outcome

Part = Literal["train", "interventional", "L1", "L2", "L3"]

MAX_ROUNDS = 600
_REFUSALS_PER_UNIT = 6

_SIZE_HINT = "change size or difficulty"
_OVERSIZE = f"a grid is empty or has a side over {MAX_SIDE}; {_SIZE_HINT}"
_REPEAT = "the world has too few different inputs; raise size, or lower demos or counterfactuals"
_NO_EFFECT = "its interventions change neither grid; lower counterfactuals, or give the world more offers"
_SHORTCUT = "a shortcut gives every answer; set shortcuts=allow"


class Found(NamedTuple):
    kind: str
    intervention: Intervention
    pair: GridPair


@dataclass(slots=True)
class Slot:
    task: int
    part: Part
    key: int
    wanted: int  # intervened pairs
    evidence: str | None
    taken: set[bytes]  # the inputs that the whole task has used
    draws: int = 0
    proposals: int = 0
    refusals: int = 0
    unit: int = 0
    factual: GridPair | None = None
    found: list[Found] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)

    def refuse(self, reason: str) -> None:
        self.reasons.append(reason)
        self.refusals += 1
        if self.factual is None or self.refusals == _REFUSALS_PER_UNIT:
            if self.factual is not None:
                self.taken -= {_mark(pair[0]) for pair in (self.factual, *(found.pair for found in self.found))}
            self.draws, self.refusals, self.factual, self.found = self.draws + 1, 0, None, []


def _mark(grid: Array) -> bytes:
    return grid.tobytes() + bytes(grid.shape)


class Sampler:
    def __init__(self, recipe: Recipe, indices: Sequence[int]) -> None:
        self.world, self.options = recipe.world, recipe.options
        self.keys = subkeys(key_of(recipe.suite, self.world.name, recipe.seed), indices)
        self.rules = self.world.draw_rules(self.keys)
        structure = self.world.structure
        self.evidence = structure.tests("one demo")
        by_paper = self.options.interventions == "paper"
        self.kinds = [kind for kind, o in structure.offers.items() for _ in range(o.paper if by_paper else 1)]
        if not self.kinds:
            hint = "set interventions=all" if structure.offers else "declare one with @offer"
            raise WorldError(f"{self.world.name}: it offers no intervention to ask about; {hint}")

    def fill(self) -> list[list[Slot]]:
        """The finished slots of each task."""
        tasks = self._slots()
        waiting = [slot for slots in tasks for slot in slots]
        for _ in range(MAX_ROUNDS):
            self._round(waiting)
            waiting = [slot for slot in waiting if slot.factual is None or len(slot.found) < slot.wanted]
            if not waiting:
                return tasks
        reason = Counter(waiting[0].reasons).most_common(1)[0][0]
        raise WorldError(f"{self.world.name}: no task after {MAX_ROUNDS} tries: {reason}")

    def _slots(self) -> list[list[Slot]]:
        options = self.options
        layout: list[tuple[Part, int, int]] = [
            *(("train", k, options.counterfactuals) for k in range(options.demos)),
            *(("interventional", k, 1) for k in range(options.interventional)),
            ("L1", 0, 0), ("L2", 0, 1), ("L3", 0, 1),
        ]  # fmt: skip
        keys = np.column_stack([subkeys(self.keys, part, k) for part, k, _ in layout]).tolist()
        evidence = dict(enumerate(self.evidence))
        tasks = []
        for task, row in enumerate(keys):
            taken: set[bytes] = set()
            tasks.append(
                [
                    Slot(task, part, key, wanted, evidence.get(k) if part == "train" else None, taken)
                    for (part, k, wanted), key in zip(layout, row, strict=True)
                ]
            )
        return tasks

    def _round(self, slots: list[Slot]) -> None:
        world = self.world
        keys = subkeys([slot.key for slot in slots], [slot.draws for slot in slots])
        tasks = np.array([slot.task for slot in slots])
        factual = world.run(world.draw_units(keys, {name: rule[tasks] for name, rule in self.rules.items()}))
        faults = self._faults(factual, "every pair", "factual pairs")
        reveals = {name: world.passes(name, factual).tolist() for name in self.evidence}
        picks = subkeys(keys, "offer", [slot.proposals for slot in slots]).tolist()

        proposed: list[tuple[int, str, Intervention]] = []
        for row, (slot, key) in enumerate(zip(slots, keys.tolist(), strict=True)):
            if slot.factual is None:
                fault = faults[row]
                if slot.evidence and not reveals[slot.evidence][row]:
                    fault = f"no demo passes {slot.evidence}; {_SIZE_HINT}"
                if fault := fault or self._take_factual(slot, self._pair(factual, row)):
                    slot.refuse(fault)
                    continue
                slot.unit = key
            if len(slot.found) < slot.wanted:
                slot.proposals += 1
                pick = Pick(picks[row])
                kind = pick.one(self.kinds)
                if intervention := world.propose(kind, pick, factual, row):
                    proposed.append((row, kind, intervention))
                else:
                    slot.refuse(f"no unit allows an intervention; {_SIZE_HINT}")
        if not proposed:
            return

        rows, _, interventions = zip(*proposed, strict=True)
        changed = world.counterfactual(factual.take(rows), interventions)
        faults = self._faults(changed, "every pair")
        for index, ((row, kind, intervention), fault) in enumerate(zip(proposed, faults, strict=True)):
            slot = slots[row]
            if fault := fault or self._take_changed(slot, Found(kind, intervention, self._pair(changed, index))):
                slot.refuse(fault)

    def _faults(self, outcome: Outcome, *scopes: str) -> list[str | None]:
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
                faults[row] = f"no pair passes {name}; {_SIZE_HINT}"
        return faults

    def _pair(self, outcome: Outcome, row: int) -> GridPair:
        given = outcome.each("input")[row].astype(np.int8, order="C")
        answer = outcome.each("output")[row].astype(np.int8, order="C")
        if b"\xff" in given.tobytes() or b"\xff" in answer.tobytes():
            raise WorldError(f"{self.world.name}: a grid has VOID (-1) cells inside it")
        return given, answer

    def _take_factual(self, slot: Slot, pair: GridPair) -> str | None:
        """Keep the pair, or say why not."""
        mark = _mark(pair[0])
        if mark in slot.taken:
            return _REPEAT
        if slot.part == "L1" and self.options.shortcuts == "reject" and shortcut(pair):
            return _SHORTCUT
        slot.taken.add(mark)
        slot.factual, slot.refusals = pair, 0
        return None

    def _take_changed(self, slot: Slot, found: Found) -> str | None:
        assert slot.factual is not None
        mark = _mark(found.pair[0])
        if mark == _mark(slot.factual[0]):
            # The intervention acts behind the picture, so only the output can tell it from its siblings.
            siblings = (slot.factual, *(other.pair for other in slot.found))
            if (mark, _mark(found.pair[1])) in {(_mark(a), _mark(b)) for a, b in siblings}:
                return _NO_EFFECT
        elif mark in slot.taken:
            return _REPEAT
        screened = slot.part in ("L2", "L3") and self.options.shortcuts == "reject"
        if screened and shortcut(found.pair, slot.factual if slot.part == "L3" else None):
            return _SHORTCUT
        slot.taken.add(mark)
        slot.found.append(found)
        slot.refusals = 0
        return None
