"""The settings of a training, and named sets of them."""

import math
from collections.abc import Mapping
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError, field_validator

from causalarc.errors import InputError, brief, unknown
from causalarc.models.adapters import Quantization


class Tuning(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """What fine-tuning and test-time training share."""

    rank: int = Field(16, ge=1, le=4096)
    alpha: int = Field(32, ge=1)
    dropout: float = Field(0, ge=0, lt=1)
    targets: tuple[str, ...] = Field(("all-linear",), min_length=1)  # or "default", for PEFT's choice; or names
    learning_rate: float = Field(2e-4, gt=0, le=1)
    schedule: Literal["cosine", "linear", "constant"] = "cosine"
    warmup: float = Field(0.05, ge=0, lt=1)
    optimizer: Literal["adamw", "adamw-8bit", "paged-adamw-8bit"] = "adamw"
    weight_decay: float = Field(0, ge=0)
    clip: float = Field(1, gt=0)
    epochs: int = Field(1, ge=1, le=10**6)
    steps: int | None = Field(None, ge=1, le=10**9)  # updates in all, in place of epochs
    batch_size: int = Field(8, ge=1, le=10**6)  # examples in one update
    micro_batch: int = Field(4, ge=1)  # examples in memory at once
    gradient_checkpointing: bool = False
    loss: Literal["answer", "all"] = "answer"
    max_length: int = Field(8192, ge=2)
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    seed: int = Field(0, ge=0, lt=2**63)

    @field_validator("targets", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return (value,) if isinstance(value, str) else value

    def steps_for(self, examples: int) -> int:
        return self.steps or self.epochs * math.ceil(examples / self.batch_size)

    def rate_at(self, step: int, steps: int) -> float:
        """The learning rate of an update, counted from 0. None is wasted at a rate of 0, which tells in a short run."""
        rising = math.ceil(self.warmup * steps)
        if step < rising:
            return self.learning_rate * (step + 1) / rising
        gone = (step - rising) / (steps - rising)
        left = {"cosine": (1 + math.cos(math.pi * gone)) / 2, "linear": 1 - gone, "constant": 1}
        return self.learning_rate * left[self.schedule]


class TrainingRecipe(Tuning, frozen=True):
    quantization: Quantization = "nf4"
    device: Literal["auto", "cpu", "cuda"] = "auto"
    checkpoint_minutes: float = Field(5, ge=0)


class TTTRecipe(Tuning, frozen=True):
    """For test-time training. Its few steps on a small adapter want a high rate."""

    learning_rate: float = Field(5e-4, gt=0, le=1)
    batch_size: int = Field(2, ge=1, le=10**6)
    examples: int = Field(128, ge=0, le=10**5)  # at most; with 0 there is only the vote
    views: int = Field(8, ge=1, le=1000)  # predictions that vote
    symmetries: Literal["all", "paper", "none"] = "all"
    recolor: bool = True
    quantization: Quantization | None = None  # of a model that is no adapter; an adapter keeps its own


# These change only memory, time and rounding, so a training may resume with other values.
FOR_MEMORY = frozenset({"micro_batch", "gradient_checkpointing"})
FREE = FOR_MEMORY | {"checkpoint_minutes", "device", "dtype"}

PRESETS: dict[str, dict[str, Any]] = {
    "qlora": {},
    "lora": {"quantization": "none"},
    "augarc": {
        "rank": 32, "alpha": 16, "targets": "default", "epochs": 24, "learning_rate": 4e-4,
        "optimizer": "paged-adamw-8bit", "batch_size": 512, "micro_batch": 8, "gradient_checkpointing": True,
        "loss": "all", "max_length": 4096,
    },
}  # fmt: skip

T = TypeVar("T", bound=Tuning)


def recipe_of(preset: str = "qlora", options: Mapping[str, Any] | None = None) -> TrainingRecipe:
    if preset.lower() not in PRESETS:
        raise InputError(unknown("preset", preset, PRESETS))
    return checked(TrainingRecipe, options or {}, PRESETS[preset.lower()])


def checked(kind: type[T], options: Mapping[str, Any], preset: Mapping[str, Any] | None = None) -> T:
    """A misspelt option would leave its default in force for hours, unnoticed."""
    given = {name.lower().replace("-", "_"): value for name, value in options.items()}
    for name, value in given.items():
        if name == "lr":  # the nearest name is `rank`
            raise InputError("unknown training option 'lr'; did you mean 'learning_rate'?")
        if name not in kind.model_fields and name in TrainingRecipe.model_fields | TTTRecipe.model_fields:
            raise InputError(f"the training option {name} goes with {'train' if kind is TTTRecipe else '--ttt-set'}")
        if name not in kind.model_fields:
            raise InputError(unknown("training option", name, kind.model_fields))
        if isinstance(value, bool) and kind.model_fields[name].annotation is not bool:
            raise InputError(f"the training option {name} cannot be {str(value).lower()}")
    if {"epochs", "steps"} <= given.keys():
        raise InputError("give epochs or steps, not both")
    try:
        return kind.model_validate({**(preset or {}), **given})
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].replace("Input should", "it should")
        raise InputError(f"the training option {first['loc'][0]} cannot be {brief(first['input'])}: {cause}") from None
