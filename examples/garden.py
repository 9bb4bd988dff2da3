"""The sprinkler, grown into a world whose tasks are certified. docs/own-world.md goes through it."""

import numpy as np

from causalarc.scms import CertifiedSCM, Choice, Color, Set, Switch, Vector, exogenous, mechanism, offer, rule

WATER = (1, 2, 3)  # blue is little, red is some, and green is much
BEDS, CLAY, SAND, GREY = 4, 9, 4, 5


class Garden(CertifiedSCM):
    """Four beds take the colour of the rain or of the sprinkler, but for those that drain."""

    fixed_colors = (0, *WATER)  # the rule ranks them, so augmentation must not swap them

    source = rule(Choice(["rain", "sprinkler", "more", "less", "season"], weights=[1, 1, 1, 1, 0]))

    season = exogenous(Color(WATER, weights=[2, 1, 1]))  # the confounder
    drains = exogenous(Vector(Switch(0.3), BEDS))  # the hidden noise
    covered = exogenous(Switch(0.4))  # whether the input hides that noise

    @exogenous(visible=True)
    def flowers(self, rng):  # scenery, so that inputs vary
        return rng.choice([0, 6, 7], BEDS)

    @mechanism(Color(WATER), label="the rain", visible=True)
    def rain(self, season):
        return season

    @mechanism(Color(WATER), label="the sprinkler", visible=True)
    def sprinkler(self, season):
        return season

    @mechanism(Vector(Color([CLAY, SAND, GREY]), BEDS), visible=True)
    def soil(self, drains, covered):
        return np.where(covered[:, None], GREY, np.where(drains, SAND, CLAY))

    @mechanism(Color(WATER))
    def water(self, source, season, rain, sprinkler):
        return np.select(
            [source == "rain", source == "sprinkler", source == "more", source == "less"],
            [rain, sprinkler, np.maximum(rain, sprinkler), np.minimum(rain, sprinkler)],
            default=season,
        )

    @mechanism(Vector(Color([0, *WATER]), BEDS))
    def beds(self, water, drains):
        return np.where(drains, 0, water[:, None])

    @mechanism
    def input(self, rain, sprinkler, flowers, soil):
        return np.stack([np.column_stack([rain, rain, sprinkler, sprinkler]), flowers, soil], axis=1)

    @mechanism
    def output(self, beds):
        return beds[:, None, :]

    def read(self, grid):
        return {"rain": grid[0, 0], "sprinkler": grid[0, 2], "soil": grid[2]}

    def ground_rules(self):
        return "The first row shows the rain, and then the sprinkler. Blue is less water than red, and red than green."

    @offer
    def set_one(self, pick):
        return Set(variable=pick.one(["rain", "sprinkler"]), value=pick.one(WATER))

    @offer
    def set_both(self, pick):
        rain, sprinkler = pick.several(WATER, 2)
        return [Set(variable="rain", value=rain), Set(variable="sprinkler", value=sprinkler)]
