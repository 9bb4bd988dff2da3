import numpy as np
from pydantic import Field

from causalarc.grids.batch import color_counts, first_cell, look_up, trim
from causalarc.grids.colors import COLORS
from causalarc.scms import (
    INKS,
    SCM,
    Arrangement,
    Array,
    Change,
    Color,
    Mask,
    Pick,
    Rng,
    Set,
    WorldOptions,
    evidence,
    exogenous,
    mechanism,
    offer,
    offers,
    rule,
    sprites,
)


class CountRectangles(SCM):
    """Each colour gets a row as long as its number of rectangles; rows go by count, then by colour."""

    theme = "counting"
    fixed_colors = COLORS  # ties go by the digit
    viewable = True
    paper_id = "ev5t"

    class Options(WorldOptions):
        size: int = Field(10, ge=9, le=30, description="the side of the input")
        difficulty: float = Field(0.5, ge=0, le=1, description="how many rectangles a colour may have")

    colors = rule(Arrangement(Color(INKS), 3))

    @property
    def most(self) -> int:
        return min(round(self.dial(2, 3, 6)), (self.size - 2) ** 2 // 20)

    @exogenous
    def wanted(self, rng: Rng) -> Array:
        return rng.integers(1, self.most, 3)

    @exogenous
    def sides(self, rng: Rng) -> Array:
        return rng.integers(2, 3, (3 * self.most, 2))

    @exogenous
    def spots(self, rng: Rng) -> Array:
        return rng.uniform(3 * self.most)

    @mechanism(Mask())
    def rectangles(self, wanted: Array, sides: Array) -> Array:
        exists = (np.arange(self.most) < wanted[..., None]).reshape(len(wanted), -1, 1, 1)
        return exists & (np.arange(3)[:, None] < sides[..., :1, None]) & (np.arange(3) < sides[..., 1:, None])

    @mechanism
    def layout(self, rectangles: Array, spots: Array) -> Array:
        return sprites.scatter(rectangles, spots, self.size, self.size)

    @mechanism
    def input(self, layout: Array, colors: Array) -> Array:
        return look_up(np.pad(colors.repeat(self.most, 1), ((0, 0), (1, 0))), layout)

    @mechanism(entry="the count of {color} rectangles")
    def counts(self, input: Array) -> Array:
        margin = np.pad(input, ((0, 0), (1, 0), (1, 0)))
        top_left_corners = (margin[:, :-1, 1:] != input) & (margin[:, 1:, :-1] != input)
        return color_counts(input * top_left_corners) * (np.arange(10) > 0)

    @mechanism
    def output(self, counts: Array) -> Array:
        order = np.argsort(np.where(counts > 0, counts, counts.max() + 1), kind="stable")
        bars = (np.arange(max(1, counts.max())) < look_up(counts, order)[..., None]) * order[..., None]
        return trim(bars, heights=(counts > 0).sum(1), widths=counts.max(1))

    @evidence
    def two_colors_tie_and_one_does_not(self, input: Array, counts: Array, colors: Array, output: Array) -> Array:
        low, middle, high = np.sort(look_up(counts, colors)).T
        upper, lower = np.where(low == middle, output[:, :2, 0].T, output[:, 1:3, 0].T)
        against_reading_order = first_cell(input, upper) > first_cell(input, lower)
        return (low > 0) & ((low == middle) != (middle == high)) & against_reading_order

    @offer(paper=3)
    def erase_color(self, pick: Pick, input: Array) -> Change:
        return offers.erase_color(pick, "input", input)

    @offer(paper=3)
    def recolor(self, pick: Pick, input: Array) -> Change:
        return offers.recolor(pick, "input", input)

    @offer(paper=3)
    def reorient(self, pick: Pick) -> Change:
        return offers.reorient(pick, "input")

    @offer
    def remove_rectangle(self, pick: Pick, layout: Array) -> Change:
        return Set(variable="input", where=sprites.frame_of(layout, pick.one(offers.present(layout))), value=0)

    @offer
    def repaint_rectangle(self, pick: Pick, layout: Array, colors: list[int]) -> Change:
        frame = sprites.frame_of(layout, pick.one(offers.present(layout)))
        return Set(variable="input", where=frame, value=pick.one(colors))

    @offer
    def add_rectangle(self, pick: Pick, input: Array, colors: list[int]) -> Change | None:
        place = sprites.clear_place(pick, input, 2, 2)
        return Set(variable="input", where=place, value=pick.one(colors)) if place else None

    @offer
    def miscount(self, pick: Pick, input: Array) -> Change:
        return offers.miscount(pick, "counts", offers.present(input))
