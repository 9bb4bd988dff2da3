"""Chooses the units and interventions of one certified task, before anything is drawn.

First the demos are chosen so that they leave one rule. Then each question is redrawn until it needs its rung.
Whether a question is kept depends only on what the rung below can see, so being kept gives nothing away.
"""

from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate, count
from typing import NamedTuple

import numpy as np

from causalarc.errors import WorldError
from causalarc.grids.checks import Array
from causalarc.scms.inference.interface import Demand, Rule
from causalarc.scms.inference.tables.actions import Offered, offered
from causalarc.scms.inference.tables.beliefs import SeenUnit, Twins, alive, belief_in, condition, likelihoods, true_view
from causalarc.scms.inference.tables.ceilings import (
    best_chance,
    each_rule_determines,
    from_below,
    look_alikes,
    without_outputs,
)
from causalarc.scms.inference.tables.skeleton import Masks, Skeleton, Values, hashable
from causalarc.scms.keyed import Pick, subkeys

_PATIENCE = 12  # usable demos to look through for one that rules something out
_MOST_TRIES = 500
_A_THIRD = 0.34
_POOL = 64  # spare units that are drawn for a task at a time
_MOST_EMPTY_POOLS = 20


class Spare(NamedTuple):
    key: int
    noise: Values
    scenery: bytes  # what its input shows besides the skeleton


class Chosen(NamedTuple):
    """A unit with its interventions. `views` has the factual view first."""

    candidate: Spare
    options: tuple[Offered, ...]
    views: Twins


class NoDraftError(Exception):
    """No candidate would do. The message says what was wanted."""


def spares(skeleton: Skeleton, keys: Array, rules: Sequence[Rule]) -> list[Iterator[Spare]]:
    """For each task, an endless stream of units that pass the world's requirements."""
    world, nodes = skeleton.world, [skeleton.nodes[k] for k in skeleton.noise]
    tests = world.structure.tests("every pair", "factual pairs")

    def pools(tasks: Sequence[int], number: int) -> list[list[Spare]]:
        rows = np.repeat(tasks, _POOL)
        units = subkeys(keys[rows], "unit", np.tile(number * _POOL + np.arange(_POOL), len(tasks)))
        values = world.draw_units(units, {}).values
        noise = zip(*([n.numbers[hashable(v)] for v in values[n.name].tolist()] for n in nodes), strict=True)
        parts = [np.ascontiguousarray(values[name]).reshape(len(units), -1).view(np.uint8) for name in skeleton.scenery]
        scenery = map(bytes, np.hstack([np.zeros((len(units), 0), np.uint8), *parts]))
        found = list(map(Spare, units.tolist(), noise, scenery))
        passed = np.ones(len(units), bool)
        if tests:
            outcome = world.run(world.draw_units(units, world.rule_arrays([rules[task] for task in rows])))
            passed = np.all([world.passes(name, outcome) for name in tests], axis=0)
        kept = passed.tolist()
        return [[found[k] for k in range(start, start + _POOL) if kept[k]] for start in range(0, len(units), _POOL)]

    def stream(task: int, pool: list[Spare]) -> Iterator[Spare]:
        empty = 0
        for number in count(1):
            empty = 0 if pool else empty + 1
            if empty > _MOST_EMPTY_POOLS:
                raise WorldError(f"{world.name}: no unit passes its requirements; change size or difficulty")
            yield from pool
            [pool] = pools([task], number)

    return [stream(task, pool) for task, pool in enumerate(pools(range(len(keys)), 0))]


@cache
def _cumulative_chances(skeleton: Skeleton) -> list[float]:
    return list(accumulate(option.chance for option in offered(skeleton)))


