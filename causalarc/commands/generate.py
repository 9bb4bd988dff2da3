from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import click

from causalarc.commands import options as shared
from causalarc.commands.output import notice, progress
from causalarc.errors import InputError
from causalarc.files import atomic_write
from causalarc.generators.fanout import stream_lines
from causalarc.generators.recipes import Plan, make_plan


@click.command("generate")
@shared.worlds
@click.option("-n", type=click.IntRange(1, 2**53), metavar="N", help="The number of tasks. [default: all of a release]")
@click.option("--start", type=click.IntRange(0, 2**53), metavar="I", default=0, help="The index of the first task.")
@click.option(
    "--split",
    type=click.Choice(["train", "test"], case_sensitive=False),
    help="For circuit and composed: no rule is in both.",
)
@click.option("--workers", type=click.IntRange(1, 256), metavar="N", default=1, help="Processes to use.")
@shared.spread
@click.option("--shard-size", type=shared.POSITIVE, metavar="N", help="Tasks in a shard. [default: 100 to 2000]")
@click.option(
    "-o", "--out", type=shared.PATH, metavar="FILE.jsonl", required=True,
    help="With --scheduler, --shard or --shard-size, a folder of shards.",
)  # fmt: skip
@shared.overwrite
def command(
    suite: str | None,
    worlds: tuple[str, ...],
    seed: int,
    options: dict[str, Any],
    n: int | None,
    start: int,
    split: str | None,
    workers: int,
    scheduler: str | None,
    shard: str | None,
    shard_size: int | None,
    out: Path,
    overwrite: bool,
) -> int:
    """Sample tasks from a suite or from worlds, and write them as JSON Lines.

    A task depends only on the suite or world, the options, the seed and its index. The same command finishes a folder
    of shards, and makes only those that are missing.
    """
    plan = make_plan(suite, worlds, seed, options | {"split": split} if split else options)
    indices = plan.indices(n, start)
    status = 0
    if scheduler is None and shard is None and shard_size is None:
        _write_file(plan, indices, workers, out, overwrite)
    else:
        status = _write_shards(plan, indices, workers, out, overwrite, scheduler, shard, shard_size)
    for text in plan.notices:
        notice(f"Note: {text}")
    return status


def _write_file(plan: Plan, indices: range, workers: int, out: Path, overwrite: bool) -> None:
    lines = stream_lines(plan, indices, workers)
    with atomic_write(out, overwrite) as file, progress("Generating", len(indices)) as advance, closing(lines):
        for line in lines:
            file.write(line)
            advance()
    notice(f"Wrote {len(indices)} tasks to {out}")


def _write_shards(
    plan: Plan,
    indices: range,
    workers: int,
    out: Path,
    overwrite: bool,
    scheduler: str | None,
    shard: str | None,
    size: int | None,
) -> int:
    # These would slow the start of a plain `generate`.
    from causalarc.cluster.connection import Cluster
    from causalarc.cluster.shards import ShardFolder, make_here, make_on
    from causalarc.evaluators.shards import JobShard
    from causalarc.models.chat import HaltError

    if scheduler is not None and workers > 1:
        raise InputError("--workers starts processes on this machine, so it does not go with --scheduler")
    folder, job = ShardFolder(out, plan, indices, size), JobShard() if shard is None else JobShard.parse(shard)
    own = [part for number, part in enumerate(folder.shards) if job.takes(number)]
    with ExitStack() as stack:
        cluster = None if scheduler is None else stack.enter_context(closing(Cluster(scheduler)))
        if cluster:
            cluster.connect()  # before an old folder is emptied
        folder.prepare(overwrite)
        missing = [part for part in own if not folder.has(part)]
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
    left = sum(not (out / part.name).exists() for part in folder.shards)
    state = f"{left} of {len(folder.shards)} are left to other jobs" if left else f"all {len(indices)} tasks are there"
    notice(f"Wrote {len(missing)} shards to {out}{kept}; {state}.")
    return 0
