"""The worlds first-color-wins and latest-color-wins: sources that paint to their right, among inert greys."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from causalarc.grids.colors import GREY
from causalarc.scms import (
    INKS,
    SCM,
    Array,
    Change,
    Color,
    Pick,
    Picture,
    Rng,
    Transform,
    WorldOptions,
    constant,
    evidence,
    exogenous,
    factual_requirement,
    mechanism,
    offer,
    offers,
)
from causalarc.scms.extension.paint import overpaints

_SOURCE_COLORS = tuple(ink for ink in INKS if ink != GREY)


class ColorRuns(SCM):
    """A subclass gives `paint`: for each cell, the colour that a source paints it, or black."""

    abstract = True
    theme = "extension"
    viewable = True
    source_share: ClassVar[float]
    grey_share: ClassVar[float]

    class Options(WorldOptions):
        size: int = Field(10, ge=4, le=30, description="the side of the input")
        difficulty: float = Field(0.5, ge=0, le=1, description="how many sources there are")

    background = constant(0, Color(), label="the background colour of both grids")

    @exogenous(visible=True)
    def cells(self, rng: Rng) -> Array:
        sources = max(self.source_share * self.dial(0.6, 1, 2.5), 3 / self.size**2)
        grey = max(self.grey_share, 2.5 / self.size**2)
        colors = np.array([0, GREY, *_SOURCE_COLORS], np.int8)
        return rng.choice(colors, (self.size, self.size), [1 - sources - grey, grey, *[sources / 8] * 8])

    @mechanism
    def input(self, cells: Array, background: Array) -> Array:
        return np.where(cells > 0, cells, background[:, None, None])

    @mechanism(Picture())
    def sources(self, input: Array, background: Array) -> Array:
        return input * (input != background[:, None, None]) * (input != GREY)

    @mechanism
    def output(self, input: Array, paint: Array) -> Array:
        return np.where(paint > 0, paint, input)

    @factual_requirement
    def has_a_source(self, sources: Array) -> Array:
        return np.any(sources, axis=(1, 2))

    @evidence
    def two_sources_share_a_row(self, sources: Array) -> Array:
        # What lies in the last column cannot show whether it paints, or blocks the paint.
        inside = sources[:, :, :-1]
        return overpaints(inside.max(2, keepdims=True), inside)

    @evidence
    def one_grey_is_covered_and_one_stays(self, input: Array, output: Array) -> Array:
        greys, painted = input[:, :, :-1] == GREY, output[:, :, :-1] != GREY
        return (greys & painted).any((1, 2)) & ~painted.all((1, 2))

    @offer(paper=6)
    def erase_color(self, pick: Pick, input: Array) -> Change:
        return offers.erase_color(pick, "input", input)

    @offer(paper=3)
    def recolor(self, pick: Pick, input: Array) -> Change:
        return offers.recolor(pick, "input", input, avoid=(GREY,))

    @offer(paper=1)
    def recolor_background(self, pick: Pick, input: Array) -> Change:
        return offers.recolor_background(pick, offers.absent(input, but=(GREY,)))

    @offer(paper=1)
    def mirror(self, pick: Pick) -> Change:
        return Transform(variable="input", symmetry="flip-vertical")

    @offer
    def add_source(self, pick: Pick, input: Array) -> Change:
        return offers.paint_cell(pick, "input", input == 0, _SOURCE_COLORS)

    @offer
    def remove_source(self, pick: Pick, sources: Array) -> Change:
        return offers.paint_cell(pick, "input", sources > 0, [0, GREY])

    @offer
    def move_source(self, pick: Pick, sources: Array, input: Array) -> Change:
        return offers.move_cell(pick, "input", sources > 0, input == 0)


class FirstColorWins(ColorRuns):
    """In each row, the leftmost cell that is neither black nor grey paints everything to its right."""

    paper_id = "esea"
    source_share = 0.08
    grey_share = 0.1

    @mechanism(Picture())
    def paint(self, sources: Array) -> Array:
        first = (sources > 0).argmax(2)[..., None]
        return np.take_along_axis(sources, first, axis=2) * (np.arange(sources.shape[2]) >= first)


class LatestColorWins(ColorRuns):
    """Each cell that is neither black nor grey paints to its right, until the next such cell takes over."""

    paper_id = "woev"
    source_share = 0.04
    grey_share = 0.05

    @mechanism(Picture())
    def paint(self, sources: Array) -> Array:
        columns = np.arange(sources.shape[2], dtype=np.int8)
        return np.take_along_axis(sources, np.maximum.accumulate(columns * (sources > 0), axis=2), axis=2)
