import numpy as np
from pydantic import Field

from causalarc.scms import (
    INKS,
    SCM,
    Array,
    Change,
    Pick,
    Picture,
    Rng,
    WorldOptions,
    evidence,
    exogenous,
    mechanism,
    offer,
    offers,
    requirement,
)
from causalarc.scms.extension.paint import overpaints


def _from_farthest_seed(seeds: Array, axis: int) -> Array:
    """For each cell, the colour of the last seed on its line, if that seed lies beyond the cell."""
    steps = np.arange(seeds.shape[axis], dtype=np.int8).reshape([-1 if a == axis else 1 for a in range(3)])
    last = ((seeds > 0) * steps).max(axis, keepdims=True)
    rays: Array = (steps < last) * np.take_along_axis(seeds, last, axis)
    return rays


class UpLeftRays(SCM):
    """Each seed paints the cells above it and to its left. Seeds later in reading order paint over the rest."""

    theme = "extension"
    viewable = True
    paper_id = "z750"

    class Options(WorldOptions):
        size: int = Field(10, ge=4, le=30, description="the side of the input")
        difficulty: float = Field(0.5, ge=0, le=1, description="how many seeds there are")

    @exogenous(visible=True)
    def seeds(self, rng: Rng) -> Array:
        share = max(self.dial(0.025, 0.045, 0.12), self.dial(3, 3.5, 5) / self.size**2)
        return rng.choice(np.arange(10, dtype=np.int8), (self.size, self.size), [1 - share, *[share / 9] * 9])

    @mechanism
    def input(self, seeds: Array) -> Array:
        return seeds

    @mechanism(Picture())
    def up_rays(self, input: Array) -> Array:
        return _from_farthest_seed(input, axis=1)

    @mechanism(Picture())
    def left_rays(self, input: Array) -> Array:
        return _from_farthest_seed(input, axis=2)

    @mechanism
    def output(self, input: Array, up_rays: Array, left_rays: Array) -> Array:
        return np.where(up_rays > 0, up_rays, np.where(left_rays > 0, left_rays, input))

    @requirement
    def has_a_seed(self, input: Array) -> Array:
        return np.any(input, axis=(1, 2))

    @evidence
    def rays_cross_and_cover_a_seed_above(self, input: Array, up_rays: Array, left_rays: Array) -> Array:
        return overpaints(up_rays, left_rays) & overpaints(up_rays, input)

    @evidence
    def a_ray_covers_a_seed_to_the_left(self, input: Array, up_rays: Array, left_rays: Array) -> Array:
        return overpaints(left_rays * (up_rays == 0), input)

    @offer(paper=4)
    def erase_color(self, pick: Pick, input: Array) -> Change:
        return offers.erase_color(pick, "input", input)

    @offer(paper=3)
    def recolor(self, pick: Pick, input: Array) -> Change:
        return offers.recolor(pick, "input", input)

    @offer
    def add_seed(self, pick: Pick, input: Array) -> Change:
        return offers.paint_cell(pick, "input", input == 0, INKS)

    @offer
    def remove_seed(self, pick: Pick, input: Array) -> Change:
        return offers.paint_cell(pick, "input", input > 0, [0])

    @offer
    def move_seed(self, pick: Pick, input: Array) -> Change:
        return offers.move_cell(pick, "input", input > 0, input == 0)
