from pathlib import Path

import click

from causalarc import api
from causalarc.commands import options
from causalarc.commands.output import notice, progress
from causalarc.files import atomic_write, refuse_existing
from causalarc.reports.gallery import gallery_files
from causalarc.scms.registry import all_worlds, find_worlds

_TASKS = 24  # enough to meet every kind of intervention


@click.command("gallery")
@click.option("--world", "names", metavar="NAME", multiple=True, help="A name or a .py file. [default: every world]")
@click.option("-o", "--out", type=options.PATH, metavar="DIR", required=True, help="The folder to write.")
@options.overwrite
def command(names: tuple[str, ...], out: Path, overwrite: bool) -> None:
    """Write a Markdown page with each world's picture, rule, graph and interventions."""
    worlds = [world for name in names or all_worlds() for world in find_worlds(name)]
    if not overwrite and not (out.is_dir() and not any(out.iterdir())):
        refuse_existing(out)
    with progress("Drawing", len(worlds) + 1) as advance:
        for name, content in gallery_files([api.generate(worlds=world, n=_TASKS) for world in worlds]):
            with atomic_write(out / name, overwrite) as file:
                file.write(content)
            advance()
    notice(f"Wrote {out / 'README.md'}")
