"""A folder that holds a PEFT adapter, and what it says of the weights that it was trained on."""

import json
from dataclasses import dataclass, field
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Literal, TypeAlias, TypeVar

from pydantic import BaseModel, Field, ValidationError

from causalarc.errors import InputError, invalid
from causalarc.files import parse_json, read_text

CONFIG, WEIGHTS = "adapter_config.json", "adapter_model.safetensors"
RECORD, SEEN = "training.json", "seen.npy"  # what `train` adds
_TOKENIZER = ("tokenizer*", "chat_template*", "*_tokens*.json", "vocab*", "merges.txt", "*.model", "*.tiktoken")
_PIECE = 4096  # bytes

M = TypeVar("M", bound=BaseModel)
Quantization: TypeAlias = Literal["nf4", "none"]


class Base(BaseModel, frozen=True):
    """The frozen weights under an adapter."""

    source: str = Field(min_length=1)
    revision: str | None = None
    quantization: Quantization = "none"


class _AdapterConfig(BaseModel):
    base_model_name_or_path: str = Field(min_length=1)
    revision: str | None = None


class _WeightIndex(BaseModel):
    weight_map: dict[str, str]


class _Record(BaseModel):
    format: Literal["causalarc-training/1"]
    base: Base
    dtype: Literal["float32", "bfloat16", "float16"]
    base_digests: dict[str, str] = {}


@dataclass(frozen=True)
class Adapter:
    folder: Path
    base: Base
    dtype: str | None  # in which the base was loaded to train it
    digest: str  # of its content, so that a copy shares cached replies and a later checkpoint does not
    base_digests: dict[str, str] = field(default_factory=dict)  # of a local base, when it was trained on


def adapter_in(folder: Path) -> Adapter | None:
    """None if it is no adapter's folder. One that `train` did not write is taken to have an unquantised base."""
    if not (folder / CONFIG).is_file():
        if (folder / RECORD).is_file() and not (folder / "config.json").exists():
            raise InputError(f"{folder}: its training stopped before the first checkpoint, so it holds no adapter")
        return None
    if not (folder / WEIGHTS).is_file():
        raise InputError(f"{folder}: it has no {WEIGHTS}; an adapter is never read from a pickle")
    config = read_as(_AdapterConfig, folder / CONFIG)
    base = Base(source=config.base_model_name_or_path, revision=config.revision)
    dtype, known = None, {}
    if (folder / RECORD).is_file():
        record = read_as(_Record, folder / RECORD)
        base, dtype = base.model_copy(update={"quantization": record.base.quantization}), record.dtype
        known = record.base_digests
    with (folder / WEIGHTS).open("rb") as file:
        weights = file_digest(file, "sha256").hexdigest()
    stated = parse_json(read_text(folder / CONFIG), folder / CONFIG)
    return Adapter(folder, base, dtype, _digest([weights, dtype, sorted(stated.items())]), known)


def digests_of(model: Path) -> dict[str, str]:
    """What a model's folder holds, whatever its place, its dates and its other files. Empty if it is no folder."""
    if not model.is_dir():
        return {}
    shards, index = [model / "model.safetensors"], model / "model.safetensors.index.json"
    if not shards[0].is_file() and index.is_file():
        shards = [model / name for name in set(read_as(_WeightIndex, index).weight_map.values())]
    digests = {"weights": _digest(sorted(tensor for shard in shards if shard.is_file() for tensor in _sampled(shard)))}
    for part, patterns in {"tokenizer": _TOKENIZER, "configuration": ("config.json",)}.items():
        files = sorted({path for pattern in patterns for path in model.glob(pattern) if path.is_file()})
        visible = (path for path in files if not path.name.startswith("."))
        digests[part] = _digest([(path.name, sha256(path.read_bytes()).hexdigest()) for path in visible])
    return digests


def _sampled(shard: Path) -> list[tuple[str, str]]:
    """Each tensor's start, middle and end. Training or merging changes those too, and all of it may be 100 GB."""
    tensors = []
    with shard.open("rb") as file:
        try:
            if (length := int.from_bytes(file.read(8), "little")) > min(shard.stat().st_size, 10**8):
                raise ValueError
            header = json.loads(file.read(length))
            for name in header.keys() - {"__metadata__"}:
                (start, end), pieces = header[name]["data_offsets"], []
                for at in (start, (start + end) // 2, max(start, end - _PIECE)):
                    file.seek(8 + length + at)
                    pieces.append(sha256(file.read(min(_PIECE, end - at))).hexdigest())
                tensors.append((name, _digest([header[name]["dtype"], header[name]["shape"], pieces])))
        except (AttributeError, KeyError, TypeError, ValueError):
            raise InputError(f"{shard}: it is damaged, or is not in safetensors") from None
    return tensors


def _digest(value: object) -> str:
    return sha256(repr(value).encode()).hexdigest()[:16]


def read_as(model: type[M], path: Path) -> M:
    try:
        return model.model_validate(parse_json(read_text(path), path))
    except ValidationError as error:
        raise invalid(str(path), error) from None
