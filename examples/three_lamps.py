"""A certified world of one's own. Try it with `causalarc audit --world examples/three_lamps.py`."""

import numpy as np

from causalarc.scms import VOID, CertifiedSCM, Choice, Color, Set, Switch, exogenous, mechanism, offer, rule

COLORS = (1, 2, 3)
LAMPS = ("lamp_a", "lamp_b", "lamp_c")


class ThreeLamps(CertifiedSCM):
    """A bar takes the colour of one of three lamps, and the length that a gauge shows."""

    lever = rule(Choice([0, 1, 2]))

    signal = exogenous(Color(COLORS))  # the confounder
    length = exogenous(Choice([1, 2, 3, 4]))  # the hidden noise
    covered = exogenous(Switch(0.4))
    frame = exogenous(Color([6, 7, 8, 9]), visible=True)  # scenery, so that inputs vary

    @mechanism(Color(COLORS), label="the 1st lamp", visible=True)
    def lamp_a(self, signal):
        return signal

    @mechanism(Color(COLORS), label="the 2nd lamp", visible=True)
    def lamp_b(self, signal):
        return signal

    @mechanism(Color(COLORS), label="the 3rd lamp", visible=True)
    def lamp_c(self, signal):
        return signal

    @mechanism(Choice([0, 1, 2, 3, 4]), visible=True)
    def gauge(self, length, covered):
        return np.where(covered, 0, length)

    @mechanism(Color(COLORS))
    def color(self, lever, lamp_a, lamp_b, lamp_c):
        return np.choose(lever, [lamp_a, lamp_b, lamp_c])

    @mechanism
    def input(self, lamp_a, lamp_b, lamp_c, gauge, frame):
        bar = np.where(gauge[:, None] == 0, 5, 4 * (np.arange(4) < gauge[:, None]))
        return np.stack([bar, np.column_stack([lamp_a, lamp_b, lamp_c, frame])], axis=1)

    @mechanism
    def output(self, color, length):
        return np.where(np.arange(4) < length[:, None, None], color[:, None, None], VOID)

    def read(self, grid):
        return {"gauge": (grid[0] == 4).sum(), **dict(zip(LAMPS, grid[1], strict=False))}

    @offer
    def set_lamps(self, pick):
        return [Set(variable=lamp, value=color) for lamp, color in zip(LAMPS, pick.several(COLORS, 3), strict=True)]
