"""Chooses the demonstrations that a prompt shows."""

from itertools import chain, zip_longest
from typing import TypeVar

from causalarc.errors import InputError
from causalarc.problems.problem import Example, Rung
from causalarc.scms.keyed import Pick, key_of
from causalarc.tasks.record import Task

T = TypeVar("T")

DEMOS: dict[str, tuple[Rung, ...]] = {
    "l1": ("L1",),
    "l1+l2": ("L1", "L2"),
    "l1+l3": ("L1", "L3"),
    "all": ("L1", "L3", "L2"),
}

# A pair's place: which demo or L2 pair it is, and at L3 which of that demo's counterfactuals.
_Place = tuple[Rung, int, int]


def choose_examples(task: Task, demos: str, pairs: int | None = None, replicate: int = 0) -> tuple[Example, ...]:
    """Each demo followed by its counterfactuals, then the L2 pairs.

    With `pairs`, the rungs take turns until there are that many. A replicate after the first makes its own
    seeded choice and order, but keeps the demos that were drawn to reveal the rule.
    """
    pick = Pick(key_of(task.id, replicate)) if replicate else None
    order = sorted(_shuffled(list(range(len(task.train))), pick), key=lambda index: not task.train[index].reveals)
    if pick is None:
        order.sort()
    layers = zip_longest(*(_shuffled(list(range(len(task.train[i].counterfactuals))), pick) for i in order))
    queues: dict[Rung, list[_Place]] = {
        "L1": [("L1", index, -1) for index in order],
        "L2": [("L2", index, -1) for index in _shuffled(list(range(len(task.interventional))), pick)],
        "L3": [("L3", i, k) for layer in layers for i, k in zip(order, layer, strict=True) if k is not None],
    }
    rungs = [rung for rung in DEMOS[demos] if queues[rung] or demos != "all"]
    for rung in rungs:
        if not queues[rung]:
            raise InputError(f"it has no {rung} demonstrations, which --demos {demos} needs")
    chosen = _in_turns([queues[rung] for rung in rungs])
    if pairs is not None and not len(rungs) <= pairs <= len(chosen):
        raise InputError(f"the demos {demos!r} can show {len(rungs)} to {len(chosen)} pairs of it, not --pairs {pairs}")

    position = {index: rank for rank, index in enumerate(_shuffled(order, pick))}
    shown = sorted(chosen[:pairs], key=lambda p: (1, 0, 0) if p[0] == "L2" else (0, position[p[1]], p[2]))
    return tuple(_example(task, *place) for place in shown)


def _shuffled(items: list[T], pick: Pick | None) -> list[T]:
    return pick.several(items, len(items)) if pick else items


def _in_turns(queues: list[list[_Place]]) -> list[_Place]:
    """Take from each queue in turn; a counterfactual brings its factual pair with it if that is still to come."""
    places = (place for place in chain.from_iterable(zip_longest(*queues)) if place)
    needed = chain.from_iterable([("L1", p[1], -1), p] if p[0] == "L3" else [p] for p in places)
    return list(dict.fromkeys(needed))  # type: ignore[arg-type]


def _example(task: Task, rung: Rung, index: int, counterfactual: int) -> Example:
    if rung == "L1":
        return Example(rung, task.train[index].input, task.train[index].output)
    pair = task.interventional[index] if rung == "L2" else task.train[index].counterfactuals[counterfactual]
    return Example(rung, pair.input, pair.output, pair.do)
