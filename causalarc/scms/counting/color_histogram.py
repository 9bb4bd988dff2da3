import numpy as np
from pydantic import Field

from causalarc.grids.batch import color_counts, look_up
from causalarc.scms import (
    INKS,
    SCM,
    VOID,
    Arrangement,
    Array,
    Change,
    Color,
    Pick,
    Rng,
    WorldOptions,
    constant,
    evidence,
    exogenous,
    mechanism,
    offer,
    offers,
    rule,
)
from causalarc.scms.phrases import Phrase, counted_from

# Bars this tall on average rarely pass ARC's limit of 30 rows.
_TALLEST_MEAN = 20


class ColorHistogram(SCM):
    """Each of four colours gets a bar as tall as its number of cells, in an order that is fixed per task."""

    theme = "counting"
    viewable = True
    paper_id = "m5ob"

    class Options(WorldOptions):
        size: int = Field(10, ge=3, le=30, description="the side of the input")
        difficulty: float = Field(0.5, ge=0, le=1, description="how many cells are coloured")

    palette = rule(
        Arrangement(Color(INKS), 4),
        entry=Phrase("the colour that <column> {index}" + counted_from("left") + " of the output stands for"),
    )
    background = constant(0, Color(), label="the background colour of both grids")

    @exogenous
    def scatter(self, rng: Rng) -> Array:
        area = self.size**2
        share = min(max(self.dial(0.02, 0.05, 0.12), 1.3 / area), _TALLEST_MEAN / area)
        return rng.choice(range(5), (self.size, self.size), [1 - 4 * share, *[share] * 4])

    @mechanism
    def input(self, scatter: Array, palette: Array, background: Array) -> Array:
        # Sorted, so that the order of the bars has no effect on the input.
        return look_up(np.column_stack([background, np.sort(palette)]), scatter)

    @mechanism(entry="the count of {color} cells")
    def counts(self, input: Array) -> Array:
        return color_counts(input)

    @mechanism
    def output(self, counts: Array, palette: Array, background: Array) -> Array:
        heights = look_up(counts, palette)[:, None, :]
        level = np.arange(heights.max(), 0, -1)[:, None]
        bars = np.where(level <= heights, palette[:, None, :], background[:, None, None])
        return np.where(level <= heights.max(2, keepdims=True), bars, VOID)

    @evidence
    def every_bar_stands(self, counts: Array, palette: Array) -> Array:
        return np.all(look_up(counts, palette), axis=1)

    @offer(paper=4)
    def erase_color(self, pick: Pick, input: Array) -> Change:
        return offers.erase_color(pick, "input", input)

    @offer(paper=4)
    def recolor_background(self, pick: Pick, palette: list[int]) -> Change:
        return offers.recolor_background(pick, [ink for ink in INKS if ink not in palette])

    @offer(paper=3)
    def reorient(self, pick: Pick) -> Change:
        return offers.reorient(pick, "input")

    @offer
    def add_cell(self, pick: Pick, input: Array, palette: list[int]) -> Change:
        return offers.paint_cell(pick, "input", input == 0, palette)

    @offer
    def remove_cell(self, pick: Pick, input: Array) -> Change:
        return offers.paint_cell(pick, "input", input != 0, [0])

    @offer
    def reorder_bars(self, pick: Pick) -> Change:
        return offers.swap_entries(pick, "palette", 4)

    @offer
    def miscount(self, pick: Pick, palette: list[int]) -> Change:
        return offers.miscount(pick, "counts", palette)
