"""A folder of shards, and the making of those that it lacks: here, or on a cluster.

The manifest lists every shard before any is made, and a shard is there whole or not at all.
"""

from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Any

import orjson

from causalarc.cluster.connection import Cluster, WorkerDiedError
from causalarc.errors import InputError
from causalarc.evaluators.threads import map_unordered
from causalarc.files import atomic_write, locked, parse_json, read_text
from causalarc.generators.fanout import stream_lines, stream_ranges
from causalarc.generators.recipes import Plan
from causalarc.scms.registry import loaded_files
from causalarc.version import __version__

SHARDS_FORMAT, MANIFEST = "causalarc-shards/1", "manifest.json"
MOST_SHARDS = 100_000


@dataclass(frozen=True)
class Shard:
    name: str
    start: int
    n: int

    @property
    def indices(self) -> range:
        return range(self.start, self.start + self.n)


class ShardFolder:
    def __init__(self, path: Path, plan: Plan, indices: range, size: int | None = None) -> None:
        # The size may not depend on the cluster or the array, or another could not finish the job.
        size = size or min(2000, max(100, -(-len(indices) // 32)))
        if len(indices) > size * MOST_SHARDS:
            raise InputError(f"that is over {MOST_SHARDS:,} shards of {size} tasks; raise --shard-size")
        self.path = path.absolute()
        self._shown = path
        self.shards = [
            Shard(f"part-{number:05}.jsonl", start, min(size, indices.stop - start))
            for number, start in enumerate(indices[::size])
        ]
        first = plan.recipes[0][0]
        self.manifest: dict[str, Any] = {
            "format": SHARDS_FORMAT,
            "version": __version__,
            "suite": first.suite,
            "worlds": [recipes[0].world.name for recipes in plan.recipes],
            "seed": first.seed,
            "start": indices.start,
            "n": len(indices),
            "recipes": _digest(plan),
            "shards": [vars(shard) for shard in self.shards],
        }

    def prepare(self, overwrite: bool = False) -> None:
        """Begin the folder, or check that it holds this same job. Many jobs may do so at once."""
        names = [file.name for file in self.path.iterdir()] if self.path.is_dir() else []
        if self.path.is_file() or (any(not name.startswith(".") for name in names) and self._stored() is None):
            raise InputError(f"{self._shown}: it exists and is not a folder of shards, so it will not be overwritten")
        self.path.mkdir(parents=True, exist_ok=True)
        with locked(self.path):
            stored = self._stored()
            if stored == self.manifest:
                return
            if stored and not overwrite:
                key = next((key for key in self.manifest if stored.get(key) != self.manifest[key]), "manifest")
                what = {"recipes": "options", "shards": "shard size", "n": "number of tasks"}.get(key, key)
                raise InputError(
                    f"{self._shown}: it already exists, and that job differs in its {what}; "
                    "choose another name, or pass --overwrite"
                )
            for file in self.path.glob("part-[0-9][0-9][0-9][0-9][0-9].jsonl"):
                file.unlink()
            with atomic_write(self.path / MANIFEST, overwrite=True) as manifest:
                manifest.write(orjson.dumps(self.manifest, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))

    def is_here(self) -> bool:
        """Whether this machine sees the folder too."""
        return self._stored() == self.manifest

    def has(self, shard: Shard) -> bool:
        """Its lines are counted, since a copy of the folder may have been cut short."""
        if not (self.path / shard.name).is_file():
            return False
        with (self.path / shard.name).open("rb") as file:
            return sum(block.count(b"\n") for block in iter(lambda: file.read(2**20), b"")) == shard.n

    def write(self, shard: Shard, lines: Iterable[bytes]) -> None:
        with atomic_write(self.path / shard.name, overwrite=True) as file:
            file.writelines(lines)
            if not self.is_here():
                raise InputError(f"{self._shown}: another job has taken the folder over")

    def tidy(self) -> None:
        """Remove what killed processes left of the shards that are now whole. Another job may be writing the rest."""
        shards = {shard.name: shard for shard in self.shards}
        for leftover in self.path.glob(".part-*.jsonl.*.part"):
            if (shard := shards.get(leftover.name[1:].rsplit(".", 2)[0])) and self.has(shard):
                leftover.unlink(missing_ok=True)

    def _stored(self) -> dict[str, Any] | None:
        file = self.path / MANIFEST
        stored = parse_json(read_text(file), file) if file.is_file() else None
        ours = isinstance(stored, dict) and str(stored.get("format")).startswith("causalarc-shards/")
        return stored if ours else None


def _digest(plan: Plan) -> str:
    """A user's world may have been edited without a new version, so its file counts too."""
    described = [
        (r.world.name, r.world.version, r.world.rule, r.world.options.model_dump(mode="json"), r.options.recorded())
        for recipes in plan.recipes
        for r in recipes
    ]
    digest = sha256(orjson.dumps(described, option=orjson.OPT_SORT_KEYS | orjson.OPT_SERIALIZE_NUMPY, default=dict))
    for path in loaded_files(recipes[0].world for recipes in plan.recipes):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def make_here(plan: Plan, folder: ShardFolder, shards: Sequence[Shard], workers: int) -> Generator[Shard]:
    """Yields each shard once it is written."""
    with closing(stream_ranges(plan, [shard.indices for shard in shards], workers)) as lines:
        for shard in shards:
            folder.write(shard, islice(lines, shard.n))
            yield shard


def make_on(cluster: Cluster, plan: Plan, folder: ShardFolder, shards: Sequence[Shard]) -> Generator[Shard]:
    write, send = cluster.pack(partial(_make_on_worker, plan, folder)), cluster.pack(partial(_lines, plan))

    def make(shard: Shard) -> Shard:
        try:
            lines = cluster.call(write, shard)
            if lines is None and not folder.has(shard):  # what the worker sees is a copy, on a disk of its own
                lines = cluster.call(send, shard)
        except WorkerDiedError as error:
            raise InputError(f"{shard.name}: {error} The same command resumes") from None
        if lines is not None:
            folder.write(shard, [lines])
        return shard

    if shards:
        yield from map_unordered(make, shards, min(len(shards), cluster.in_flight))


def _make_on_worker(plan: Plan, folder: ShardFolder, shard: Shard) -> bytes | None:
    """A worker that sees the folder writes there itself. Any other sends its shard back."""
    if not folder.is_here():
        return _lines(plan, shard)
    folder.write(shard, stream_lines(plan, shard.indices))
    return None


def _lines(plan: Plan, shard: Shard) -> bytes:
    return b"".join(stream_lines(plan, shard.indices))
