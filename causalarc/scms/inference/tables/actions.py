"""Interventions as maps between a compiled model's value numbers, and the list of all that a world offers."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from causalarc.errors import WorldError
from causalarc.scms.changes import Edit, hashable
from causalarc.scms.inference.tables.compiled import CompiledModel, Values
from causalarc.scms.interventions import Intervention, replaces_mechanism
from causalarc.scms.keyed import NothingToPickError, Pick

MOST_INTERVENTIONS = 20_000


class Remap(NamedTuple):
    node: int
    new: tuple[int | None, ...]  # for each old value; None where the change is impossible
    hard: bool


Action: TypeAlias = tuple[Remap, ...]


@dataclass(frozen=True)
class Offered:
    kind: str
    intervention: Intervention
    action: Action
    chance: float


def action_of(model: CompiledModel, intervention: Intervention | None) -> Action:
    plan = intervention.in_force() if intervention else {}
    return tuple(_remap(model, Intervention(changes=tuple(c)).model_dump_json()) for c in plan.values())


@lru_cache(maxsize=4096)
def _remap(model: CompiledModel, changes_of_one_variable: str) -> Remap:
    changes = Intervention.model_validate_json(changes_of_one_variable).changes
    name, edits = changes[0].variable, [change for change in changes if isinstance(change, Edit)]
    domain = model.world.structure.variable(name).domain
    if name not in model.index or len(edits) < len(changes):
        model.refuse(f"an intervention rewires {name}, or {name} is part of the rule, the scenery or a grid")
    node = model.nodes[model.index[name]]

    def changed(number: int) -> int | None:
        value = np.array(node.members[number])
        try:
            for edit in edits:
                value = edit.apply(value, domain)
        except WorldError:
            return None
        return node.numbers.get(hashable(value.tolist()))

    return Remap(model.index[name], tuple(map(changed, range(len(node.members)))), replaces_mechanism(changes[0]))


class _ScriptedPick(Pick):
    """Follows given choices, then takes the first of each further one, and notes how many there were."""

    def __init__(self, script: list[int]) -> None:
        self.script = script
        self.bounds: list[int] = []

    def _below(self, bound: int) -> int:
        if bound <= 0:
            raise NothingToPickError
        self.bounds.append(bound)
        if len(self.script) < len(self.bounds):
            self.script.append(0)
        return self.script[len(self.bounds) - 1]


def _every_outcome(model: CompiledModel, kind: str) -> Iterator[tuple[Intervention | None, float]]:
    """Run an offer down every path of its choices, counting like an odometer."""
    script: list[int] = []
    for _ in range(MOST_INTERVENTIONS):
        pick = _ScriptedPick(script)
        yield model.world.propose(kind, pick), 1 / float(np.prod(pick.bounds))
        while script and script[-1] + 1 == pick.bounds[len(script) - 1]:
            script.pop()
        if not script:
            return
        script[-1] += 1
    model.refuse(f"the offer {kind} makes more than {MOST_INTERVENTIONS:,} choices")


@cache
def offered(model: CompiledModel) -> tuple[Offered, ...]:
    """Every intervention that the world offers, with the chance that it is proposed."""
    offers = model.world.structure.offers
    found: dict[Action, Offered] = {}
    for kind, offer in offers.items():
        if offer.parents:
            model.refuse(f"the offer {kind} looks at {offer.parents[0]}, so its choice could give that away")
        for intervention, chance in _every_outcome(model, kind):
            if intervention:
                action = action_of(model, intervention)
                earlier = found[action].chance if action in found else 0
                found[action] = Offered(kind, intervention, action, earlier + chance / len(offers))
    if not found:
        model.refuse("it offers no intervention; declare one with @offer")
    return tuple(found.values())


@lru_cache(maxsize=4096)
def offers_that_fit(model: CompiledModel, shown: Values) -> list[Offered]:
    """Those that force no shown variable to another value than it has."""
    seen = set(zip(model.shown, shown, strict=True))
    return [option for option, forced in _forced_in_sight(model) if forced <= seen]


@cache
def _forced_in_sight(model: CompiledModel) -> list[tuple[Offered, set[tuple[int, int | None]]]]:
    return [
        (option, {(remap.node, remap.new[0]) for remap in option.action if remap.hard and remap.node in model.shown})
        for option in offered(model)
    ]
