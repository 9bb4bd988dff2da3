"""The folder of a training: its record, its lock, and whether a training may begin or resume there."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from causalarc.errors import InputError, brief
from causalarc.files import atomic_write, held_folder, is_vacant, json_line
from causalarc.models.adapters import CONFIG, RECORD, SEEN, WEIGHTS, Base, read_as
from causalarc.training.recipes import FREE, TrainingRecipe

CHECKPOINT, LOSSES, CURVE = "checkpoint.safetensors", "loss.jsonl", "loss.svg"


class Data(BaseModel):
    source: str
    augment: dict[str, Any] | None
    examples: int
    too_long: int
    tokens: int
    digest: str  # of the conversations


class Training(BaseModel):
    """What `training.json` holds."""

    format: Literal["causalarc-training/1"] = "causalarc-training/1"
    version: str
    base: Base
    base_digests: dict[str, str] = {}  # of a base that is a folder
    recipe: TrainingRecipe
    device: str
    dtype: str
    prompts: dict[str, Any]
    traces: bool = False
    data: Data
    steps: int
    step: int = 0  # how many are in the adapter
    loss: float | None = None
    held_out_loss: float | None = None
    seconds: float = 0

    def identity(self, digested: bool) -> dict[str, Any]:
        """A folder's revision changes with any file's date, so its digests are the better test."""
        parts = self.base_digests if digested else {"revision": self.base.revision}
        model = {"model": self.base.source} | {f"model's {part}": value for part, value in parts.items()}
        return model | self.recipe.model_dump(exclude=set(FREE)) | {"examples": self.data.digest}


def refuse_foreign(folder: Path) -> None:
    if (folder / RECORD).is_file() and b"causalarc-training/" in (folder / RECORD).read_bytes():
        return
    if not is_vacant(folder):
        raise InputError(f"{folder}: it already exists and is not a training, so it will not be overwritten")


def held(folder: Path) -> AbstractContextManager[None]:
    refuse_foreign(folder)
    return held_folder(folder, f"{folder}: another process is training there")


def earlier(folder: Path) -> Training | None:
    """The training that is there, if it has got anywhere."""
    begun = any((folder / name).exists() for name in (CHECKPOINT, WEIGHTS))
    return read_as(Training, folder / RECORD) if begun else None


def refuse_to_resume(folder: Path, old: Training, new: Training) -> None:
    """Unless it is the same training, and has what it needs to go on."""
    digested = bool(old.base_digests and new.base_digests)
    before, now = old.identity(digested), new.identity(digested)
    for name in (name for name in now if before.get(name) != now[name]):
        values = "" if name == "examples" else f" ({brief(before.get(name))}, not {brief(now[name])})"
        fault = f"{folder}: it already exists, and that training differs in its {name}{values}"
        raise InputError(f"{fault}; choose another name, or pass --overwrite")
    if (old.step < old.steps or not has_adapter(folder)) and not (folder / CHECKPOINT).exists():
        raise InputError(f"{folder}: it has no {CHECKPOINT} to resume from; pass --overwrite to start again")


def has_adapter(folder: Path) -> bool:
    return (folder / CONFIG).is_file() and (folder / WEIGHTS).is_file()


def clear(folder: Path) -> None:
    """In this order, no crash can leave an old adapter under a new record."""
    for name in (CONFIG, WEIGHTS, CHECKPOINT, LOSSES, CURVE, SEEN):
        (folder / name).unlink(missing_ok=True)


def write_record(folder: Path, training: Training, losses: list[dict[str, Any]]) -> None:
    if losses:
        with atomic_write(folder / LOSSES, overwrite=True) as file:
            file.writelines(map(json_line, losses))
    with atomic_write(folder / RECORD, overwrite=True) as file:
        file.write(training.model_dump_json(indent=2).encode() + b"\n")
