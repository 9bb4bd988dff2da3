from typing import Any

import numpy as np

from causalarc.grids.colors import GREY
from causalarc.scms import (
    Array,
    Change,
    Choice,
    Color,
    Entry,
    Negate,
    Pick,
    Switch,
    Vector,
    exogenous,
    mechanism,
    offer,
    rule,
)
from causalarc.scms.layout import BLUE, RED, YELLOW, LadderLayout, copy_of_signal, in_band, select
from causalarc.scms.phrases import Phrase

_PANELS = ("first_panel", "second_panel", "third_panel")
_CELLS = ("top left", "top right", "bottom left", "bottom right")
_PATTERN = Vector(Switch(), len(_CELLS))


def _panel(ordinal: str) -> Any:
    label = in_band(f"the {ordinal} panel")
    cells = tuple(Phrase(f"the <{cell}> cell of {label.markup}") for cell in _CELLS)
    return copy_of_signal(_PATTERN, label, entry=cells)


def _painted(pattern: Array) -> Array:
    return np.where(pattern, RED, BLUE).reshape(-1, 2, 2)


class NoisyPanels(LadderLayout):
    """The output is one of three panels, with red and blue exchanged at the cells that a noise mask marks.

    Hidden noise in every cell: with the mask covered, only the factual output tells which cells it flips.
    """

    theme = "logical"
    lab_budget = 3
    band, gauge_rows, figure = 2, 2, (2, 2)

    lever = rule(Choice(("first", "second", "third", "signal"), (1, 1, 1, 0)))
    operator = rule(Choice(("xor", "or", "and not"), (1, 0, 0)))

    signal = exogenous(_PATTERN)
    noise = exogenous(_PATTERN)
    first_panel, second_panel, third_panel = _panel("1st"), _panel("2nd"), _panel("3rd")

    @property
    def width(self) -> int:
        return max(self.size, 8)

    @mechanism(Vector(Color((0, YELLOW, GREY)), len(_CELLS)), visible=True)
    def gauge(self, noise: Array, covered: Array) -> Array:
        return np.where(covered[:, None], GREY, noise * YELLOW)

    @mechanism(_PATTERN)
    def source(self, lever: Array, signal: Array, first_panel: Array, second_panel: Array, third_panel: Array) -> Array:
        return select(lever, first=first_panel, second=second_panel, third=third_panel, signal=signal)

    @mechanism(_PATTERN)
    def result(self, operator: Array, source: Array, noise: Array) -> Array:
        return select(operator, **{"xor": source ^ noise, "or": source | noise, "and not": source & ~noise})

    @mechanism
    def input(
        self, first_panel: Array, second_panel: Array, third_panel: Array, gauge: Array, stone: Array, specks: Array
    ) -> Array:
        panels = np.zeros((len(stone), 2, 8), np.int8)
        for k, pattern in enumerate((first_panel, second_panel, third_panel)):
            panels[..., 3 * k : 3 * k + 2] = _painted(pattern)
        return self.picture(panels, gauge.reshape(-1, 2, 2), stone, specks)

    @mechanism
    def output(self, result: Array, stone: Array) -> Array:
        return self.placed(_painted(result), stone)

    def read(self, grid: Array) -> dict[str, Any]:
        panels = {name: (grid[:2, 3 * k : 3 * k + 2] == RED).ravel() for k, name in enumerate(_PANELS)}
        return {**panels, "gauge": grid[-2:, :2].ravel(), "stone": self.read_stone(grid)}

    @offer
    def negate_a_cell_of_each(self, pick: Pick) -> list[Change]:
        cells = pick.several(range(len(_CELLS)), 3)
        return [Negate(variable=name, where=Entry(position=cell)) for name, cell in zip(_PANELS, cells, strict=True)]

    @offer
    def negate_one_panel(self, pick: Pick) -> Change:
        return Negate(variable=pick.one(_PANELS))
