"""What a variant of a task records of its descent."""

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

from causalarc.grids.colors import COLORS
from causalarc.grids.geometry import Symmetry
from causalarc.grids.views import View


class Lineage(BaseModel):
    """A variant of a variant records the first task, and the whole way from it."""

    model_config = ConfigDict(frozen=True, extra="ignore")

    of: str = Field(min_length=1, description="The id of the original task.")
    digest: str = Field(pattern="^[0-9a-f]{32}$", description="Of the original's pairs. Every variant has the same.")
    symmetry: Symmetry = "identity"
    colors: list[int] = Field(list(COLORS), description="The original's colour `c` is shown as `colors[c]`.")
    order: list[int] = Field(description="For each demo, its place in the original.")
    release: str | None = Field(None, description="The original's frozen benchmark, of which a variant is no part.")

    @field_validator("colors", "order")
    @classmethod
    def _permutation(cls, values: list[int], info: ValidationInfo) -> list[int]:
        if sorted(values) != list(COLORS if info.field_name == "colors" else range(len(values))):
            raise ValueError(
                f"it must hold {'the digits 0 to 9' if info.field_name == 'colors' else 'each place'} once"
            )
        return values

    @property
    def seen(self) -> View:
        return View(self.symmetry, tuple(self.colors))
