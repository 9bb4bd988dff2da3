"""What a task of the published CausalARC data adds to a record, and the wider limits that its grids are held to."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import chain
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from causalarc.errors import brief
from causalarc.grids.checks import grid_fault

if TYPE_CHECKING:
    import networkx as nx

LONGEST_SIDE, LARGEST_CELL = 200, 99

_wide: ContextVar[bool] = ContextVar("wide", default=False)


class FixedPrompt(BaseModel):
    """A prompt that is sent as it was published."""

    model_config = ConfigDict(frozen=True)

    setting: Literal["cr", "ps", "lr"]
    demos: Literal["l1", "l1+l3"]
    text: str


class Published(BaseModel):
    model_config = ConfigDict(frozen=True)

    graph: dict[str, list[str]] | None = Field(None, description="Each input cell's children, as in x_4_0: [y_0_0].")
    logic: dict[str, JsonValue] | None = Field(None, description="The functions from parent to child cells.")
    prompt: FixedPrompt | None = None

    def cell_graph(self) -> "nx.DiGraph[str]":
        """Empty where no graph was published."""
        import networkx as nx

        return nx.DiGraph([(parent, child) for parent, own in (self.graph or {}).items() for child in own])


@contextmanager
def limits_for(record: object) -> Iterator[None]:
    """A grid is checked deep inside its record, where it cannot see the mark."""
    token = _wide.set(isinstance(record, dict) and record.get("published") is not None)
    try:
        yield
    finally:
        _wide.reset(token)


def fault_in_task(value: object) -> str | None:
    fault = grid_fault(value)
    return wide_fault(value) if fault and _wide.get() else fault


def wide_fault(value: object) -> str | None:
    """Say why a value is no grid even by the wider limits."""
    if not isinstance(value, list) or not value or not all(isinstance(row, list) and row for row in value):
        return grid_fault(value)
    height, width = len(value), len(value[0])
    if any(len(row) != width for row in value):
        return grid_fault(value)
    if max(height, width) > LONGEST_SIDE:
        return f"the grid is {height}x{width}, and even here a side may be at most {LONGEST_SIDE}"
    for index, cell in enumerate(chain.from_iterable(value)):
        if type(cell) is not int or not 0 <= cell <= LARGEST_CELL:
            return f"row {index // width}, column {index % width} holds {brief(cell)}, not an integer 0-{LARGEST_CELL}"
    return None
