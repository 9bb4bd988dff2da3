from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

import click

from causalarc.commands import augment_options, options
from causalarc.commands.output import notice, progress
from causalarc.datasets.sources import Source
from causalarc.errors import InputError
from causalarc.files import atomic_write, json_line


@click.command("augment")
@options.source
@augment_options.choices
@click.option("--limit", type=options.POSITIVE, metavar="N", help="Use only the first N tasks.")
@click.option("--count", is_flag=True, help="Print the number of variants, and write nothing.")
@click.option("-o", "--out", type=options.PATH, metavar="FILE.jsonl", help="The file for the variants.")
@options.overwrite
def command(source: Path, limit: int | None, count: bool, out: Path | None, overwrite: bool, **given: Any) -> None:
    """Write each task as given, turned and mirrored, with its demos in up to K orders.

    A variant records its original, so that `validate A B` finds it and a report counts them all as one cluster.
    """
    if count == (out is not None):
        raise InputError("give either --count or -o FILE.jsonl")
    augmentation, tasks = augment_options.take(given), islice(Source(source), limit)
    assert augmentation is not None
    if out is None:
        counts = augmentation.over(tasks, lambda task: [augmentation.count(task)], str(source), augment_options.note)
        click.echo(f"{Decimal(sum(counts)):f}")  # str() refuses an integer of many digits
        return
    options.refuse_same(out, source)
    written = 0
    with atomic_write(out, overwrite) as file, progress("Augmenting") as advance:
        for record in augmentation.over(tasks, augmentation.records, str(source), augment_options.note):
            file.write(json_line(record))
            written += 1
            advance()
    notice(f"Wrote {written} tasks to {out}")
