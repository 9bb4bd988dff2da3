"""The dials of the composed world."""

from typing import Literal, Self

from pydantic import Field, model_validator

from causalarc.scms import WorldOptions
from causalarc.scms.composed.drawing import attributes_for


class ComposedOptions(WorldOptions):
    size: int = Field(15, ge=6, le=30, description="the width; objects have a shape from 9 on, and a size from 15 on")
    difficulty: float = Field(0.5, ge=0, le=1, description="below 0.25, no mechanism has two parents")
    depth: int = Field(2, ge=1, le=3, description="the most steps from the input to an attribute of the output")
    confounders: int | None = Field(None, ge=1, le=2, description="hidden causes of the input; 2 needs size 15")
    hidden: int = Field(1, ge=1, le=2, description="hidden causes of the output, each with a gauge")
    split: Literal["train", "test"] | None = None
    hold_out: Literal["max", "min", "cycle", "collider", "chain"] | None = Field(
        None, description="a mechanism or graph shape that no train rule has, and every test rule has"
    )

    @property
    def attributes(self) -> tuple[str, ...]:
        return attributes_for(self.size)

    @property
    def signals(self) -> int:
        return self.confounders or (2 if len(self.attributes) == 5 else 1)

    @property
    def joins(self) -> bool:
        return self.difficulty >= 0.25

    @model_validator(mode="after")
    def _possible(self) -> Self:
        # Three attributes must share a confounder, or there would be too little for L2 to settle.
        if self.signals == 2 and len(self.attributes) < 5:
            raise ValueError("confounders=2 needs a size of at least 15")
        if self.hidden + 1 + bool(self.hold_out) > len(self.attributes):
            raise ValueError("hidden=2 with hold_out needs a size of at least 9")
        if self.hold_out and not self.split:
            raise ValueError("hold_out needs --split train or --split test")
        if self.hold_out == "chain" and self.depth == 1:
            raise ValueError("hold_out=chain needs a depth of at least 2")
        if self.hold_out not in (None, "chain") and not self.joins:
            raise ValueError(f"hold_out={self.hold_out} needs a difficulty of at least 0.25")
        return self
