"""An image in a prompt."""

from base64 import b64encode
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from causalarc.grids.checks import Grid
from causalarc.problems.subjects import Subject

Kind: TypeAlias = Literal["grid", "acre", "logo"]
Side: TypeAlias = Literal["input", "output"]


@dataclass(frozen=True)
class Picture:
    """It has no name, label or place in a task, so whoever is handed one alone can learn nothing else."""

    png: bytes = field(repr=False)
    kind: Kind
    content: Grid | Subject  # what is drawn, as data
    side: Side = "input"

    def part(self) -> dict[str, Any]:
        """As a part of a message."""
        return {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{b64encode(self.png).decode()}"}}
