from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

import click

from causalarc.commands import options
from causalarc.commands.output import notice, progress
from causalarc.datasets.sources import Source
from causalarc.errors import InputError, brief
from causalarc.files import atomic_write, json_line
from causalarc.generators.augmentation import SYMMETRY_SETS, Augmentation


def _orders(_context: click.Context, _option: click.Parameter, text: str) -> int | None:
    if text.strip().lower() == "all":
        return None
    if not text.strip().isdecimal() or len(text) > 100 or int(text) < 1:
        raise InputError(f"--max-permutations {brief(text)}: give a whole number from 1, or all")
    return int(text)


choices = options.together(
    click.option(
        "--max-permutations", metavar="K|all", default="1", show_default=True, callback=_orders,
        help="Orders of the demos, the given one included.",
    ),
    click.option(
        "--symmetries", type=click.Choice(list(SYMMETRY_SETS), case_sensitive=False), default="paper",
        show_default=True, help="paper: as given, two quarter turns and two mirrors. all: the eight.",
    ),
    click.option(
        "--recolorings", type=click.IntRange(min=0), metavar="N", default=0,
        help="Add N permutations of the colours to each task's own. Black stays black.",
    ),
    click.option("--color-seed", type=int, metavar="K", default=0, show_default=True, help="Chooses the permutations."),
)  # fmt: skip
optional = options.together(
    click.option("--augment", is_flag=True, help="Augment the tasks first. The next four options imply it."), choices
)


def take(given: dict[str, Any]) -> Augmentation | None:
    """Remove these options from a command's keyword arguments. None, if it has `optional` and none was typed."""
    chosen = {name: given.pop(name) for name in options.names(choices) if name in given}
    typed = chosen.keys() & options.typed()
    if "color_seed" in typed and not chosen["recolorings"]:
        raise InputError("--color-seed goes with --recolorings")
    return Augmentation(**chosen) if given.pop("augment", bool(chosen)) or typed else None


def note(text: str) -> None:
    notice(f"Note: {text}")


@click.command("augment")
@options.source
@choices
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
    augmentation, tasks = take(given), islice(Source(source), limit)
    assert augmentation is not None
    if out is None:
        counts = augmentation.over(tasks, lambda task: [augmentation.count(task)], str(source), note)
        click.echo(f"{Decimal(sum(counts)):f}")  # str() refuses an integer of many digits
        return
    options.refuse_same(out, source)
    written = 0
    with atomic_write(out, overwrite) as file, progress("Augmenting") as advance:
        for record in augmentation.over(tasks, augmentation.records, str(source), note):
            file.write(json_line(record))
            written += 1
            advance()
    notice(f"Wrote {written} tasks to {out}")
