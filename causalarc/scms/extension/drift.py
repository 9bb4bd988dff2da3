from typing import Any

import numpy as np
from pydantic import Field

from causalarc.grids.batch import look_up
from causalarc.scms import Arrangement, Array, Change, Choice, Color, Pick, Set, exogenous, mechanism, offer, rule
from causalarc.scms.extension.paint import ARM_OF_CELL, ARMS, STEPS_FROM_CENTRE
from causalarc.scms.layout import LAMP_COLORS, LEVER, Gauged, bar, copy_of_signal, in_band, pulled, set_each, spaced

_LAMPS = ("first_lamp", "second_lamp", "third_lamp")


class Drift(Gauged):
    """A stone leaves a trail the way that one of three lamps says, as far as a hidden strength pushes it.

    A common cause: left alone, the lamps copy one hidden signal, so any of them could be the lever.
    """

    theme = "extension"
    lab_budget = 4
    fixed_colors = (0, *LAMP_COLORS)  # the rivals that certificates rule out rank the lamps by their digits
    figure, centred = (7, 7), True

    class Options(Gauged.Options):
        size: int = Field(8, ge=8, le=24, description="the side of the field")

    lever = rule(LEVER)
    code = rule(Arrangement(Choice(ARMS), 3))

    signal = exogenous(Color(LAMP_COLORS))
    first_lamp = copy_of_signal(Color(LAMP_COLORS), in_band("the 1st lamp"))
    second_lamp = copy_of_signal(Color(LAMP_COLORS), in_band("the 2nd lamp"))
    third_lamp = copy_of_signal(Color(LAMP_COLORS), in_band("the 3rd lamp"))

    @mechanism(Choice(ARMS))
    def direction(
        self, lever: Array, code: Array, signal: Array, first_lamp: Array, second_lamp: Array, third_lamp: Array
    ) -> Array:
        return look_up(code, pulled(lever, signal, first_lamp, second_lamp, third_lamp) - 1)

    @mechanism
    def input(
        self, first_lamp: Array, second_lamp: Array, third_lamp: Array, gauge: Array, stone: Array, specks: Array
    ) -> Array:
        return self.picture(spaced(first_lamp, second_lamp, third_lamp), bar(gauge), stone, specks)

    @mechanism
    def output(self, direction: Array, strength: Array, stone: Array) -> Array:
        arm = (direction[:, None] == np.array(ARMS)).argmax(1)[:, None, None]
        trail = ((arm == ARM_OF_CELL) & (strength[:, None, None] >= STEPS_FROM_CENTRE)) | (STEPS_FROM_CENTRE == 0)
        return self.placed(trail * stone[:, 2, None, None], stone)

    def read(self, grid: Array) -> dict[str, Any]:
        return self.read_lamps(grid, _LAMPS)

    @offer
    def set_all_lamps(self, pick: Pick) -> list[Change]:
        return set_each(_LAMPS, pick.several(LAMP_COLORS, 3))

    @offer
    def set_one_lamp(self, pick: Pick) -> Change:
        return Set(variable=pick.one(_LAMPS), value=pick.one(LAMP_COLORS))
