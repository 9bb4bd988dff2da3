"""What each level means. These rows never change; a higher level is a new row."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal

from pydantic import Field

from causalarc.scms.circuit.formulas import CELL, Form
from causalarc.scms.model import WorldOptions

ROWS = "abc"  # of the input's cells; left alone, the three cells of a column agree
HIGHEST_LEVEL = 14


def _names(letter: str, count: int) -> tuple[str, ...]:
    return tuple(f"{letter}{number}" for number in range(count))


@dataclass(frozen=True, eq=False)
class Tier:
    """One level of one design."""

    form: Form  # of each output cell's formula
    width: int  # of the input
    cells: int  # of the output
    sets: int  # how many cells that the input does not draw a question's intervention sets
    demos: int = 1  # each with a counterfactual
    interventional: int = 1
    late: int = 0  # with hidden equations: the last output cells, which no question sets
    unknowns: int = 0  # with shown equations: the hidden values

    @property
    def shown(self) -> bool:
        return bool(self.unknowns)

    @property
    def ceiling(self) -> float:
        """The highest that a question may have."""
        return 0.1 if self.sets > 1 else 0.5

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        return tuple(name for row in ROWS for name in _names(row, self.width))

    @cached_property
    def signals(self) -> tuple[str, ...]:
        """The hidden cause of each column."""
        return _names("u", self.width)

    @cached_property
    def hidden(self) -> tuple[str, ...]:
        return _names("h", self.unknowns or self.width)

    @cached_property
    def mediators(self) -> tuple[str, ...]:
        return _names("m", self.unknowns)

    @cached_property
    def gauges(self) -> tuple[str, ...]:
        """What the input shows below its three rows, unless grey covers it."""
        return _names("g", self.cells) if self.shown else self.hidden

    @cached_property
    def outputs(self) -> tuple[str, ...]:
        return _names("y", self.cells)

    @cached_property
    def settable(self) -> tuple[str, ...]:
        """The cells among which a question sets some."""
        return self.mediators or self.outputs[: -self.late]

    @cached_property
    def noise(self) -> dict[str, str]:
        """The hidden value that is added to a cell, for the cells that have one."""
        return dict(zip(self.mediators or self.outputs[-self.width :], self.hidden, strict=True))

    @property
    def output_width(self) -> int:
        return self.width if self.shown else self.cells


_CELL, _SUM, _TWO, _GATE = (CELL,), ("sum",), ("sum", "max"), ("sum", "product", "max", "min")

# Each row has about four times as many formulas to choose among as the row before.
_HIDDEN = (
    Tier((_CELL,), width=2, cells=2, sets=0, late=2, demos=2, interventional=2),
    Tier((_SUM,), width=2, cells=2, sets=0, late=2, demos=2, interventional=3),
    Tier((_SUM,), width=3, cells=4, sets=1, late=2, demos=2, interventional=3),
    Tier((_SUM,), width=4, cells=6, sets=2, late=3, demos=2, interventional=6),
    Tier((_SUM, _CELL), width=4, cells=6, sets=2, late=3, demos=2, interventional=8),
    Tier((_TWO, _CELL), width=4, cells=6, sets=2, late=3, demos=2, interventional=10),
    Tier((_GATE, _CELL), width=4, cells=8, sets=2, late=4, demos=3, interventional=12),
    Tier((_TWO, _TWO), width=4, cells=8, sets=2, late=4, demos=3, interventional=14),
    Tier((_GATE, _GATE), width=4, cells=8, sets=2, late=4, demos=3, interventional=16),
    Tier((_GATE, _GATE), width=5, cells=10, sets=2, late=5, demos=4, interventional=16),
    Tier((_GATE, _GATE), width=7, cells=12, sets=2, late=5, demos=4, interventional=18),
    Tier((_GATE, _GATE), width=9, cells=15, sets=2, late=5, demos=4, interventional=20),
    Tier((_GATE, _GATE), width=12, cells=20, sets=2, late=5, demos=4, interventional=22),
    Tier((_GATE, _GATE), width=16, cells=24, sets=2, late=5, demos=4, interventional=24),
)
# With hidden equations, the default budget of a lab at each level: `python -m benchmarks.lab` checks them.
LAB_BUDGETS = (3, 4, 6, 7, 8, 9, 11, 12, 13, 14, 15, 16, 17, 18)
# The formulas deepen up to level 6. From there each row has ten more gauges, and two hidden values for every three.
_SHOWN = (
    Tier((_CELL,), width=2, cells=2, sets=1, unknowns=2),
    Tier((_GATE,), width=4, cells=4, sets=1, unknowns=3),
    Tier((_GATE, _CELL), width=4, cells=8, sets=1, unknowns=5),
    Tier((_GATE, _GATE), width=5, cells=10, sets=2, unknowns=7),
    Tier((_GATE, _GATE, _CELL), width=5, cells=15, sets=2, unknowns=10),
    *(Tier((_GATE,) * 3, width=10, cells=n, sets=2, unknowns=round(n / 1.5)) for n in range(20, 101, 10)),
)


class CircuitOptions(WorldOptions):
    # The level stands for both.
    size: ClassVar[int]  # type: ignore[misc]
    difficulty: ClassVar[float]  # type: ignore[misc]

    level: int = Field(4, ge=1, le=HIGHEST_LEVEL, strict=True, description="how hard the tasks are")
    equations: Literal["hidden", "shown"] = Field("hidden", description="learnt from the demos, or printed")
    split: Literal["train", "test"] | None = None

    @property
    def tier(self) -> Tier:
        return (_SHOWN if self.equations == "shown" else _HIDDEN)[self.level - 1]
