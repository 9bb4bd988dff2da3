"""A world of one's own. Try it with `causalarc audit --world examples/falling_stones.py`."""

import numpy as np

from causalarc.scms import INKS, SCM, Box, Choice, Color, Mask, Set, evidence, exogenous, mechanism, offer, rule


class FallingStones(SCM):
    """The stones of each column pile up on the floor, or on the ceiling."""

    gravity = rule(Choice(["down", "up"]), label="the direction of gravity")
    color = exogenous(Color(INKS), label="the colour of the stones")

    @exogenous(Mask(), label="the stones")
    def stones(self, rng):
        return rng.chance(self.dial(0.1, 0.2, 0.4), (self.size, self.size))

    @mechanism
    def input(self, stones, color):
        return stones * color[:, None, None]

    @mechanism
    def output(self, input, gravity):
        fallen = np.sort(input, axis=1)
        return np.where(gravity[:, None, None] == "down", fallen, fallen[:, ::-1])

    @evidence
    def something_falls(self, input, output):
        return (input != output).any(axis=(1, 2))

    @offer
    def add_stone(self, pick, stones):
        row, column = pick.cell(~stones)
        return Set(variable="stones", where=Box(row=row, column=column), value=True)

    @offer
    def reverse_gravity(self, pick, gravity):
        return Set(variable="gravity", value="up" if gravity == "down" else "down")
