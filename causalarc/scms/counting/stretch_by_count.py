import numpy as np
from pydantic import Field

from causalarc.grids.batch import color_counts, look_up, trim
from causalarc.grids.colors import GREY
from causalarc.scms import (
    INKS,
    SCM,
    Add,
    Arrangement,
    Array,
    Change,
    Color,
    Mask,
    Pick,
    Rng,
    WorldOptions,
    constant,
    evidence,
    exogenous,
    factual_requirement,
    mechanism,
    offer,
    offers,
)

# n tiles that are w wide stretch to w * n * n columns, so within ARC's 30 there are two of 5, or three of 3.
# The input is 10 wide either way; otherwise its width would explain every demo as well as its colours do.
_TILE_WIDTHS = np.array([0, 0, 5, 3])
_WIDTH = 10


class StretchByCount(SCM):
    """Every column of the input is repeated as many times as the input has colours."""

    theme = "counting"
    viewable = True
    paper_id = "95ls"

    class Options(WorldOptions):
        size: int = Field(5, ge=4, le=30, description="the height of the input")
        difficulty: float = Field(0.5, ge=0, le=1, description="how often there are three tiles, and how ragged")

    background = constant(0, Color(), label="the background colour of both grids")
    colors = exogenous(Arrangement(Color(ink for ink in INKS if ink != GREY), 3), visible=True)

    @exogenous(visible=True)
    def tiles(self, rng: Rng) -> Array:
        return 2 + rng.chance(self.dial(0.25, 0.5, 0.75))

    @exogenous(Mask(), visible=True)
    def patches(self, rng: Rng) -> Array:
        return rng.chance(self.dial(0.95, 0.8, 0.6), (self.size - 2, _WIDTH))

    @mechanism
    def input(self, tiles: Array, colors: Array, patches: Array, background: Array) -> Array:
        width = _TILE_WIDTHS[tiles]
        tile, column = np.divmod(np.arange(_WIDTH), width[:, None])
        inks = look_up(colors, tile.clip(max=2)) * (column > 0) * (column < width[:, None] - 1)
        grid = np.pad(patches * inks[:, None], ((0, 0), (1, 1), (0, 0)))
        return np.where(grid > 0, grid, background[:, None, None])

    @mechanism(label="the count of colours")
    def count(self, input: Array, background: Array) -> Array:
        return np.count_nonzero(color_counts(input) * (np.arange(10) != background[:, None]), axis=1)

    @mechanism
    def output(self, input: Array, count: Array) -> Array:
        source = np.arange(input.shape[2] * count.max()) // count.clip(min=1)[:, None]
        stretched = np.take_along_axis(input, source.clip(max=input.shape[2] - 1)[:, None], axis=2)
        return trim(stretched, widths=input.shape[2] * count)

    @factual_requirement
    def no_tile_is_blank(self, count: Array, tiles: Array) -> Array:
        return count == tiles

    @evidence
    def stretches_twofold(self, count: Array) -> Array:
        return count == 2

    @evidence
    def stretches_threefold(self, count: Array) -> Array:
        return count == 3

    @offer(paper=3)
    def recolor(self, pick: Pick, input: Array) -> Change:
        return offers.recolor(pick, "input", input)

    @offer(paper=1)
    def recolor_background(self, pick: Pick, input: Array) -> Change:
        return offers.recolor_background(pick, offers.absent(input))

    @offer(paper=2)
    def mirror(self, pick: Pick) -> Change:
        return offers.reorient(pick, "input", offers.MIRRORS)

    @offer
    def remove_tile(self, pick: Pick, input: Array) -> Change:
        return offers.erase_color(pick, "input", input)

    @offer
    def remove_cell(self, pick: Pick, input: Array) -> Change:
        return offers.paint_cell(pick, "input", input > 0, [0])

    @offer
    def miscount(self, pick: Pick, count: int) -> Change:
        return Add(variable="count", amount=1 if count == 2 else -1)
