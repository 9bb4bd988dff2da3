from typing import Any

import numpy as np

from causalarc.grids.batch import look_up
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
from causalarc.scms.layout import LAMP_COLORS, Gauged, bar, copy_of_signal, set_each, spaced

_LINKS = ("link_a", "link_b", "link_c", "link_d")
_COLOR = Color(LAMP_COLORS)


class DominoChain(Gauged):
    """A colour is handed down a chain of four hidden links, and each link paints its own column of a block.

    A chain of mediators: setting a link changes all that come after it. No picture shows which was set.
    """

    theme = "ordering"
    figure = (3, 4)
    lab_budget = 2
    mediators = _LINKS

    order = rule(Arrangement(Choice(range(4)), 4))

    signal = exogenous(_COLOR)
    lamp = copy_of_signal(_COLOR, "the lamp")
    link_a = copy_of_signal(_COLOR, "hidden link A", visible=False)

    @mechanism(_COLOR, label="hidden link B")
    def link_b(self, link_a: Array) -> Array:
        return link_a

    @mechanism(_COLOR, label="hidden link C")
    def link_c(self, link_b: Array) -> Array:
        return link_b

    @mechanism(_COLOR, label="hidden link D")
    def link_d(self, link_c: Array) -> Array:
        return link_c

    @mechanism(Vector(_COLOR, 4))
    def columns(self, order: Array, link_a: Array, link_b: Array, link_c: Array, link_d: Array) -> Array:
        return look_up(np.column_stack([link_a, link_b, link_c, link_d]), order)

    @mechanism
    def input(self, lamp: Array, gauge: Array, stone: Array, specks: Array) -> Array:
        return self.picture(spaced(lamp), bar(gauge), stone, specks)

    @mechanism
    def output(self, columns: Array, strength: Array, stone: Array) -> Array:
        return self.placed(columns[:, None] * (np.arange(3)[:, None] < strength[:, None, None]), stone)

    def read(self, grid: Array) -> dict[str, Any]:
        return self.read_lamps(grid, ("lamp",))

    @offer
    def set_one_part(self, pick: Pick) -> Change:
        return Set(variable=pick.one(("lamp", *_LINKS[1:])), value=pick.one(LAMP_COLORS))

    @offer
    def set_two_links(self, pick: Pick) -> list[Change]:
        return set_each(sorted(pick.several(_LINKS[1:], 2)), pick.several(LAMP_COLORS, 2))
