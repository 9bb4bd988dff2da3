from typing import Any

import numpy as np

from causalarc.scms import Array, Change, Choice, Color, Pick, Vector, exogenous, mechanism, offer, rule
from causalarc.scms.layout import (
    LAMP_COLORS,
    LEVER,
    Gauged,
    bar,
    copy_of_signal,
    in_band,
    pulled,
    select,
    set_each,
    spaced,
)

_LAMPS = ("first_lamp", "second_lamp", "third_lamp")
_MAJORITIES = {f"majority, else {color}": color for color in LAMP_COLORS}
_OTHERS = (*LEVER.values, *_MAJORITIES)


class FalseDials(Gauged):
    """Of a flag's two stripes, one follows a lamp, and the other the hidden signal that the lamps only show.

    Effects that look like causes: when lamps disagree, only the intervention says which still shows the signal.
    """

    theme = "ordering"
    fixed_colors = (0, *LAMP_COLORS)  # the rivals that certificates rule out rank the lamps by their digits
    figure = (2, 3)
    lab_budget = 4

    lever = rule(Choice([value for value in LEVER.values if value != "signal"], (1, 1, 1, 0, 0, 0)))
    # Every value but the signal is a rival.
    other = rule(Choice(_OTHERS, [value == "signal" for value in _OTHERS]))
    lamp_stripe = rule(Choice(("upper", "lower")))

    signal = exogenous(Color(LAMP_COLORS))
    first_lamp = copy_of_signal(Color(LAMP_COLORS), in_band("the 1st lamp"))
    second_lamp = copy_of_signal(Color(LAMP_COLORS), in_band("the 2nd lamp"))
    third_lamp = copy_of_signal(Color(LAMP_COLORS), in_band("the 3rd lamp"))

    @mechanism(Vector(Color(LAMP_COLORS), 2))
    def stripes(
        self,
        lever: Array,
        other: Array,
        lamp_stripe: Array,
        signal: Array,
        first_lamp: Array,
        second_lamp: Array,
        third_lamp: Array,
    ) -> Array:
        sources = (signal, first_lamp, second_lamp, third_lamp)
        low, middle, high = np.sort(sources[1:], axis=0)
        voted = {name: np.where((low == middle) | (middle == high), middle, ink) for name, ink in _MAJORITIES.items()}
        colors = np.column_stack([pulled(lever, *sources), select(other, pulled=pulled(other, *sources), **voted)])
        return np.where(lamp_stripe[:, None] == "upper", colors, colors[:, ::-1])

    @mechanism
    def input(
        self, first_lamp: Array, second_lamp: Array, third_lamp: Array, gauge: Array, stone: Array, specks: Array
    ) -> Array:
        return self.picture(spaced(first_lamp, second_lamp, third_lamp), bar(gauge), stone, specks)

    @mechanism
    def output(self, stripes: Array, strength: Array, stone: Array) -> Array:
        return self.placed(stripes[..., None] * (np.arange(3) < strength[:, None, None]), stone)

    def read(self, grid: Array) -> dict[str, Any]:
        return self.read_lamps(grid, _LAMPS)

    @offer
    def set_two_lamps(self, pick: Pick) -> list[Change]:
        return set_each(sorted(pick.several(_LAMPS, 2)), pick.several(LAMP_COLORS, 2))
