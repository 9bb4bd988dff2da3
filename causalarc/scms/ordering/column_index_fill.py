import numpy as np
from pydantic import Field

from causalarc.grids.colors import COLORS
from causalarc.scms import (
    SCM,
    Array,
    Box,
    Change,
    Choice,
    Lines,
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
)
from causalarc.scms.phrases import Phrase

_COLUMNS, _WALL = 9, 9


class ColumnIndexFill(SCM):
    """Each black cell takes the number of its column as its colour."""

    theme = "ordering"
    fixed_colors = COLORS  # a colour is a column's number
    viewable = True
    paper_id = "v4bg"

    class Options(WorldOptions):
        size: int = Field(10, ge=2, le=30, description="the height of the input")
        difficulty: float = Field(0.5, ge=0, le=1, description="how many cells are black")

    first_number = constant(
        0, Choice((0, 1)), label=Phrase("the number from which the <columns> are counted[ (starting at the <left>)]")
    )

    @exogenous(Mask(), visible=True)
    def holes(self, rng: Rng) -> Array:
        return rng.chance(self.dial(0.2, 0.4, 0.65), (self.size, _COLUMNS))

    @mechanism
    def input(self, holes: Array) -> Array:
        return ~holes * np.int8(_WALL)

    @mechanism
    def output(self, input: Array, first_number: Array) -> Array:
        return np.where(input == 0, first_number[:, None, None] + np.arange(input.shape[2]), input)

    @evidence
    def most_columns_show_their_number(self, holes: Array) -> Array:
        return holes[:, :, 1:].any(1).sum(1) >= 4

    @offer(paper=2)
    def fill_columns(self, pick: Pick) -> Change:
        columns = Lines(region="columns", indices=tuple(range(0, _COLUMNS, pick.between(2, 3))))
        return Set(variable="input", where=columns, value=_WALL)

    @offer(paper=3)
    def reorient(self, pick: Pick) -> Change:
        # Turned, a taller input would have more columns than there are colours.
        return offers.reorient(pick, "input", offers.MIRRORS_AND_TURN if self.size <= 10 else offers.MIRRORS)

    @offer
    def open_hole(self, pick: Pick, holes: Array) -> Change:
        return offers.paint_cell(pick, "input", ~holes, [0])

    @offer
    def swap_columns(self, pick: Pick) -> Change:
        return offers.swap_boxes(pick, "input", lambda k: Box(row=0, column=k, height=self.size), _COLUMNS)

    @offer
    def count_from_one(self, pick: Pick) -> Change:
        return Set(variable="first_number", value=1)
