from typing import Any

import numpy as np
from pydantic import Field

from causalarc.scms import (
    Arrangement,
    Array,
    Change,
    Choice,
    Mask,
    Pick,
    Set,
    evidence,
    mechanism,
    offer,
    offers,
    rule,
    symbolic,
)
from causalarc.scms.logical.gates import OPERATORS, Gate, gate, rows_seen, shows_every_row, stacked
from causalarc.scms.phrases import Phrase, counted_from

_CORNER = counted_from("top left")


class Axis(Choice):
    def words(self, value: Any) -> str:
        return Phrase(f'"<{value}>"' + counted_from("top" if value == "row" else "left"))


class AlternatingGate(Gate):
    """Two operators join the top and the bottom panel in turn, row by row or column by column."""

    paper_id = "u3am"

    class Options(Gate.Options):
        size: int = Field(4, ge=4, le=15, description="the side of one panel")

    operators = rule(
        Arrangement(Choice(OPERATORS), 2),
        entry=tuple(Phrase(f"the logical operator for {parity} indices{_CORNER}") for parity in ("even", "odd")),
    )
    axis = rule(Axis(("row", "column")), label="the index that decides between the two operators")

    @mechanism
    def input(self, top: Array, bottom: Array, colors: Array) -> Array:
        return stacked(colors, top, bottom)

    @mechanism(Mask())
    def odd(self, axis: Array) -> Array:
        rows, columns = np.indices((self.size, self.size)) % 2 == 1
        return np.where(axis[:, None, None] == "row", rows, columns)

    @symbolic()
    def result(self, top: Any, bottom: Any, odd: Any, operators: tuple[str, str]) -> Any:
        return (~odd & gate(operators[0], top, bottom)) | (odd & gate(operators[1], top, bottom))

    @evidence
    def shows_both_truth_tables_and_the_axis(self, top: Array, bottom: Array, odd: Array, result: Array) -> Array:
        # The other axis is ruled out by two cells that it would treat alike, but whose results differ.
        seen = rows_seen(odd.swapaxes(1, 2), top, bottom, result)
        return shows_every_row(odd, top, bottom) & (seen & seen >> 1 & 0b0101010101010101 > 0)

    @offer
    def swap_operator(self, pick: Pick, operators: list[str]) -> Change:
        return offers.replace_entry(pick, "operators", operators, pick.between(0, 1), OPERATORS)

    @offer
    def exchange_operators(self, pick: Pick) -> Change:
        return offers.swap_entries(pick, "operators", 2)

    @offer
    def swap_axis(self, pick: Pick, axis: str) -> Change:
        return Set(variable="axis", value="column" if axis == "row" else "row")
