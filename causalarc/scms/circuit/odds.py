"""Which questions may be asked of a unit, and the chance of guessing their answers from the rung below.

A ceiling comes from a family of equally likely cases that the rung below cannot tell apart. The true case is one
member. Whatever else a guesser lacks is given to it, so that where the family is not all of them the ceiling is an
upper bound. Drafting keeps a question by the same tables, and so the way that questions are kept is counted in.
"""

from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations, product
from typing import Any

import numpy as np

from causalarc.grids.checks import Array
from causalarc.scms.circuit.cases import Digits
from causalarc.scms.circuit.formulas import renamed
from causalarc.scms.circuit.levels import ROWS, Tier
from causalarc.scms.circuit.wiring import MOST_LISTED, UNSET, Values, Wiring, combinations_of, number_of

MOST_UNITS = 100  # that are tried for one L3 question with shown equations
_VARIED = 8


@dataclass(frozen=True)
class Odds:
    """The answers under each choice of cells to set, for each member of a family."""

    tier: Tier
    settings: Array  # (settable cells, choices): each one's value, or UNSET
    answers: Array  # (output cells, choices, members)
    fair: Array  # (choices, members): whether that member would be asked that question
    member: int = 0  # the true one

    def forced(self, choice: int) -> dict[str, int]:
        values = zip(self.tier.settable, self.settings[:, choice].tolist(), strict=True)
        return {cell: value for cell, value in values if value != UNSET}

    def choice_of(self, forced: dict[str, int]) -> int | None:
        column = np.array([forced.get(cell, UNSET) for cell in self.tier.settable], int)[:, None]
        found = (self.settings == column).all(0).nonzero()[0]
        return int(found[0]) if len(found) and forced.keys() <= set(self.tier.settable) else None

    def ceilings(self) -> Array:
        """For each choice, the share of the commonest answer among the members that would be asked it."""
        varying = self.answers if self.tier.shown else self.answers[-self.tier.late :]
        span, choices = 3 ** len(varying), np.arange(len(self.fair))[:, None]
        counts = np.bincount((number_of(varying) + span * choices)[self.fair], minlength=span * len(choices))
        asked = self.fair.sum(1)
        return np.where(asked, counts.reshape(-1, span).max(1) / asked.clip(1), 1)


@cache
def _shifts(tier: Tier) -> Array:
    """Every way to add 1 or 2 to as many cells as a question sets, as (settable cells, ways)."""
    ways = list(product(combinations(range(len(tier.settable)), tier.sets), product((1, 2), repeat=tier.sets)))
    shifts = np.zeros((len(tier.settable), len(ways)), np.int8)
    for way, (places, amounts) in enumerate(ways):
        shifts[list(places), way] = amounts
    return shifts


def _outputs(tier: Tier, values: Values, *shape: int) -> Array:
    outputs = np.empty((tier.cells, *shape), np.int8)
    for place, cell in enumerate(tier.outputs):
        outputs[place] = values[cell]
    return outputs


def _unset(tier: Tier, settings: Array) -> Array:
    """Which output cells each choice leaves to their formulas."""
    unset = np.ones((tier.cells, settings.shape[1], 1), bool)
    if not tier.shown:
        unset[: len(settings), :, 0] = settings == UNSET
    return unset


def _tabulated(wiring: Wiring, given: Values, members: int, forced: dict[str, int] | None = None) -> Odds:
    """Under `forced`, or else under every choice that gives its own answer.

    A fair question changes each cell that it sets, and through them another output cell. Its answer is not all black.
    """
    tier, alone = wiring.tier, wiring.run(given)
    if forced is None:
        natural = np.array([alone[cell] for cell in tier.settable], np.int8)[:, None]
        settings = np.where(_shifts(tier), (natural + _shifts(tier)) % 3, UNSET).astype(np.int8)
        values = wiring.run(given, dict(zip(tier.settable, settings[..., None], strict=True)))
    else:
        settings = np.array([[forced.get(cell, UNSET)] for cell in tier.settable], np.int8)
        values = wiring.run(given, forced)
    answers = _outputs(tier, values, settings.shape[1], members)
    # With hidden equations the settable cells are the same in every member, and decide whether two answers are.
    first: dict[bytes, int] = {}
    for choice, answer in enumerate(np.ascontiguousarray(answers[..., 0].T).view(f"V{tier.cells}").ravel().tolist()):
        first.setdefault(answer, choice)
    distinct = list(first.values())
    settings, answers = settings[:, distinct], answers[:, distinct]
    fair: Array = np.asarray(answers.any(0))
    if tier.sets:
        fair &= ((answers != _outputs(tier, alone, 1, members)) & _unset(tier, settings)).any(0)
    for cell, value in (forced or {}).items():
        fair &= alone[cell] != value
    return Odds(tier, settings, answers, fair)


