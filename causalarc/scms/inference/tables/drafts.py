"""Chooses the units and interventions of one certified task, before anything is drawn.

Each question is redrawn until it needs its rung. Whether it is kept depends only on what the rung below can see, or
else the ceiling allows for it, so being kept gives nothing away. The demos are chosen to settle the answers.
"""

from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import accumulate, count
from typing import Any, NamedTuple

import numpy as np

from causalarc.errors import WorldError
from causalarc.grids.checks import Array
from causalarc.grids.replay import shortcut
from causalarc.scms.inference.interface import Demand, NoTaskError, Rule
from causalarc.scms.inference.tables import automata
from causalarc.scms.inference.tables.actions import Offered, offered
from causalarc.scms.inference.tables.beliefs import (
    Glimpse,
    Rules,
    Twins,
    alive,
    answers,
    both_answers,
    condition,
    rules_in,
    true_glimpse,
)
from causalarc.scms.inference.tables.ceilings import (
    askable,
    asked_cases,
    each_rule_determines,
    effect_of,
    l2_ceiling,
    l3_ceiling,
    look_alikes,
    settles,
    without_outputs,
)
from causalarc.scms.inference.tables.compiled import CompiledModel, Values
from causalarc.scms.inference.tables.reading import Reading
from causalarc.scms.inference.tables.refusals import Flaw, Refusals, Rejected
from causalarc.scms.keyed import Pick, subkeys

_PATIENCE = 12  # usable demos to look through for one that teaches something
_MOST_TRIES = 500  # for one demo or question
_MOST_DRAFTS = 60  # failures of a world whose demos must single out its rule
_MOST_QUESTION_SETS, _DEMO_SETS = 6, 3  # of any other world; the sets of demos are for each set of questions
_SCREENED = 64  # the likeliest answers to a question, none of which a shortcut may give
_A_THIRD = 0.34
_POOL = 64  # spare units that are drawn for a task at a time
_MOST_EMPTY_POOLS = 20


class Spare(NamedTuple):
    key: int
    noise: Values
    scenery: bytes  # what its input shows besides the compiled variables


class Chosen(NamedTuple):
    """A unit with its interventions. `twins` has the factual one first."""

    spare: Spare
    options: tuple[Offered, ...]
    twins: Twins


class Selection(NamedTuple):
    train: list[Chosen]
    interventional: list[Chosen]
    questions: list[Chosen]
    belief: Rules  # after the demos


Draw = Callable[[], Chosen | None]


def _keys(values: Array) -> Iterable[Any]:
    return map(tuple, values.tolist()) if values.ndim > 1 else values.tolist()


def spares(model: CompiledModel, keys: Array, rules: Sequence[Rule]) -> list[Iterator[Spare]]:
    """For each task, an endless stream of units that pass the world's requirements."""
    world, nodes = model.world, [model.nodes[k] for k in model.noise]
    tests = world.structure.tests("every pair", "factual pairs")

    def pools(tasks: Sequence[int], number: int) -> list[list[Spare]]:
        rows = np.repeat(tasks, _POOL)
        units = subkeys(keys[rows], "unit", np.tile(number * _POOL + np.arange(_POOL), len(tasks)))
        values = world.draw_units(units, {}).values
        noise = zip(*(map(n.numbers.__getitem__, _keys(values[n.name])) for n in nodes), strict=True)
        parts = [np.ascontiguousarray(values[name]).reshape(len(units), -1).view(np.uint8) for name in model.scenery]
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
                raise WorldError(f"{world.name}: no unit passes {', '.join(tests)}")
            yield from pool
            [pool] = pools([task], number)

    return [stream(task, pool) for task, pool in enumerate(pools(range(len(keys)), 0))]


@cache
def _cumulative_chances(model: CompiledModel) -> list[float]:
    return list(accumulate(option.chance for option in offered(model)))


