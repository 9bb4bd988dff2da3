from typing import Any

import numpy as np

from causalarc.scms import Add, Array, Change, Choice, Pick, exogenous, mechanism, offer, rule
from causalarc.scms.layout import LEVELS, LEVER, Gauged, bar, copy_of_signal, in_band, piles, pulled, set_each

_PILES = ("first_pile", "second_pile", "third_pile")


class HiddenTally(Gauged):
    """The stone grows into a block as wide as a hidden tally of one pile, and as tall as a hidden strength.

    A mediator. The tally is not drawn, so only the words of an intervention say that it was raised.
    """

    theme = "counting"
    lab_budget = 3
    band, figure = 3, (3, 5)
    mediators = ("tally",)

    lever = rule(LEVER)

    signal = exogenous(Choice(LEVELS))
    first_pile = copy_of_signal(Choice(LEVELS), in_band("the <height> of the 1st pile"))
    second_pile = copy_of_signal(Choice(LEVELS), in_band("the <height> of the 2nd pile"))
    third_pile = copy_of_signal(Choice(LEVELS), in_band("the <height> of the 3rd pile"))

    @mechanism(Choice(range(1, 6)), label="the hidden tally")
    def tally(self, lever: Array, signal: Array, first_pile: Array, second_pile: Array, third_pile: Array) -> Array:
        return pulled(lever, signal, first_pile, second_pile, third_pile)

    @mechanism
    def input(
        self, first_pile: Array, second_pile: Array, third_pile: Array, gauge: Array, stone: Array, specks: Array
    ) -> Array:
        return self.picture(piles(first_pile, second_pile, third_pile), bar(gauge), stone, specks)

    @mechanism
    def output(self, tally: Array, strength: Array, stone: Array) -> Array:
        block = (np.arange(3)[:, None] < strength[:, None, None]) & (np.arange(5) < tally[:, None, None])
        return self.placed(block * stone[:, 2, None, None], stone)

    def read(self, grid: Array) -> dict[str, Any]:
        return self.read_piles(grid, _PILES)

    @offer
    def set_piles_and_tally(self, pick: Pick) -> list[Change]:
        changes, amount = set_each(_PILES, pick.several(LEVELS, 3)), pick.between(0, 2)
        return [*changes, Add(variable="tally", amount=amount)] if amount else changes

    @offer
    def raise_tally(self, pick: Pick) -> Change:
        return Add(variable="tally", amount=pick.between(1, 2))
