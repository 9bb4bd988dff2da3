"""A folder that holds a PEFT adapter, and what it says of the weights that it was trained on."""

from dataclasses import dataclass
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Literal, TypeAlias, TypeVar

from pydantic import BaseModel, Field, ValidationError

from causalarc.errors import InputError
from causalarc.files import parse_json, read_text

CONFIG, WEIGHTS = "adapter_config.json", "adapter_model.safetensors"
RECORD, SEEN = "training.json", "seen.npy"  # what `train` adds

M = TypeVar("M", bound=BaseModel)
Quantization: TypeAlias = Literal["nf4", "none"]


class Base(BaseModel, frozen=True):
    """The frozen weights under an adapter."""

    source: str = Field(min_length=1)
    revision: str | None = None
    quantization: Quantization = "none"


class _Config(BaseModel):
    base_model_name_or_path: str = Field(min_length=1)
    revision: str | None = None


class _Record(BaseModel):
    format: Literal["causalarc-training/1"]
    base: Base
    dtype: Literal["float32", "bfloat16", "float16"]


@dataclass(frozen=True)
class Adapter:
    folder: Path
    base: Base
    dtype: str | None  # in which the base was loaded to train it
    digest: str  # of its content, so that a copy shares cached replies and a later checkpoint does not


def adapter_in(folder: Path) -> Adapter | None:
    """None if it is no adapter's folder. One that `train` did not write is taken to have an unquantised base."""
    if not (folder / CONFIG).is_file():
        if (folder / RECORD).is_file() and not (folder / "config.json").exists():
            raise InputError(f"{folder}: its training stopped before the first checkpoint, so it holds no adapter")
        return None
    if not (folder / WEIGHTS).is_file():
        raise InputError(f"{folder}: it has no {WEIGHTS}; an adapter is never read from a pickle")
    config = read_as(_Config, folder / CONFIG)
    base = Base(source=config.base_model_name_or_path, revision=config.revision)
    dtype = None
    if (folder / RECORD).is_file():
        record = read_as(_Record, folder / RECORD)
        base, dtype = base.model_copy(update={"quantization": record.base.quantization}), record.dtype
    with (folder / WEIGHTS).open("rb") as file:
        weights = file_digest(file, "sha256").hexdigest()
    stated = parse_json(read_text(folder / CONFIG), folder / CONFIG)
    return Adapter(
        folder, base, dtype, sha256(repr([weights, dtype, sorted(stated.items())]).encode()).hexdigest()[:16]
    )


def read_as(model: type[M], path: Path) -> M:
    try:
        return model.model_validate(parse_json(read_text(path), path))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise InputError(": ".join(filter(None, [str(path), place, first["msg"]]))) from None
