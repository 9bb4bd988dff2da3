"""Worlds whose rule has an up and a background, and that can be shown turned or on another colour."""

import numpy as np

from causalarc.grids.views import transform
from causalarc.scms import (
    SCM,
    VOID,
    Array,
    Change,
    Color,
    Orientation,
    Pick,
    Set,
    constant,
    mechanism,
    offer,
    offers,
)


def _shown(grids: Array, background: Array, orientation: Array) -> Array:
    if background.any():
        grids = np.where(grids == 0, background[:, None, None], grids)
    if (orientation == "identity").all():
        return grids
    units, height, width = grids.shape
    canvas = np.full((units, max(height, width), max(height, width)), VOID, np.int8)
    for symmetry in set(orientation.tolist()):
        rows = orientation == symmetry
        turned = transform(grids[rows], symmetry)
        canvas[rows, : turned.shape[1], : turned.shape[2]] = turned
    return canvas


class Staged(SCM):
    """A subclass gives `scene` and `result`: the input and the output, upright and on black."""

    abstract = True
    theme = "ordering"
    viewable = True

    background = constant(0, Color(), label="the background colour of both grids")
    orientation = constant("identity", Orientation(), label="the orientation of both grids")

    @mechanism
    def input(self, scene: Array, background: Array, orientation: Array) -> Array:
        return _shown(scene, background, orientation)

    @mechanism
    def output(self, result: Array, background: Array, orientation: Array) -> Array:
        return _shown(result, background, orientation)

    @offer(paper=1)
    def recolor_background(self, pick: Pick, scene: Array) -> Change:
        return offers.recolor_background(pick, offers.absent(scene))

    @offer(paper=3)
    def reorient(self, pick: Pick) -> Change:
        return Set(variable="orientation", value=pick.one(offers.MIRRORS_AND_TURN))
