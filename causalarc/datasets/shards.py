"""Reads a folder of shards by its manifest, so that one that is missing or short cannot go unnoticed."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from causalarc.datasets.loader import Entry, Loader
from causalarc.datasets.records import entries_of
from causalarc.datasets.tree import File
from causalarc.errors import InputError
from causalarc.tasks.record import FORMAT

_PART = re.compile(r"part-\d+", re.IGNORECASE)


class _Shard(BaseModel):
    name: str = Field(pattern=r"^[^/\\]+$")
    n: int


class _Manifest(BaseModel):
    format: Literal["causalarc-shards/1"]
    shards: list[_Shard] = Field(min_length=1)


class ShardLoader(Loader):
    format = FORMAT
    suffixes = (".json", ".jsonl")

    def claims(self, file: File) -> bool:
        value = file.peek()
        return isinstance(value, dict) and str(value.get("format")).startswith("causalarc-shards/")

    def accompanies(self, file: File) -> bool:
        manifest = file.near("manifest.json") if _PART.fullmatch(file.stem) else None
        return manifest is not None and self.claims(manifest)

    def entries(self, files: Sequence[File]) -> Iterator[Entry]:
        for manifest in files:
            shards = [(shard, manifest.near(shard.name)) for shard in _shards(manifest)]
            if missing := [shard.name for shard, file in shards if file is None]:
                names = ", ".join(missing[:3]) + ", ..." * (len(missing) > 3)
                fault = f"it lacks {len(missing)} of its {len(shards)} shards ({names})"
                yield Entry(manifest.place, fault=f"{manifest.place}: {fault}; run the same generate command again")
            listed = {file for _, file in shards}
            for other in manifest.siblings():
                if _PART.fullmatch(other.stem) and other not in listed:
                    yield Entry(other.place, notices=(f"{other.place}: the manifest does not list it; passed over.",))
            for shard, file in shards:
                yield from _counted(file, shard.n) if file else ()


def _shards(manifest: File) -> list[_Shard]:
    try:
        return _Manifest.model_validate(manifest.json()).shards
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{manifest.place}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None


def _counted(file: File, wanted: int) -> Iterator[Entry]:
    count = 0
    for entry in entries_of(file, {}):
        count += 1
        yield entry
    if count != wanted:
        yield Entry(file.place, fault=f"{file.place}: it has {count} tasks, and the manifest says {wanted}")
