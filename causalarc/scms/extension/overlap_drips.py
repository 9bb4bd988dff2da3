import numpy as np
from pydantic import Field

from causalarc.scms import (
    SCM,
    Array,
    Change,
    Mask,
    Pick,
    Rng,
    Transform,
    WorldOptions,
    evidence,
    exogenous,
    factual_requirement,
    mechanism,
    offer,
    offers,
)

_FIRST, _SECOND, _BOTH, _SOURCE, _DRIP = 6, 1, 7, 3, 4


class OverlapDrips(SCM):
    """Each orange cell turns green, and drips yellow down the rest of its column."""

    theme = "extension"
    viewable = True
    paper_id = "6cjq"

    class Options(WorldOptions):
        size: int = Field(10, ge=4, le=30, description="the side of the input")
        difficulty: float = Field(0.5, ge=0, le=1, description="how many cells are coloured")

    def _mask(self, rng: Rng, share: float) -> Array:
        # Small inputs are drawn more densely, so that they too have two overlaps on average.
        return rng.chance(share * max(self.dial(0.75, 1, 1.8), 10 / self.size), (self.size, self.size))

    @exogenous(Mask(), visible=True)
    def first(self, rng: Rng) -> Array:
        return self._mask(rng, 0.2)

    @exogenous(Mask(), visible=True)
    def second(self, rng: Rng) -> Array:
        return self._mask(rng, 0.1)

    @mechanism
    def input(self, first: Array, second: Array) -> Array:
        return first * np.int8(_FIRST) + second * np.int8(_SECOND)

    @mechanism(Mask())
    def sources(self, input: Array) -> Array:
        return input == _BOTH

    @mechanism(Mask())
    def drips(self, sources: Array) -> Array:
        return np.logical_or.accumulate(sources, axis=1)

    @mechanism
    def output(self, input: Array, sources: Array, drips: Array) -> Array:
        return np.where(sources, _SOURCE, np.where(drips, _DRIP, input))

    @factual_requirement
    def has_a_source(self, sources: Array) -> Array:
        return np.any(sources, axis=(1, 2))

    @evidence
    def a_drip_covers_a_color(self, input: Array, output: Array) -> Array:
        return ((output == _DRIP) & (input > 0)).any((1, 2))

    @evidence
    def a_drip_reaches_another_source(self, sources: Array) -> Array:
        return sources.sum(1).max(1) > 1

    @offer(paper=3)
    def erase_color(self, pick: Pick, input: Array) -> Change:
        return offers.erase_color(pick, "input", input)

    @offer(paper=4)
    def recolor(self, pick: Pick, input: Array) -> Change:
        return offers.recolor(pick, "input", input, keep=(), avoid=(_SOURCE, _DRIP))

    @offer(paper=1)
    def mirror(self, pick: Pick) -> Change:
        return Transform(variable="input", symmetry="flip-horizontal")

    @offer
    def add_source(self, pick: Pick, sources: Array) -> Change:
        return offers.paint_cell(pick, "input", ~sources, [_BOTH])

    @offer
    def remove_source(self, pick: Pick, sources: Array) -> Change:
        return offers.paint_cell(pick, "input", sources, [0])

    @offer
    def move_source(self, pick: Pick, sources: Array, input: Array) -> Change:
        return offers.move_cell(pick, "input", sources, input == 0)

    @offer
    def upend(self, pick: Pick) -> Change:
        return Transform(variable="input", symmetry="flip-vertical")
