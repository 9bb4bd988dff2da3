"""The certificate of one question, from the rule and the question's hidden values."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

import numpy as np

from causalarc.errors import WorldError
from causalarc.grids.checks import Array
from causalarc.scms.circuit.cases import Sight
from causalarc.scms.circuit.decoding import equations_of
from causalarc.scms.circuit.odds import Odds, among_hidden_values, among_look_alikes, choices_of, union_bound
from causalarc.scms.circuit.unknowns import solutions
from causalarc.scms.circuit.wiring import MOST_LISTED, Values, Wiring, number_of
from causalarc.scms.inference.interface import Proof


class CellChoices(NamedTuple):
    """The choices of cells to set among which a question is drawn evenly, and the ceiling of each."""

    odds: Odds
    choices: Array
    ceilings: Array

    def proof(self, choice: int, counterfactual: bool) -> Proof:
        tier = self.odds.tier
        proof: Proof = {"ceiling": _rounded_up(self.ceilings[choice])}
        if not counterfactual:
            proof["blind"] = _rounded_up(1 / len(self.choices))
        if tier.shown:
            exact = not counterfactual or tier.unknowns <= MOST_LISTED
        else:
            exact = counterfactual and tier.late == tier.width
        return proof if exact else proof | {"upper_bound": True}


def _rounded_up(chance: float) -> float:
    return ceil(round(chance * 1e6, 6)) / 1e6


def menu_of(wiring: Wiring, question: Sequence[Sight], hidden: Values) -> CellChoices:
    """At L3 with shown equations the cells to set are drawn first, and it holds only the question's own choice."""
    tier, (*before, last) = wiring.tier, question
    if before:
        odds = among_hidden_values(wiring, before[0].inputs, last.inputs, hidden, last.forced if tier.shown else None)
    else:
        odds = (choices_of if tier.shown else among_look_alikes)(wiring, last.inputs, hidden)
    if tier.shown and not before:
        ceilings = np.where(odds.fair[:, 0], 1 / max(odds.fair.sum(), 1), 1)
    elif tier.unknowns > MOST_LISTED:
        ceilings = np.array([union_bound(wiring, last.inputs, hidden, last.forced) if odds.fair.all() else 1])
    else:
        ceilings = odds.ceilings()
    return CellChoices(odds, np.flatnonzero(ceilings <= tier.ceiling), ceilings)


def place_of(wiring: Wiring, question: Sequence[Sight], hidden: Values) -> tuple[CellChoices, int]:
    """The menu that a stored question was drawn from, and its place in it."""
    tier, last = wiring.tier, question[-1]
    if not tier.shown and any(wiring.formulas[cell][-1].second not in tier.inputs for cell in tier.outputs):
        raise WorldError("the world never draws this rule, so no ceiling holds for it")
    if last.forced.keys() <= set(tier.settable):
        menu = menu_of(wiring, question, hidden)
        choice = menu.odds.choice_of(last.forced)
        if choice is not None and choice in menu.choices and menu.odds.fair[choice, menu.odds.member]:
            return menu, choice
    raise WorldError("the world never asks this question, so no ceiling holds for it")


def only_fit(wiring: Wiring, question: Sequence[Sight], hidden: Values) -> bool:
    """With shown equations: whether no other hidden values fit a question that is drawn with these."""
    tier, (*before, last) = wiring.tier, question
    values = tuple(hidden[name] for name in tier.hidden)
    if tier.unknowns > MOST_LISTED:
        equations = equations_of(wiring, [*before, last._replace(outputs=None)])
        return next(solutions(tier.unknowns, equations, besides=values), None) is None
    if before:
        factual = wiring.run(dict(zip(tier.inputs, before[0].inputs, strict=True)) | dict(hidden))
        values = tuple(factual[cell] for cell in tier.mediators)
    return bool(wiring.decodable[number_of(values)])
