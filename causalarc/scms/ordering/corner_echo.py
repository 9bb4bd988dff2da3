import numpy as np
from pydantic import Field

from causalarc.grids.batch import trim
from causalarc.scms import (
    INKS,
    SCM,
    Array,
    Box,
    Change,
    Pick,
    Recolor,
    Rng,
    Set,
    Transform,
    WorldOptions,
    exogenous,
    mechanism,
    offer,
    offers,
)

_TILE = 4


def _middle(tile: int) -> Box:
    return Box(row=1, column=_TILE * tile + 1, height=2, width=2)


class CornerEcho(SCM):
    """In each 4x4 tile, the four middle cells are copied to the nearest corners."""

    theme = "ordering"
    viewable = True
    paper_id = "swcs"

    class Options(WorldOptions):
        size: int = Field(28, ge=8, le=30, description="the greatest width of the input")
        difficulty: float = Field(0.5, ge=0, le=1, description="how much of that width is used")

    @exogenous(visible=True)
    def tiles(self, rng: Rng) -> Array:
        room = self.size // _TILE
        fewest, most = round(room * self.dial(0, 4 / 7, 1)), round(room * self.dial(2 / 7, 1, 1))
        return rng.integers(max(1, fewest), max(2, most))

    @exogenous(visible=True)
    def colors(self, rng: Rng) -> Array:
        return rng.distinct(INKS, 4, self.size // _TILE)

    @mechanism
    def input(self, tiles: Array, colors: Array) -> Array:
        units, room, _ = colors.shape
        grid = np.zeros((units, _TILE, room, _TILE), np.int8)
        grid[:, 1:3, :, 1:3] = colors.reshape(units, room, 2, 2).swapaxes(1, 2)
        return trim(grid.reshape(units, _TILE, -1), widths=_TILE * tiles)

    @mechanism
    def output(self, input: Array) -> Array:
        grid = input.reshape(len(input), _TILE, -1, _TILE).copy()
        grid[:, ::3, :, ::3] = grid[:, 1:3, :, 1:3]
        return grid.reshape(input.shape)

    @offer(paper=1)
    def recolor(self, pick: Pick, input: Array) -> Change:
        old = pick.one(offers.present(input, but=()))
        # Most inputs use all nine colours. Two may then merge, since the rule never compares colours.
        spare = offers.absent(input) or ([ink for ink in INKS if ink != old] if old else [])
        return Recolor(variable="input", old=old, new=pick.one(spare))

    @offer(paper=2)
    def mirror(self, pick: Pick) -> Change:
        return offers.reorient(pick, "input", offers.MIRRORS)

    @offer
    def repaint_cell(self, pick: Pick, input: Array) -> Change:
        return offers.paint_cell(pick, "input", input > 0, INKS)

    @offer
    def turn_tile(self, pick: Pick, tiles: int) -> Change:
        return Transform(variable="input", where=_middle(pick.between(0, tiles - 1)), symmetry=pick.one(offers.TURNS))

    @offer
    def swap_tiles(self, pick: Pick, tiles: int) -> Change:
        return offers.swap_boxes(pick, "input", _middle, tiles)

    @offer
    def remove_tile(self, pick: Pick, tiles: int) -> Change:
        return Set(variable="input", where=_middle(pick.between(0, tiles - 1)), value=0)
