"""Makes the shards that a folder lacks: here, or on a cluster."""

from collections.abc import Generator, Sequence
from contextlib import closing
from functools import partial
from itertools import islice

from causalarc.cluster.connection import Cluster, WorkerDiedError
from causalarc.cluster.shards import Shard, ShardFolder
from causalarc.errors import InputError
from causalarc.evaluators.threads import map_unordered
from causalarc.generators.fanout import stream_lines, stream_ranges
from causalarc.generators.recipes import Plan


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