def _given(tier: Tier, inputs: Digits, hidden: Values) -> dict[str, Any]:
    return dict(zip(tier.inputs, inputs, strict=True)) | dict(hidden)


def choices_of(wiring: Wiring, inputs: Digits, hidden: Values) -> Odds:
    """For one who knows everything but the intervention's words. No fair answer is a copy of the gauges."""
    odds = _tabulated(wiring, _given(wiring.tier, inputs, hidden), 1)
    if not wiring.tier.shown:
        return odds
    copies = (odds.answers == np.array(wiring.gauges(hidden), np.int8)[:, None, None]).all(0)
    return replace(odds, fair=odds.fair & ~copies)


def among_look_alikes(wiring: Wiring, inputs: Digits, hidden: Values) -> Odds:
    """L2 with hidden equations. Each late cell reads an input last, and the members differ in that input's row."""
    tier, given = wiring.tier, _given(wiring.tier, inputs, hidden)
    formulas, rows = dict(wiring.formulas), []
    for cell, row in zip(tier.outputs[-tier.late :], combinations_of(tier.late), strict=True):
        source = formulas[cell][-1].second
        given[f"{cell}?"] = np.array([given[each + source[1:]] for each in ROWS], np.int8)[row]
        formulas[cell] = renamed(formulas[cell], {source: f"{cell}?"})
        rows.append(ROWS.index(source[0]))
    odds = _tabulated(Wiring(tier, formulas), given, 3**tier.late)
    # A member that refused more questions than another would be likelier for each that it kept. Where no cell is set,
    # only black answers are refused, and the hidden values make those as common under one member as under any.
    fair = odds.fair & odds.fair.all(1, keepdims=True) if tier.sets else odds.fair
    return replace(odds, fair=fair, member=int(number_of(rows)))


def among_hidden_values(
    wiring: Wiring, before: Digits, inputs: Digits, hidden: Values, forced: dict[str, int] | None = None
) -> Odds:
    """L3, where the inputs were `before`. The members differ in hidden values: all, or those of the late cells.

    With shown equations and too many to list, the true case is the only member.
    """
    tier = wiring.tier
    varied = tier.hidden * (tier.unknowns <= MOST_LISTED) if tier.shown else tier.hidden[-tier.late :]
    family = dict(hidden) | dict(zip(varied, combinations_of(len(varied)), strict=True))
    members = 3 ** len(varied)
    odds = _tabulated(wiring, _given(tier, inputs, family), members, forced)
    values = wiring.run(_given(tier, before, family))
    factual = _outputs(tier, values, 1, members)
    # No copy of the factual output may answer: with the sentence applied to it, or with the input's own changes.
    fair = odds.fair & ((odds.answers != factual) & _unset(tier, odds.settings)).any(0)
    carried = factual.copy()
    for place, (old, new) in enumerate(zip(before, inputs, strict=True)):
        row, column = divmod(place, tier.width)
        if old != new and (cell := row * tier.output_width + column) < tier.cells:
            carried[cell] = new
    fair &= (odds.answers != carried).any(0)
    if tier.shown and varied:
        fair &= wiring.decodable[number_of(values[cell] for cell in tier.mediators)]
    return replace(odds, fair=fair, member=int(number_of(hidden[name] for name in varied)))


def union_bound(wiring: Wiring, inputs: Digits, hidden: Values, forced: dict[str, int]) -> float:
    """L3 with shown equations and too many hidden values to list; 1 where this argument does not hold.

    Give a guesser all but eight of them. If no other values of those give the same answer, it is right for one unit in
    3**8. Keeping the first unit that suits, of at most MOST_UNITS, multiplies that by no more than their number.
    """
    tier = wiring.tier
    varied = [name for cell, name in tier.noise.items() if cell not in forced][:_VARIED]
    family = dict(hidden) | dict(zip(varied, combinations_of(len(varied)), strict=True))
    answers = _outputs(tier, wiring.run(_given(tier, inputs, family), forced), 3 ** len(varied))
    alike = (answers == answers[:, number_of(hidden[name] for name in varied), None]).all(0)
    return min(MOST_UNITS / len(alike), 1) if alike.sum() == 1 else 1
