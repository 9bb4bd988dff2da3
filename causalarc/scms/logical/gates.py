"""What the paper's three logical worlds share: panels stacked in the input, and a formula over them."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from pydantic import Field

from causalarc.scms import (
    INKS,
    SCM,
    Arrangement,
    Array,
    Change,
    Color,
    Lines,
    Mask,
    Negate,
    Pick,
    Rng,
    Set,
    WorldOptions,
    exogenous,
    mechanism,
    offer,
    offers,
    rule,
)
from causalarc.scms.logical import cells
from causalarc.scms.model import structure_of
from causalarc.scms.phrases import Phrase
from causalarc.scms.symbolic import truth_rows

if TYPE_CHECKING:
    import networkx as nx

OPERATORS = ("and", "or", "xor")


def gate(operator: str, left: Any, right: Any) -> Any:
    """The sympy formula of an operator on two others."""
    return {"and": left & right, "or": left | right, "xor": left ^ right}[operator]


def stacked(colors: Array, *panels: Array) -> Array:
    """The panels one below the other, each in its colour."""
    return np.concatenate([panel * colors[:, k, None, None] for k, panel in enumerate(panels)], axis=1)


def color_labels(*panels: str) -> tuple[str, ...]:
    return (*(Phrase(f"the colour of the {panel} panel") for panel in panels), "the colour of the output")


def rows_seen(*masks: Array) -> Array:
    """One bit for each combination of on and off, set if it occurs at some cell."""
    return np.bitwise_or.reduce(1 << truth_rows(list(masks)).astype(np.int64), axis=(1, 2))


def shows_every_row(*masks: Array) -> Array:
    return rows_seen(*masks) == 2 ** (2 ** len(masks)) - 1


class Gate(SCM):
    """A subclass adds the operators, `result`, `input` and the evidence."""

    abstract = True
    theme = "logical"
    viewable = True
    panels: ClassVar[tuple[str, ...]] = ("top", "bottom")
    negated: ClassVar[str] = "top"

    class Options(WorldOptions):
        size: int = Field(4, ge=3, le=15, description="the side of one panel")
        difficulty: float = Field(0.5, ge=0, le=1, description="how many cells of a panel are on")

    colors = rule(Arrangement(Color(INKS), 3), entry=color_labels("<top>", "<bottom>"))

    @classmethod
    def logic(cls, rule: Mapping[str, Any]) -> dict[str, Any]:
        functions = cells.cell_functions(structure_of(cls), cls.panels, rule)
        return {
            "parents": list(cls.panels),
            "functions": [
                {"name": f.name, "cells": f.cells, "formula": f.formula, "latex": f.latex} for f in functions
            ],
        }

    def cell_graph(self) -> "nx.DiGraph[cells.Cell]":
        """An edge from each input cell to the output cell that it bears on, which holds its `formula` and `latex`."""
        return cells.cell_graph(self, self.panels)

    def adjacency(self) -> Array:
        """The matrix of `cell_graph()`, from parent row to child column: input cells row by row, then output cells."""
        import networkx as nx

        return nx.to_numpy_array(self.cell_graph()).astype(np.int8)

    def draw_panel(self, rng: Rng) -> Array:
        return rng.chance(self.dial(0.4, 0.5, 0.6), (self.size, self.size))

    @exogenous(Mask(), label=Phrase("the <top> panel"), visible=True)
    def top(self, rng: Rng) -> Array:
        return self.draw_panel(rng)

    @exogenous(Mask(), label=Phrase("the <bottom> panel"), visible=True)
    def bottom(self, rng: Rng) -> Array:
        return self.draw_panel(rng)

    @mechanism
    def output(self, result: Array, colors: Array) -> Array:
        return np.where(result, colors[:, -1, None, None], 0)

    @offer(paper=4)
    def fill_panel(self, pick: Pick) -> Change:
        return Set(variable=pick.one(("top", "bottom")), value=pick.one((False, True)))

    @offer(paper=1)
    def negate_panel(self, pick: Pick) -> Change:
        return Negate(variable=self.negated)

    @offer(paper=3)
    def recolor_panel(self, pick: Pick, colors: list[int]) -> Change:
        return offers.replace_entry(pick, "colors", colors, self.panels.index(self.negated), INKS)

    @offer
    def negate_row(self, pick: Pick) -> Change:
        row = Lines(region="rows", indices=(pick.between(0, self.size - 1),))
        return Negate(variable=pick.one(self.panels), where=row)

    @offer
    def mirror_panel(self, pick: Pick) -> Change:
        return offers.reorient(pick, pick.one(self.panels), offers.MIRRORS)
