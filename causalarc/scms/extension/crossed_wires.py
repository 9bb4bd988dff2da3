from typing import Any

import numpy as np
from pydantic import Field

from causalarc.scms import (
    Arrangement,
    Array,
    Change,
    Choice,
    Color,
    Pick,
    Set,
    Vector,
    exogenous,
    mechanism,
    offer,
    rule,
)
from causalarc.scms.extension.paint import ARM_OF_CELL, ARMS, STEPS_FROM_CENTRE
from causalarc.scms.layout import LAMP_COLORS, Gauged, bar, copy_of_signal, set_each, spaced

_WIRES = ("first_wire", "second_wire", "third_wire")


class CrossedWires(Gauged):
    """Four beams leave the stone. Three take their colours from hidden wires, each from its own.

    Parallel hidden mediators. The lamp only shows the signal, and no picture shows which wire was set.
    """

    theme = "extension"
    lab_budget = 2
    figure, centred = (7, 7), True
    mediators = _WIRES

    class Options(Gauged.Options):
        size: int = Field(8, ge=8, le=24, description="the side of the field")

    wiring = rule(Arrangement(Choice(ARMS), 3))

    signal = exogenous(Color(LAMP_COLORS))
    lamp = copy_of_signal(Color(LAMP_COLORS), "the lamp")
    first_wire = copy_of_signal(Color(LAMP_COLORS), "hidden wire A", visible=False)
    second_wire = copy_of_signal(Color(LAMP_COLORS), "hidden wire B", visible=False)
    third_wire = copy_of_signal(Color(LAMP_COLORS), "hidden wire C", visible=False)

    @mechanism(Vector(Color(LAMP_COLORS), len(ARMS)))
    def beams(self, wiring: Array, signal: Array, first_wire: Array, second_wire: Array, third_wire: Array) -> Array:
        colors = signal[:, None].repeat(len(ARMS), 1)
        for k, wire in enumerate((first_wire, second_wire, third_wire)):
            colors = np.where(wiring[:, k, None] == np.array(ARMS), wire[:, None], colors)
        return colors

    @mechanism
    def input(self, lamp: Array, gauge: Array, stone: Array, specks: Array) -> Array:
        return self.picture(spaced(lamp), bar(gauge), stone, specks)

    @mechanism
    def output(self, beams: Array, strength: Array, stone: Array) -> Array:
        figure = beams[:, ARM_OF_CELL] * ((ARM_OF_CELL >= 0) & (strength[:, None, None] >= STEPS_FROM_CENTRE))
        return self.placed(np.where(STEPS_FROM_CENTRE == 0, stone[:, 2, None, None], figure), stone)

    def read(self, grid: Array) -> dict[str, Any]:
        return self.read_lamps(grid, ("lamp",))

    @offer
    def set_one_part(self, pick: Pick) -> Change:
        return Set(variable=pick.one(("lamp", *_WIRES)), value=pick.one(LAMP_COLORS))

    @offer
    def set_two_wires(self, pick: Pick) -> list[Change]:
        return set_each(sorted(pick.several(_WIRES, 2)), pick.several(LAMP_COLORS, 2))
