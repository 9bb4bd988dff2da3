"""What a task of the published CausalARC data adds to a record, and the limits that each record's grids keep."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from causalarc.grids.checks import ARC_LIMITS, DATASET_LIMITS, PUBLISHED_LIMITS, grid_fault

if TYPE_CHECKING:
    import networkx as nx

_limits = ContextVar("limits", default=DATASET_LIMITS)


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
    """A grid is checked deep inside its record, where it cannot see what kind of task that is."""
    marks = {key for key in ("published", "world") if isinstance(record, dict) and record.get(key) is not None}
    token = _limits.set(PUBLISHED_LIMITS if "published" in marks else ARC_LIMITS if marks else DATASET_LIMITS)
    try:
        yield
    finally:
        _limits.reset(token)


def fault_in_task(value: object) -> str | None:
    return grid_fault(value, _limits.get())
