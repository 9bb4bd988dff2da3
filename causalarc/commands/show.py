from pathlib import Path

import click

from causalarc import api
from causalarc.commands import options
from causalarc.commands.output import notice
from causalarc.datasets.sources import Source
from causalarc.errors import InputError, unknown
from causalarc.tasks.labelled import AnyTask

_IDS_TO_SUGGEST_FROM = 2000


@click.command("show")
@options.source
@click.option("--id", "wanted", metavar="ID", help="A task's id, or its position from 0. [default: the first]")
@click.option("-o", "--out", type=options.PATH, metavar="FILE", help="A .png, .svg or .html file.")
@options.overwrite
def command(source: Path, wanted: str | None, out: Path | None, overwrite: bool) -> None:
    """Draw a task, with factual and counterfactual pairs side by side, and its causal graph."""
    task = _find(Source(source), wanted)
    api.show(task, out, overwrite=overwrite)
    if out:
        notice(f"Drew {task.id} to {out}")


def _find(source: Source, wanted: str | None) -> AnyTask:
    ids: list[str] = []
    by_position = None
    for position, task in enumerate(source):
        if wanted in (None, task.id):
            return task
        if wanted == str(position):
            by_position = task  # an id that looks like a number still comes first
        if position < _IDS_TO_SUGGEST_FROM:
            ids.append(task.id)
    if by_position is None:
        raise InputError(f"{source.path}: {unknown('task', str(wanted), ids)}")
    return by_position
