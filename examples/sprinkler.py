"""The textbook's sprinkler, as a world to ask questions of. docs/own-world.md goes through it."""

import numpy as np

from causalarc.scms import SCM, Choice, Switch, exogenous, mechanism, rule

BLUE, GREEN, YELLOW, LIGHT_BLUE = 1, 3, 4, 8


class Sprinkler(SCM):
    """Clouds bring rain, and stop the sprinkler. Water keeps the grass wet, unless the soil drains."""

    roofed = rule(Choice([False, True]))  # whether a roof keeps the rain off

    cloudy = exogenous(Switch(0.4))
    timer = exogenous(Switch(0.8))
    drains = exogenous(Switch(0.25), label="drainage")

    @mechanism(Switch())
    def rain(self, cloudy):
        return cloudy

    @mechanism(Switch())
    def sprinkler(self, timer, cloudy):
        return timer & ~cloudy

    @mechanism(Switch())
    def wet(self, roofed, rain, sprinkler, drains):
        return (sprinkler | (rain & ~roofed)) & ~drains

    @mechanism
    def input(self, rain, sprinkler):  # one row of two cells for each unit
        return np.column_stack([BLUE * rain, LIGHT_BLUE * sprinkler]).reshape(-1, 1, 2)

    @mechanism
    def output(self, wet):
        return np.where(wet, GREEN, YELLOW).reshape(-1, 1, 1)