class Drafter:
    """Drafts one task. Only units are drawn again, never the rule."""

    def __init__(
        self, model: CompiledModel, rule: Rule, demand: Demand, units: Iterator[Spare], pick: Pick, single_rule: bool
    ) -> None:
        self.model, self.rule, self.demand, self.single_rule = model, rule, demand, single_rule
        self.units, self.pick = units, pick
        self.null = pick.fraction() < demand.null_effects
        self.masks = model.rule_masks(rule)
        self.truth, self.refusals = rules_in(model, self.masks), Refusals(model, rule, demand, self.null)
        self.solved_by_shortcuts: dict[Twins, str | None] = {}
        self.lacking: set[str] = set()  # the kinds of demo that this rule was found not to allow
        self._start([])

    def _start(self, questions: list[Chosen]) -> None:
        self.belief = rules_in(self.model, self.model.every_rule)
        self.pictures: set[tuple[Values, bytes]] = set()
        self.shown: set[Glimpse] = set()
        self.questions = list(map(self._keep, questions))

    def selections(self) -> Iterator[Selection]:
        return self._demos_first() if self.single_rule else self._questions_first()

    def _demos_first(self) -> Iterator[Selection]:
        failures = 0
        while True:
            self._start([])
            try:
                train, fresh = self._demos(varied=True)
                if (left := alive(self.model, self.belief)) != self.masks:
                    raise self.refusals.many_rules(left)
                selection = Selection(train, fresh, self._questions(), self.belief)
            except NoTaskError:
                if (failures := failures + 1) == _MOST_DRAFTS:
                    raise
            else:
                yield selection

    def _questions_first(self) -> Iterator[Selection]:
        failures = 0
        while True:
            self._start([])
            questions = self._questions()
            try:
                selection = self._settled(questions, varied=failures < _MOST_QUESTION_SETS // 2)
            except NoTaskError:
                if (failures := failures + 1) == _MOST_QUESTION_SETS:
                    raise
            else:
                yield selection

    def _settled(self, questions: list[Chosen], varied: bool) -> Selection:
        """Demos are drawn again before the questions are, since what is asked should not depend on them."""
        for attempt in count(1):
            self._start(questions)
            try:
                train, fresh = self._demos(varied, aimed=attempt > 1)
                if unsettled := self._unsettled():
                    raise self.refusals.unsettled(*unsettled, self.belief)
            except NoTaskError:
                if attempt == _DEMO_SETS:
                    raise
            else:
                break
        return Selection(train, fresh, questions, self.belief)

    def _unsettled(self) -> tuple[str, Rejected] | None:
        l1, l2, l3 = self.questions
        for rung, chosen in (("L1", l1), ("L2", l2)):
            if not settles(self.model, self.belief, chosen.twins[-1:]):
                return rung, _rejected(Flaw.OPEN, chosen)
        # For any hidden values that could be asked about, or the demos would hint at the true ones.
        cases, _ = asked_cases(self.model, self.truth, l3.twins, self.null)
        _, settled = askable(cases, both_answers(self.model, self.belief, without_outputs(l3.twins)), self.null)
        return None if settled else ("L3", _rejected(Flaw.OPEN, l3))

    def _demos(self, varied: bool, aimed: bool = False) -> tuple[list[Chosen], list[Chosen]]:
        """The factual demos with their counterfactuals, and the L2 demos."""
        demand, teach = self.demand, partial(self._teach, aimed=aimed)
        # The last demo is like an L3 question, to show that what is hidden stays the same.
        covered = int(demand.demos > 1 and demand.counterfactuals > 0)
        # Nothing is left for an L1 demo to teach once only the rule's look-alikes remain.
        alike = alive(self.model, look_alikes(self.model, self.masks))
        enough = tuple(own | ~drawn for own, drawn in zip(alike, self.model.drawn_rules, strict=True))
        train = [teach("L1", self._unit, self._plain, enough) for _ in range(demand.demos - covered)]
        fresh = [teach("L2", self._intervened, self._plain) for _ in range(demand.interventional)]
        # How a drawn variable acts may lie outside the rule space, so the demos should at least show it vary.
        for k, values in enumerate(zip(*(demo.twins[-1].shown for demo in train + fresh), strict=True)):
            if varied and len(set(values)) < 2:
                raise self.refusals.never_varies(self.model.shown[k])
        train += [teach("L3", self._intervened, lambda c: not self._l3_flaw(c, null=False)) for _ in range(covered)]
        for k in range(len(train)):
            while len(train[k].options) < demand.counterfactuals:
                train[k] = teach("counterfactual", partial(self._extended, train[k]))
        return train, fresh

    def _plain(self, chosen: Chosen) -> bool:
        return self._flaw_if_old_or_open(chosen) is None

    def _teach(
        self,
        kind: str,
        draw: Draw,
        good: Callable[[Chosen], bool] | None = None,
        enough: Sequence[int] | None = None,
        aimed: bool = False,
    ) -> Chosen:
        """The first good demo that teaches something, or else the last that was looked at.

        It teaches if it rules out a candidate, or when `aimed`, if it leaves less doubt about the answers.
        """
        open_before, looked_at, chosen = alive(self.model, self.belief), 0, None
        learnt = not any(left & ~allowed for left, allowed in zip(open_before, enough or self.masks, strict=True))
        learnt = learnt or bool(self.questions and not self._unsettled())
        doubt, hidden = self._doubt(self.belief) if aimed and not learnt else (), int(kind == "L2")
        asked = {without_outputs(question.twins)[-1] for question in self.questions[:2]}
        for _ in range(_MOST_TRIES):
            drawn = draw()
            if not drawn or (asked and not asked.isdisjoint(without_outputs(drawn.twins[hidden:]))):
                continue
            if good is None or kind in self.lacking or good(drawn):
                chosen, looked_at = drawn, looked_at + 1
                if open_before == self.masks:
                    return self._keep(chosen)
                belief = condition(self.model, self.belief, chosen.twins[hidden:])
                if learnt or looked_at == _PATIENCE:
                    break
                if self._doubt(belief) < doubt if aimed else alive(self.model, belief) != open_before:
                    break
        if chosen:
            self.belief = belief
            return self._keep(chosen)
        if self.single_rule or good is None or kind in self.lacking:
            raise self.refusals.no_demo(kind)
        self.lacking.add(kind)
        return self._teach(kind, draw, good, enough, aimed)

    def _doubt(self, belief: Rules) -> tuple[float, ...]:
        *lower, l3 = (without_outputs(question.twins) for question in self.questions)
        open_ = [*(answers(self.model, belief, each[-1:])[0] for each in lower), both_answers(self.model, belief, l3)]
        return sum(map(automata.count, open_)), -round(sum(map(automata.greatest, open_)), 9)

    def _keep(self, chosen: Chosen) -> Chosen:
        self.pictures.update((twin.shown, chosen.spare.scenery) for twin in chosen.twins)
        self.shown.add(Glimpse(*chosen.twins[-1][:2], None))
        return chosen

    def _unit(self) -> Chosen | None:
        spare = next(self.units)
        seen = true_glimpse(self.model, self.masks, spare.noise, ())
        return None if (seen.shown, spare.scenery) in self.pictures else Chosen(spare, (), (seen,))

    def _intervened(self) -> Chosen | None:
        chosen = self._unit()
        return chosen and self._extended(chosen)

    def _extended(self, chosen: Chosen) -> Chosen | None:
        """The unit under one more intervention, unless that gives a pair which it has already."""
        chances = _cumulative_chances(self.model)
        option = offered(self.model)[bisect(chances, self.pick.fraction() * chances[-1], hi=len(chances) - 1)]
        seen = true_glimpse(self.model, self.masks, chosen.spare.noise, option.action)
        for other in chosen.twins:
            if seen.effect == other.effect and seen.shown == other.shown:
                return None
        if seen.shown != chosen.twins[0].shown and (seen.shown, chosen.spare.scenery) in self.pictures:
            return None
        return Chosen(chosen.spare, (*chosen.options, option), (*chosen.twins, seen))

    def _questions(self) -> list[Chosen]:
        """One for each rung. With `null`, the L3 question's intervention has no effect on the output."""
        return [
            self._first("L1", self._unit, self._flaw_if_old_or_open),
            self._l2_question(),
            self._first("L3", self._intervened, partial(self._l3_flaw, null=self.null)),
        ]

    @property
    def _tries(self) -> int:
        """Where the questions come first, drafting again would change nothing, so one search must do."""
        return _MOST_TRIES * (1 if self.single_rule else 4)

    def _first(self, rung: str, draw: Draw, flaw: Callable[[Chosen], Rejected | None]) -> Chosen:
        rejected = []
        for _ in range(self._tries):
            if chosen := draw():
                if not (found := flaw(chosen) or self._flaw_if_shortcut(rung, chosen)):
                    return self._keep(chosen)
                rejected.append(found)
        raise self.refusals.no_question(rung, rejected)

    def _l2_question(self) -> Chosen:
        """Not every rule allows a ceiling of a third, so after a short search the lowest that was found will do."""
        best, lowest, unfit = None, self.demand.ceiling + 1e-9, []
        for tried in range(self._tries):
            if chosen := self._intervened():
                ceiling = l2_ceiling(self.model, self.masks, chosen.twins[1:])
                if ceiling < lowest and not self._l2_flaw(chosen):
                    best, lowest = chosen, ceiling
                unfit.append((chosen, ceiling))
            if best and (lowest <= _A_THIRD or tried >= _PATIENCE):
                return self._keep(best)
        raise self.refusals.no_question("L2", [self._l2_flaw(chosen, ceiling) for chosen, ceiling in unfit])

    def _flaw_if_old_or_open(self, chosen: Chosen) -> Rejected | None:
        asked = without_outputs(chosen.twins[-1:])
        if asked[0] in self.shown:
            return _rejected(Flaw.OLD, chosen)
        return None if automata.count(answers(self.model, self.truth, asked)[0]) == 1 else _rejected(Flaw.OPEN, chosen)

    def _l2_flaw(self, chosen: Chosen, ceiling: float = 0) -> Rejected | None:
        if flaw := self._flaw_if_old_or_open(chosen):
            return flaw
        if ceiling > self.demand.ceiling + 1e-9:
            return _rejected(Flaw.CEILING, chosen, ceiling)
        if not each_rule_determines(self.model, look_alikes(self.model, self.masks), without_outputs(chosen.twins[1:])):
            return _rejected(Flaw.TELLING, chosen)
        return self._flaw_if_shortcut("L2", chosen)

    def _l3_flaw(self, chosen: Chosen, null: bool) -> Rejected | None:
        factual, changed = chosen.twins
        if (factual.effect == changed.effect) != null:
            return _rejected(Flaw.EFFECT, chosen)
        _, whatever_is_hidden = asked_cases(self.model, self.truth, chosen.twins, null)
        if not whatever_is_hidden and (self.single_rule or not settles(self.model, self.truth, chosen.twins)):
            return _rejected(Flaw.OPEN, chosen)
        ceiling = l3_ceiling(self.model, self.truth, chosen.twins)
        return _rejected(Flaw.CEILING, chosen, ceiling) if ceiling > self.demand.ceiling else None

    def _flaw_if_shortcut(self, rung: str, chosen: Chosen) -> Rejected | None:
        """To drop a question for its own answer alone would make its other answers likelier than the ceiling says."""
        if self.single_rule or self.demand.shortcuts != "reject":
            return None
        asked = without_outputs(chosen.twins)
        if not self.solved_by_shortcuts.get(asked):
            self.solved_by_shortcuts[asked] = next(filter(None, self._shortcuts(rung, chosen)), None)
        found = self.solved_by_shortcuts[asked]
        return _rejected(Flaw.SHORTCUT, chosen)._replace(shortcut=found) if found else None

    def _shortcuts(self, rung: str, chosen: Chosen) -> Iterator[str | None]:
        model, world = self.model, self.model.world.with_rule(self.rule)
        outcomes = [world.run(world.draw_units([chosen.spare.key]))]
        outcomes += [world.counterfactual(outcomes[0], option.intervention) for option in chosen.options]
        before, after = (outcome.each("input")[0] for outcome in (outcomes[0], outcomes[-1]))
        if rung == "L3":
            cases = automata.likeliest(asked_cases(model, self.truth, chosen.twins, self.null)[0], _SCREENED)
            factual, changed = (
                Reading(model, given).outputs.draw([effect_of(pair[k] for pair in labels) for _, labels in cases])
                for k, given in enumerate((before, after))
            )
            return (
                shortcut((after, b), None if self.null else (before, a)) for a, b in zip(factual, changed, strict=True)
            )
        rules = look_alikes(model, self.masks) if rung == "L2" else self.truth
        possible = automata.likeliest(answers(model, rules, without_outputs(chosen.twins[-1:]))[0], _SCREENED)
        outputs = Reading(model, after).outputs.draw([effect_of(labels) for _, labels in possible])
        return (shortcut((after, output)) for output in outputs)


def _rejected(flaw: Flaw, chosen: Chosen, ceiling: float = 0) -> Rejected:
    return Rejected(flaw, chosen.spare.noise, chosen.twins, chosen.options[-1] if chosen.options else None, ceiling)
