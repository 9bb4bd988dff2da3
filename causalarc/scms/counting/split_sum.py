from typing import Any

import numpy as np
from pydantic import Field

from causalarc.scms import Array, Change, Choice, Pick, Set, exogenous, mechanism, offer, rule
from causalarc.scms.layout import (
    BLUE,
    COVERED,
    LEVELS,
    LEVER,
    RED,
    LadderLayout,
    bar,
    copy_of_signal,
    in_band,
    piles,
    pulled,
    set_each,
)

_PILES = ("first_pile", "second_pile", "third_pile")
_TOTALS = tuple(range(2, 8))


class SplitSum(LadderLayout):
    """The gauge adds one of three piles to a hidden extra. The output shows the two terms, in blue and in red.

    A collider: knowing the total, the pile tells the extra. Setting the total changes neither.
    """

    theme = "counting"
    lab_budget = 3
    band, figure = 3, (1, 7)

    class Options(LadderLayout.Options):
        size: int = Field(8, ge=8, le=24, description="the side of the field")

    lever = rule(LEVER)

    signal = exogenous(Choice(LEVELS))
    extra = exogenous(Choice(range(1, 5)))
    first_pile = copy_of_signal(Choice(LEVELS), in_band("the <height> of the 1st pile"))
    second_pile = copy_of_signal(Choice(LEVELS), in_band("the <height> of the 2nd pile"))
    third_pile = copy_of_signal(Choice(LEVELS), in_band("the <height> of the 3rd pile"))

    @mechanism(Choice(LEVELS))
    def share(self, lever: Array, signal: Array, first_pile: Array, second_pile: Array, third_pile: Array) -> Array:
        return pulled(lever, signal, first_pile, second_pile, third_pile)

    @mechanism(Choice(_TOTALS), label="the reading of the gauge")
    def total(self, share: Array, extra: Array) -> Array:
        return share + extra

    @mechanism(Choice((COVERED, *_TOTALS)), visible=True)
    def gauge(self, total: Array, covered: Array) -> Array:
        return np.where(covered, COVERED, total)

    @mechanism
    def input(
        self, first_pile: Array, second_pile: Array, third_pile: Array, gauge: Array, stone: Array, specks: Array
    ) -> Array:
        return self.picture(piles(first_pile, second_pile, third_pile), bar(gauge, room=7), stone, specks)

    @mechanism
    def output(self, share: Array, extra: Array, stone: Array) -> Array:
        place = np.arange(7) - share[:, None, None]
        return self.placed(np.where(place < 0, BLUE, (place < extra[:, None, None]) * RED), stone)

    def read(self, grid: Array) -> dict[str, Any]:
        return self.read_piles(grid, _PILES)

    @offer
    def set_all_piles(self, pick: Pick) -> list[Change]:
        return set_each(_PILES, pick.several(LEVELS, 3))

    @offer
    def set_one_part(self, pick: Pick) -> Change:
        part = pick.one((*_PILES, "total"))
        return Set(variable=part, value=pick.one(_TOTALS if part == "total" else LEVELS))