class Drafter:
    def __init__(
        self, skeleton: Skeleton, rule: Masks, options: Demand, candidates: Iterator[Spare], pick: Pick
    ) -> None:
        self.skeleton, self.rule, self.options = skeleton, rule, options
        self.candidates, self.pick = candidates, pick
        self.truth, self.belief = belief_in(rule), belief_in(skeleton.every_rule)
        self.pictures: set[tuple[Values, bytes]] = set()
        self.shown: set[SeenUnit] = set()

    def demos(self) -> tuple[list[Chosen], list[Chosen]]:
        """The factual demos with their counterfactuals, and the L2 demos."""
        options = self.options
        # The last demo is like an L3 question, to show that what is hidden stays the same.
        covered = int(options.demos > 1 and options.counterfactuals > 0)
        # Nothing is left for an L1 demo to teach once only the rule's look-alikes remain.
        look_alike = alive(look_alikes(self.skeleton, self.rule))
        enough = tuple(own | ~drawn for own, drawn in zip(look_alike, self.skeleton.drawn_rules, strict=True))
        train = [self._teach(self._observed, 0, enough) for _ in range(options.demos - covered)]
        fresh = [self._teach(self._intervened, 1) for _ in range(options.interventional)]
        # How a drawn variable acts may lie outside the rule space, so the demos must at least show it vary.
        if any(len(set(values)) < 2 for values in zip(*(demo.views[-1].shown for demo in train + fresh), strict=True)):
            raise NoDraftError("demos in which every visible variable varies; raise demos or interventional")
        train += [self._teach(lambda: self._counterfactual(null=False), 0) for _ in range(covered)]
        for k in range(len(train)):
            while len(train[k].options) < options.counterfactuals:
                train[k] = self._teach(lambda: self._extended(train[k]), 0)  # noqa: B023
        if alive(self.belief) != self.rule:
            raise NoDraftError("demos that single out its rule; raise demos, interventional or counterfactuals")
        return train, fresh

    def questions(self, null: bool) -> list[Chosen]:
        """One for each rung. With `null`, the L3 question's intervention has no effect on the output."""
        lower = f"with a ceiling of at most {self.options.ceiling:.2f}; it needs"
        return [
            self._first(self._observed, "L1 question that is determined and new; lower demos"),
            self._l2_question(f"L2 question {lower} a confounder, or a higher ceiling"),
            self._first(
                lambda: self._counterfactual(null),
                f"L3 question {lower} hidden noise that the output reveals, and interventions that "
                + ("leave the output alone" if null else "change the output"),
            ),
        ]

    def _first(self, draw: Callable[[], Chosen | None], wanted: str) -> Chosen:
        for _ in range(_MOST_TRIES):
            if chosen := draw():
                return self._keep(chosen)
        raise NoDraftError(wanted)

    def _teach(self, draw: Callable[[], Chosen | None], hidden_views: int, enough: Masks | None = None) -> Chosen:
        """The first demo that rules something out, or else the last that was looked at."""
        open_before, looked_at, chosen = alive(self.belief), 0, None
        learnt = not any(left & ~allowed for left, allowed in zip(open_before, enough or self.rule, strict=True))
        for _ in range(_MOST_TRIES):
            if drawn := draw():
                chosen, looked_at = drawn, looked_at + 1
                if open_before == self.rule:
                    return self._keep(chosen)
                belief = condition(self.skeleton, self.belief, chosen.views[hidden_views:])
                if learnt or alive(belief) != open_before or looked_at == _PATIENCE:
                    break
        if chosen is None:
            raise NoDraftError(
                "further demo; lower demos, interventional or counterfactuals, "
                "raise ceiling, or check that it has hidden noise, which only some inputs show"
            )
        self.belief = belief
        return self._keep(chosen)

    def _keep(self, chosen: Chosen) -> Chosen:
        self.pictures.update((view.shown, chosen.candidate.scenery) for view in chosen.views)
        self.shown.add(chosen.views[-1]._replace(effect=None))
        return chosen

    def _unit(self) -> Chosen | None:
        candidate = next(self.candidates)
        view = true_view(self.skeleton, self.rule, candidate.noise, ())
        return None if (view.shown, candidate.scenery) in self.pictures else Chosen(candidate, (), (view,))

    def _extended(self, chosen: Chosen | None) -> Chosen | None:
        """The unit under one more intervention, unless that gives a pair which it has already."""
        if chosen is None:
            return None
        chances = _cumulative_chances(self.skeleton)
        option = offered(self.skeleton)[bisect(chances, self.pick.fraction() * chances[-1], hi=len(chances) - 1)]
        view = true_view(self.skeleton, self.rule, chosen.candidate.noise, option.action)
        if any(view[1:] == other[1:] for other in chosen.views):
            return None
        if view.shown != chosen.views[0].shown and (view.shown, chosen.candidate.scenery) in self.pictures:
            return None
        return Chosen(chosen.candidate, (*chosen.options, option), (*chosen.views, view))

    def _new_and_determined(self, chosen: Chosen | None) -> Chosen | None:
        if chosen is None:
            return None
        asked = without_outputs(chosen.views[-1:])
        return (
            chosen if asked[0] not in self.shown and len(likelihoods(self.skeleton, self.truth, asked)) == 1 else None
        )

    def _observed(self) -> Chosen | None:
        return self._new_and_determined(self._unit())

    def _intervened(self) -> Chosen | None:
        return self._new_and_determined(self._extended(self._unit()))

    def _ceiling(self, question: Twins) -> float:
        return best_chance(from_below(self.skeleton, self.truth, self.rule, question))

    def _fair_at_l2(self, chosen: Chosen) -> bool:
        alike = look_alikes(self.skeleton, self.rule)
        return bool(self._new_and_determined(chosen)) and each_rule_determines(self.skeleton, alike, chosen.views[1:])

    def _l2_question(self, wanted: str) -> Chosen:
        """Not every rule allows a ceiling of a third, so after a short search the lowest that was found will do."""
        best, lowest = None, self.options.ceiling + 1e-9
        for tried in range(_MOST_TRIES):
            chosen = self._extended(self._unit())
            if chosen and (ceiling := self._ceiling(chosen.views[1:])) < lowest and self._fair_at_l2(chosen):
                best, lowest = chosen, ceiling
            if best and (lowest <= _A_THIRD or tried >= _PATIENCE):
                return self._keep(best)
        raise NoDraftError(wanted)

    def _counterfactual(self, null: bool) -> Chosen | None:
        """It must qualify whatever the hidden values are; else "the output never stays the same" would be a clue."""
        chosen = self._extended(self._unit())
        if chosen is None or (chosen.views[0].effect == chosen.views[1].effect) != null:
            return None
        possible = likelihoods(self.skeleton, self.truth, without_outputs(chosen.views))
        determined = len({factual for factual, _ in possible}) == len(possible)
        alike = all((factual == changed) == null for factual, changed in possible)
        return chosen if determined and alike and self._ceiling(chosen.views) <= self.options.ceiling else None
