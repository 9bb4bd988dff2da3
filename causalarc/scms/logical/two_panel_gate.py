from typing import Any

from causalarc.scms import Array, Change, Choice, Pick, Set, evidence, mechanism, offer, rule, symbolic
from causalarc.scms.logical.gates import OPERATORS, Gate, gate, shows_every_row, stacked


class TwoPanelGate(Gate):
    """An output cell is on where the operator holds between the same cell of the top and the bottom panel."""

    paper_id = "dky5"

    operator = rule(Choice(OPERATORS), label="the logical operator that joins the two panels")

    @mechanism
    def input(self, top: Array, bottom: Array, colors: Array) -> Array:
        return stacked(colors, top, bottom)

    @symbolic()
    def result(self, top: Any, bottom: Any, operator: str) -> Any:
        return gate(operator, top, bottom)

    @evidence
    def shows_the_truth_table(self, top: Array, bottom: Array) -> Array:
        return shows_every_row(top, bottom)

    @offer
    def swap_operator(self, pick: Pick, operator: str) -> Change:
        return Set(variable="operator", value=pick.one([other for other in OPERATORS if other != operator]))
