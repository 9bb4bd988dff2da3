import numpy as np
from pydantic import Field

from causalarc.grids.batch import trim
from causalarc.grids.colors import GREY
from causalarc.scms import (
    INKS,
    SCM,
    VOID,
    Add,
    Arrangement,
    Array,
    Change,
    Color,
    Mask,
    Pick,
    Rng,
    Set,
    WorldOptions,
    constant,
    evidence,
    exogenous,
    mechanism,
    offer,
    offers,
    requirement,
)


def _cells(grids: Array, rows: Array, columns: Array) -> Array:
    """For each grid, the four cells where its two rows cross its two columns."""
    return grids[np.arange(len(grids))[:, None, None], rows.T[:, :, None], columns.T[:, None, :]].reshape(-1, 4)


def _sides(grids: Array) -> tuple[Array, Array]:
    return (grids[:, :, 0] != VOID).sum(1), (grids[:, 0] != VOID).sum(1)


def _corners(grid: Array) -> Array:
    corners = np.zeros(grid.shape, bool)
    corners[:: len(grid) - 1, :: grid.shape[1] - 1] = True
    return corners


class CountCorners(SCM):
    """The output is a row in the colour of the centre, with one cell for each corner that is not black."""

    theme = "counting"
    viewable = True
    paper_id = "hlh2"

    class Options(WorldOptions):
        size: int = Field(9, ge=3, le=30, description="the greatest side of the input")
        difficulty: float = Field(0.5, ge=0, le=1, description="how many cells are black")

    filler = constant(1, Color(INKS), label="the colour of the filler cells")
    colors = exogenous(Arrangement(Color(INKS[1:]), 2), visible=True)

    @exogenous(visible=True)
    def sides(self, rng: Rng) -> Array:
        return rng.integers(3, self.size, 2)

    @exogenous(Mask(), visible=True)
    def lit(self, rng: Rng) -> Array:
        return rng.chance(self.dial(0.9, 0.8, 0.55), (self.size, self.size))

    @mechanism
    def input(self, sides: Array, lit: Array, filler: Array, colors: Array) -> Array:
        ends = (np.arange(self.size) == 0) | (np.arange(self.size) == sides[..., None] - 1)
        corner = ends[:, 0, :, None] & ends[:, 1, None, :]
        grid = lit * np.where(corner, colors[:, 0, None, None], filler[:, None, None])
        grid[np.arange(len(grid)), sides[:, 0] // 2, sides[:, 1] // 2] = colors[:, 1]
        return trim(grid, sides[:, 0], sides[:, 1])

    @mechanism(label="the count of corners")
    def count(self, input: Array) -> Array:
        rows, columns = (np.stack([0 * side, side - 1]) for side in _sides(input))
        return np.count_nonzero(_cells(input, rows, columns), axis=1)

    @mechanism(Color())
    def center(self, input: Array, filler: Array) -> Array:
        # With an even side, a flip moves the centre to a neighbouring cell.
        middle = _cells(input, *(np.stack([(side - 1) // 2, side // 2]) for side in _sides(input)))
        return (middle * (middle != filler[:, None])).max(1)

    @mechanism
    def output(self, count: Array, center: Array) -> Array:
        return np.where(np.arange(count.max()) < count[:, None, None], center[:, None, None], VOID)

    @requirement
    def the_filler_cannot_pass_for_the_center(self, input: Array, filler: Array) -> Array:
        return (input == filler[:, None, None]).sum((1, 2)) > 1

    @evidence
    def a_corner_is_dark(self, count: Array) -> Array:
        return (count > 1) & (count < 4)

    @evidence
    def every_corner_is_lit(self, count: Array) -> Array:
        return count == 4

    @offer(paper=2)
    def recolor(self, pick: Pick, input: Array, filler: int) -> Change:
        return offers.recolor(pick, "input", input, keep=(0, filler, GREY))

    @offer(paper=1)
    def recolor_filler(self, pick: Pick, input: Array) -> Change:
        return Set(variable="filler", value=pick.one(offers.absent(input)))

    @offer(paper=3)
    def reorient(self, pick: Pick) -> Change:
        return offers.reorient(pick, "input")

    @offer
    def darken_corner(self, pick: Pick, input: Array) -> Change:
        return offers.paint_cell(pick, "input", _corners(input) & (input > 0), [0])

    @offer
    def light_corner(self, pick: Pick, input: Array, colors: list[int]) -> Change:
        return offers.paint_cell(pick, "input", _corners(input) & (input == 0), colors[:1])

    @offer
    def miscount(self, pick: Pick) -> Change:
        return Add(variable="count", amount=pick.one((-1, 1, 2)))
