"""What `generate` does when it writes a folder of shards."""

from contextlib import ExitStack, closing
from pathlib import Path

from causalarc.cluster.connection import Cluster
from causalarc.cluster.shards import ShardFolder, make_here, make_on
from causalarc.commands.output import notice, progress
from causalarc.errors import InputError
from causalarc.evaluators.shards import JobShard
from causalarc.generators.recipes import Plan
from causalarc.models.chat import HaltError


def write_shards(
    plan: Plan,
    indices: range,
    workers: int,
    out: Path,
    overwrite: bool,
    scheduler: str | None,
    share: str | None,
    size: int | None,
) -> int:
    if scheduler is not None and workers > 1:
        raise InputError("--workers starts processes on this machine, so it does not go with --scheduler")
    folder, job = ShardFolder(out, plan, indices, size), JobShard() if share is None else JobShard.parse(share)
    own = [shard for number, shard in enumerate(folder.shards) if job.takes(number)]
    with ExitStack() as stack:
        cluster = None if scheduler is None else stack.enter_context(closing(Cluster(scheduler, notice)))
        if cluster:
            cluster.connect()  # before an old folder is emptied
        folder.prepare(overwrite)
        missing = [shard for shard in own if not folder.has(shard)]
        made = make_on(cluster, plan, folder, missing) if cluster else make_here(plan, folder, missing, workers)
        try:
            # Closed before the cluster is, so that no thread takes another shard and connects again.
            with progress("Generating shards", len(missing)) as advance, closing(made):
                for _ in made:
                    advance()
        except HaltError as halt:
            notice(f"Stopped: {halt}")
            return 1
    folder.tidy()
    kept = f", and kept {len(own) - len(missing)}" if len(missing) < len(own) else ""
    left = sum(not (out / shard.name).exists() for shard in folder.shards)
    state = f"{left} of {len(folder.shards)} are left to other jobs" if left else f"all {len(indices)} tasks are there"
    notice(f"Wrote {len(missing)} shards to {out}{kept}; {state}.")
    return 0
