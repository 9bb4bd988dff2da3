import numpy as np
from pydantic import Field

from causalarc.grids.batch import color_counts, look_up, trim
from causalarc.grids.colors import GREY
from causalarc.scms import (
    INKS,
    SCM,
    VOID,
    Arrangement,
    Array,
    Box,
    Change,
    Color,
    Mask,
    Pick,
    Rng,
    Set,
    WorldOptions,
    exogenous,
    mechanism,
    offer,
    offers,
    requirement,
)

_TILE, _MOST_TILES = 5, 6
_CENTRE = np.array([[0, 0, 0], [0, 1, 0], [0, 0, 0]], bool)


def _patch(tile: int) -> Box:
    return Box(row=1, column=_TILE * tile + 1, height=3, width=3)


class MajorityTiles(SCM):
    """Each tile becomes a block, top to bottom: solid if it has the majority colour, else just a centre."""

    theme = "counting"
    viewable = True
    paper_id = "fuy3"

    class Options(WorldOptions):
        size: int = Field(30, ge=20, le=30, description="the greatest width of the input")
        difficulty: float = Field(0.5, ge=0, le=1, description="how many tiles there are, and how ragged")

    colors = exogenous(Arrangement(Color(INKS), 4), visible=True)

    @exogenous(visible=True)
    def tiles(self, rng: Rng) -> Array:
        return 4 + 2 * rng.chance(self.dial(0, 2 / 3, 1) * (self.size == 30))

    @exogenous(visible=True)
    def shuffle(self, rng: Rng) -> Array:
        return rng.uniform(_MOST_TILES)

    @exogenous(Mask(), visible=True)
    def patches(self, rng: Rng) -> Array:
        return rng.chance(self.dial(1, 0.85, 0.6), (3, _MOST_TILES, 3))

    @mechanism
    def input(self, tiles: Array, colors: Array, shuffle: Array, patches: Array) -> Array:
        order = np.argsort(shuffle + (np.arange(_MOST_TILES) >= tiles[:, None]), kind="stable")
        # Every second tile of the list has the first colour.
        inks = look_up(colors, np.array([0, 1, 0, 2, 0, 3])[order])
        grid = np.zeros((len(tiles), _TILE, _MOST_TILES, _TILE), np.int8)
        grid[:, 1:-1, :, 1:-1] = patches * inks[:, None, :, None]
        return trim(grid.reshape(len(tiles), _TILE, -1), widths=_TILE * tiles)

    @mechanism
    def tile_colors(self, input: Array) -> Array:
        return input.max(1).reshape(len(input), -1, _TILE).max(2)

    @mechanism(Color(INKS), label="the colour that is treated as the majority")
    def majority(self, tile_colors: Array) -> Array:
        return 1 + color_counts(tile_colors)[:, 1:].argmax(1)

    @mechanism
    def output(self, tile_colors: Array, majority: Array) -> Array:
        inks = tile_colors[..., None, None]
        painted = _CENTRE | (inks == majority[:, None, None, None]) | (inks == VOID)
        return (painted * inks).reshape(len(inks), -1, 3)

    @requirement
    def one_color_repeats_and_no_tile_is_blank(self, tile_colors: Array) -> Array:
        # Were two to repeat, "the commonest" and "any that repeats" would fit the demos and disagree.
        counts = color_counts(tile_colors)
        return (counts[:, 0] == 0) & ((counts > 1).sum(1) == 1)

    @offer(paper=3)
    def recolor(self, pick: Pick, input: Array) -> Change:
        return offers.recolor(pick, "input", input, keep=(0, GREY))

    @offer(paper=2)
    def mirror(self, pick: Pick) -> Change:
        return offers.reorient(pick, "input", offers.MIRRORS)

    @offer
    def swap_tiles(self, pick: Pick, tiles: int) -> Change:
        return offers.swap_boxes(pick, "input", _patch, tiles)

    @offer
    def repaint_tile(self, pick: Pick, tiles: int, majority: int, input: Array) -> Change:
        ink = pick.one([majority, pick.one(offers.absent(input))])
        return Set(variable="input", where=_patch(pick.between(0, tiles - 1)), value=ink)

    @offer
    def force_majority(self, pick: Pick, input: Array, majority: int) -> Change:
        return Set(variable="majority", value=pick.one(offers.present(input, but=(0, majority))))
