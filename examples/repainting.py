"""About the simplest rule that has to be learnt from a task's own demos. A control for test-time training."""

import numpy as np

from causalarc.scms import INKS, SCM, Arrangement, Box, Color, Mask, Set, exogenous, mechanism, offer, rule


class Repainting(SCM):
    """Each of the input's two colours becomes another."""

    colors = rule(
        Arrangement(Color(INKS), 4),
        entry=("the colour of the spots", "the colour of the ground", "the spots' paint", "the ground's paint"),
    )

    @exogenous(Mask(), label="the spots")
    def spots(self, rng):
        return rng.chance(0.5, (self.size, self.size))

    @mechanism
    def input(self, spots, colors):
        return np.where(spots, colors[:, 0, None, None], colors[:, 1, None, None])

    @mechanism
    def output(self, spots, colors):
        return np.where(spots, colors[:, 2, None, None], colors[:, 3, None, None])

    @offer
    def add_spot(self, pick, spots):
        row, column = pick.cell(~spots)
        return Set(variable="spots", where=Box(row=row, column=column), value=True)
