"""The lab itself: one world under one rule, and a budget of experiments. Whoever holds it can reach the rule."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import count
from typing import TypeAlias

import numpy as np
import orjson

from causalarc.errors import InputError, WorldError, brief, either, printable, whole_number
from causalarc.grids.checks import Grid
from causalarc.lab import protocol
from causalarc.lab.bench import ActionError, Apparatus, Experiment, Terms
from causalarc.scms.certified import CertifiedSCM
from causalarc.scms.controls import as_number
from causalarc.scms.inference.interface import Evidence, Reach
from causalarc.scms.interventions import Intervention
from causalarc.scms.keyed import key_of, subkeys

MOST_EXPERIMENTS = 1000
_POOL, _MOST_EMPTY_POOLS = 32, 50
_Case: TypeAlias = Callable[[Intervention], tuple[Grid, Grid]]
_ARGUMENTS = {"intervene": {"do"}, "counterfactual": {"case", "do"}}


def checked_terms(experiments: object, up_to: object) -> tuple[int | None, Reach]:
    budget = None if experiments is None else whole_number("--experiments", experiments, 0)
    if budget and budget > MOST_EXPERIMENTS:
        raise InputError(f"--experiments must be at most {MOST_EXPERIMENTS}")
    reach: Reach
    for reach in ("L1", "L2", "L3"):
        if str(up_to).upper() == reach:
            return budget, reach
    raise InputError(f"--up-to must be L1, L2 or L3, not {brief(up_to)}")


class Lab(Apparatus):
    """The nth new case depends on `key` alone, so the same actions give the same episode.

    `barred` are the keys of units that it never draws: those of the questions.
    """

    def __init__(
        self, world: CertifiedSCM, key: int, budget: int, up_to: Reach = "L3", barred: Collection[int] = ()
    ) -> None:
        self.world, inference, ground_rules = world, world.inference(), world.ground_rules()
        self.controls = inference.controls
        self.terms = Terms(
            budget,
            up_to,
            {name: {n: position.words for n, position in own.items()} for name, own in self.controls.items()},
            self.controls.words(),
            ground_rules,
            bool(ground_rules) and inference.not_ruled_out(Evidence((), ground_rules)).unknown_bits() == 0,
            key_of("solver", str(key)) >> 32,
        )
        self.refusals: list[tuple[int, str]] = []  # each after so many experiments
        self._made: list[Experiment] = []
        self._cases: list[_Case] = []
        self._new_cases, self._stopped = self._drawn(key, barred), False

    def _drawn(self, key: int, barred: Collection[int]) -> Iterator[_Case]:
        world, empty = self.world, 0
        tests = world.structure.tests("every pair", "factual pairs")
        for start in count(0, _POOL):
            keys = subkeys(key, "case", start + np.arange(_POOL))
            pool = world.run(world.draw_units(keys))
            allowed = np.array([own not in barred for own in keys.tolist()])
            fit = np.all([allowed, *(world.passes(test, pool) for test in tests)], 0)
            empty = 0 if fit.any() else empty + 1
            if empty > _MOST_EMPTY_POOLS:
                raise WorldError(f"{world.name}: no unit passes {', '.join(tests)}")
            replay = world.replay(pool)
            yield from (partial(replay, row) for row in np.flatnonzero(fit).tolist())

    @property
    def experiments(self) -> tuple[Experiment, ...]:
        return tuple(map(_copied, self._made))

    @property
    def left(self) -> int:
        return 0 if self._stopped or self.was_shut_out else self.terms.budget - len(self._made)

    @property
    def was_shut_out(self) -> bool:
        return len(self.refusals) >= protocol.SPARE_TURNS

    def forfeit(self, reason: str) -> str:
        def refuse() -> tuple[object, object]:
            raise ActionError(reason)

        return self._in_words(refuse)

    def perform(self, action: object, arguments: object = None) -> Experiment | None:
        return self._turn(lambda: (action, arguments))

    def call(self, action: object, arguments: object = None) -> str:
        return self._in_words(lambda: (action, _loaded(arguments)))

    def say(self, text: str) -> str:
        return self._in_words(lambda: protocol.read_action(self.terms, str(text)))

    def _in_words(self, read: Callable[[], tuple[object, object]]) -> str:
        if not self.left:
            return protocol.standing(0)
        try:
            experiment = self._turn(read)
        except ActionError as error:
            return f"Nothing was done. {error}\n\n{protocol.standing(self.left)}"
        return "\n\n".join([*([protocol.told(experiment)] if experiment else []), protocol.standing(self.left)])

    def _turn(self, read: Callable[[], tuple[object, object]]) -> Experiment | None:
        if not self.left:
            raise ActionError(protocol.standing(0))
        try:
            return self._act(*read())
        except ActionError as error:
            self.refusals.append((len(self._made), printable(str(error))))
            raise ActionError(self.refusals[-1][1]) from None

    def _act(self, action: object, arguments: object) -> Experiment | None:
        name, allowed = action.strip().lower() if isinstance(action, str) else "", protocol.actions(self.terms)
        if name not in allowed:
            fault = (
                f"This lab does not allow {name}" if name in protocol.RUNG_OF else f"There is no action {brief(action)}"
            )
            raise ActionError(f"{fault}. Choose {either(allowed)}.")
        if name == "stop":
            self._stopped = True
            return None
        given, wanted = {} if arguments is None else arguments, _ARGUMENTS.get(name, set())
        if not isinstance(given, Mapping) or given.keys() != wanted:
            control, numbers = next(iter(self.controls.items()))
            example = {"case": 1, "do": {control: min(numbers)}}
            shown = orjson.dumps({key: value for key, value in example.items() if key in wanted}).decode()
            raise ActionError(f"The arguments of {name} must look like {shown}, not {brief(given)}.")
        try:
            do = self.controls.checked(given.get("do", {}))
        except InputError as error:
            raise ActionError(f"Check your settings: {error}.") from None
        if name == "intervene" and not do:
            raise ActionError("Set at least one control, or use observe.")
        return self._run(self._seen(given["case"]) if name == "counterfactual" else None, do)

    def _seen(self, case: object) -> int:
        number, seen = as_number(case), len(self._cases)
        if not seen:
            raise ActionError("You have seen no case to replay. Use observe or intervene first.")
        if number is None or not 1 <= number <= seen:
            raise ActionError(f"Give the number of a case that you have seen: {'1' if seen == 1 else f'1 to {seen}'}.")
        return number

    def _run(self, case: int | None, do: dict[str, int]) -> Experiment:
        unit = self._cases[case - 1] if case else next(self._new_cases)
        intervention = self.controls.intervention(do)
        try:
            given, output = unit(intervention)
        except WorldError:
            # Its own message may name what is hidden.
            raise ActionError("The process cannot run that case with those settings together. Try others.") from None
        if case is None:
            self._cases.append(unit)
        rung: Reach = "L3" if case else "L2" if do else "L1"
        words = self.world.describe(intervention) if do else ""
        self._made.append(Experiment(case or len(self._cases), rung, do, words, given, output))
        return _copied(self._made[-1])


def _copied(experiment: Experiment) -> Experiment:
    """A solver may edit what it is given."""
    given, output = ([row[:] for row in grid] for grid in (experiment.input, experiment.output))
    return replace(experiment, do=dict(experiment.do), input=given, output=output)


def _loaded(arguments: object) -> object:
    if not isinstance(arguments, str):
        return arguments
    try:
        return orjson.loads(arguments.strip() or "{}")
    except orjson.JSONDecodeError:
        raise ActionError(f"The arguments are not valid JSON: {brief(arguments)}.") from None
