from typing import Any

from pydantic import Field

from causalarc.scms import (
    INKS,
    Arrangement,
    Array,
    Change,
    Choice,
    Color,
    Mask,
    Negate,
    Pick,
    Rng,
    Set,
    evidence,
    exogenous,
    mechanism,
    offer,
    rule,
    symbolic,
)
from causalarc.scms.logical.gates import OPERATORS, Gate, color_labels, gate, shows_every_row, stacked
from causalarc.scms.phrases import Phrase


class ChainedGate(Gate):
    """One operator joins the top and the middle panel, and a second joins their result with the bottom panel."""

    paper_id = "tcbq"
    panels = ("top", "middle", "bottom")
    negated = "middle"

    class Options(Gate.Options):
        size: int = Field(4, ge=4, le=10, description="the side of one panel")

    colors = rule(
        Arrangement(Color(INKS), 4),
        entry=color_labels("<top>", "middle", "<bottom>"),
    )
    first = rule(Choice(OPERATORS), label=Phrase("the logical operator that joins the <top> and the middle panel"))
    second = rule(Choice(OPERATORS), label=Phrase("the logical operator that brings in the <bottom> panel"))

    @exogenous(Mask(), label="the middle panel", visible=True)
    def middle(self, rng: Rng) -> Array:
        return self.draw_panel(rng)

    @mechanism
    def input(self, top: Array, middle: Array, bottom: Array, colors: Array) -> Array:
        return stacked(colors, top, middle, bottom)

    @symbolic(label=Phrase("the result of joining the <top> and the middle panel"))
    def inner(self, top: Any, middle: Any, first: str) -> Any:
        return gate(first, top, middle)

    @symbolic()
    def result(self, inner: Any, bottom: Any, second: str) -> Any:
        return gate(second, inner, bottom)

    @evidence
    def shows_the_truth_table(self, top: Array, middle: Array, bottom: Array) -> Array:
        return shows_every_row(top, middle, bottom)

    @offer
    def fill_middle(self, pick: Pick) -> Change:
        return Set(variable="middle", value=pick.one((False, True)))

    @offer
    def force_inner(self, pick: Pick) -> Change:
        changes: list[Change] = [Negate(variable="inner"), Set(variable="inner", value=pick.one((False, True)))]
        return pick.one(changes)

    @offer
    def swap_operator(self, pick: Pick) -> Change:
        return Set(variable=pick.one(("first", "second")), value=pick.one(OPERATORS))
