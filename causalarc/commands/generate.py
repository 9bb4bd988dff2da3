from contextlib import closing
from pathlib import Path
from typing import Any

import click

from causalarc.commands import options as shared
from causalarc.commands.output import notice, progress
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
    share: str | None,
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
    if scheduler is None and share is None and shard_size is None:
        _write_file(plan, indices, workers, out, overwrite)
    else:
        from causalarc.commands.sharding import write_shards

        status = write_shards(plan, indices, workers, out, overwrite, scheduler, share, shard_size)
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
