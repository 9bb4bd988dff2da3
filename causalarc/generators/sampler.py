"""Draws the pairs of many tasks at once.

A task is a row of slots, one for each unit that it uses. In each round every open slot runs its unit, and one
intervention if it needs any, in one batch with all the others. A slot that is refused tries again with the next
key. What a slot draws depends only on its own task, so a task is the same in any batch.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from causalarc.errors import WorldError
from causalarc.generators.batches import (
    REPEAT,
    SHORTCUT,
    SIZE_HINT,
    Batch,
    ChangedPair,
    Drawn,
    Part,
    mark,
)
from causalarc.generators.recipes import Recipe
from causalarc.grids.replay import GridPair, shortcut
from causalarc.scms.interventions import Intervention
from causalarc.scms.keyed import Pick, subkeys

MAX_ROUNDS = 600
_REFUSALS_PER_UNIT = 6

_NO_EFFECT = "its interventions change neither grid; lower counterfactuals, or give the world more offers"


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
    found: list[ChangedPair] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)

    def drawn(self) -> Drawn:
        assert self.factual is not None
        return Drawn(self.part, self.unit, self.factual, self.found, reveals=bool(self.evidence))

    def refuse(self, reason: str) -> None:
        self.reasons.append(reason)
        self.refusals += 1
        if self.factual is None or self.refusals == _REFUSALS_PER_UNIT:
            if self.factual is not None:
                self.taken -= {mark(pair[0]) for pair in (self.factual, *(found.pair for found in self.found))}
            self.draws, self.refusals, self.factual, self.found = self.draws + 1, 0, None, []


class Sampler(Batch):
    def __init__(self, recipe: Recipe, indices: Sequence[int]) -> None:
        super().__init__(recipe, indices)
        structure = self.world.structure
        self.evidence = structure.tests("one demo")
        by_paper = self.options.interventions == "paper"
        self.kinds = [kind for kind, o in structure.offers.items() for _ in range(o.paper if by_paper else 1)]
        if not self.kinds and not self.options.noisy:
            hint = "set interventions=all" if structure.offers else "declare one with @offer"
            raise WorldError(f"{self.world.name}: it offers no intervention to ask about; {hint}")

    def fill(self) -> list[list[Drawn]]:
        tasks = self._slots()
        waiting = [slot for slots in tasks for slot in slots]
        for _ in range(MAX_ROUNDS):
            self._round(waiting)
            waiting = [slot for slot in waiting if slot.factual is None or len(slot.found) < slot.wanted]
            if not waiting:
                return [[slot.drawn() for slot in slots] for slots in tasks]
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
        factual = self.run(keys, [slot.task for slot in slots])
        faults = self.faults(factual, "every pair", "factual pairs")
        reveals = {name: world.passes(name, factual).tolist() for name in self.evidence}
        picks = subkeys(keys, "offer", [slot.proposals for slot in slots]).tolist()

        proposed: list[tuple[int, str, Intervention]] = []
        for row, (slot, key) in enumerate(zip(slots, keys.tolist(), strict=True)):
            if slot.factual is None:
                fault = faults[row]
                if slot.evidence and not reveals[slot.evidence][row]:
                    fault = f"no demo passes {slot.evidence}; {SIZE_HINT}"
                if fault := fault or self._take_factual(slot, self.pair(factual, row)):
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
                    slot.refuse(f"no unit allows an intervention; {SIZE_HINT}")
        if not proposed:
            return

        rows, _, interventions = zip(*proposed, strict=True)
        changed = world.counterfactual(factual.take(rows), interventions)
        faults = self.faults(changed, "every pair")
        for index, ((row, kind, intervention), fault) in enumerate(zip(proposed, faults, strict=True)):
            slot = slots[row]
            if fault := fault or self._take_changed(slot, ChangedPair(kind, intervention, self.pair(changed, index))):
                slot.refuse(fault)

    def _take_factual(self, slot: Slot, pair: GridPair) -> str | None:
        """Keep the pair, or say why not."""
        seen = mark(pair[0])
        if seen in slot.taken:
            return REPEAT
        if slot.part == "L1" and self.options.shortcuts == "reject" and shortcut(pair):
            return SHORTCUT
        slot.taken.add(seen)
        slot.factual, slot.refusals = pair, 0
        return None

    def _take_changed(self, slot: Slot, found: ChangedPair) -> str | None:
        assert slot.factual is not None
        seen = mark(found.pair[0])
        if seen == mark(slot.factual[0]):
            # The intervention acts behind the picture, so only the output can tell it from its siblings.
            siblings = (slot.factual, *(other.pair for other in slot.found))
            if (seen, mark(found.pair[1])) in {(mark(a), mark(b)) for a, b in siblings}:
                return _NO_EFFECT
        elif seen in slot.taken:
            return REPEAT
        screened = slot.part in ("L2", "L3") and self.options.shortcuts == "reject"
        if screened and shortcut(found.pair, slot.factual if slot.part == "L3" else None):
            return SHORTCUT
        slot.taken.add(seen)
        slot.found.append(found)
        slot.refusals = 0
        return None


class NoisySampler(Sampler):
    """One demo and one test pair, which only illustrate the rule: the setting `chance` prints what it asks about."""

    def __init__(self, recipe: Recipe, indices: Sequence[int]) -> None:
        least = {"demos": 1, "counterfactuals": 0, "interventional": 0, "shortcuts": "allow"}
        super().__init__(replace(recipe, options=recipe.options.model_copy(update=least)), indices)

    def _slots(self) -> list[list[Slot]]:
        return [[slot for slot in slots if not slot.wanted] for slots in super()._slots()]
