import numpy as np
from pydantic import Field

from causalarc.grids.batch import color_counts, first_cell, trim
from causalarc.grids.colors import COLORS, GREY
from causalarc.scms import (
    SCM,
    Arrangement,
    Array,
    Change,
    Color,
    Lines,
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
    requirement,
)

_BORDER = 2
_LARGEST_WITH_TIES = 11  # on larger inputs ties are too rare for a demo to show one


class RarestColor(SCM):
    """The output is the colour with the fewest cells, or a column of all that tie, in ascending order."""

    theme = "counting"
    fixed_colors = COLORS  # ties go by the digit
    viewable = True
    paper_id = "43rz"

    class Options(WorldOptions):
        size: int = Field(9, ge=7, le=30, description="the side of the input")
        difficulty: float = Field(0.5, ge=0, le=1, description="how many cells are coloured")

    colors = exogenous(Arrangement(Color(range(1, 5)), 2), visible=True)

    @exogenous(Mask(), visible=True)
    def masks(self, rng: Rng) -> Array:
        side = self.size - 2 * _BORDER
        return rng.chance(self.dial(0.35, 0.5, 0.65), (2, side, side))

    @mechanism
    def input(self, masks: Array, colors: Array) -> Array:
        pattern = (masks * colors[..., None, None]).sum(1, dtype=np.int8)
        return np.pad(pattern, ((0, 0), (_BORDER, _BORDER), (_BORDER, _BORDER)))

    @mechanism(entry="the count of {color} cells")
    def counts(self, input: Array) -> Array:
        return color_counts(input) * (np.arange(10) > 0)

    @mechanism(Mask())
    def rarest(self, counts: Array) -> Array:
        return counts == np.where(counts > 0, counts, counts.max() + 1).min(1, keepdims=True)

    @mechanism
    def output(self, rarest: Array) -> Array:
        return trim(np.argsort(~rarest, kind="stable")[..., None], heights=rarest.sum(1))

    @evidence
    def shows_a_tie(self, input: Array, rarest: Array, counts: Array, output: Array) -> Array:
        tie = (rarest.sum(1) == 2) & ((counts > 0).sum(1) == 3)
        against_reading_order = first_cell(input, output[:, 0, 0]) > first_cell(input, output[:, 1, 0])
        return (tie & against_reading_order) | (self.size > _LARGEST_WITH_TIES)

    @requirement
    def ties_only_if_one_is_shown(self, rarest: Array) -> Array:
        return (rarest.sum(1) == 1) | (self.size <= _LARGEST_WITH_TIES)

    @offer(paper=3)
    def recolor(self, pick: Pick, input: Array) -> Change:
        return offers.recolor(pick, "input", input, keep=(0, GREY))

    @offer(paper=3)
    def reorient(self, pick: Pick) -> Change:
        return offers.reorient(pick, "input")

    @offer
    def erase_color(self, pick: Pick, input: Array) -> Change:
        return offers.erase_color(pick, "input", input)

    @offer
    def repaint_cell(self, pick: Pick, input: Array) -> Change:
        return offers.paint_cell(pick, "input", input > 0, offers.present(input, but=()))

    @offer
    def clear_rows(self, pick: Pick) -> Change:
        inside = range(_BORDER, self.size - _BORDER)
        rows = sorted(pick.several(inside, max(1, len(inside) // 3)))
        return Set(variable="input", where=Lines(region="rows", indices=tuple(rows)), value=0)

    @offer
    def miscount(self, pick: Pick, input: Array) -> Change:
        return offers.miscount(pick, "counts", offers.present(input))
