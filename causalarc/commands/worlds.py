from inspect import cleandoc

import click
from rich.box import SIMPLE_HEAD
from rich.table import Table
from rich.text import Text

from causalarc.commands import options
from causalarc.commands.output import print_json, print_rich
from causalarc.scms.model import structure_of
from causalarc.scms.registry import all_worlds


@click.command("worlds")
@options.world_file
@options.as_json
def command(as_json: bool) -> None:
    """List the worlds."""
    rows = [
        {
            "name": world.name,
            "theme": world.theme,
            "paper_id": world.paper_id,
            "separating": world.separating,
            "version": world.version,
            "summary": cleandoc(world.__doc__ or "").partition("\n")[0],
            "options": world.Options.model_json_schema()["properties"],
            "rule": structure_of(world).named("rule"),
            "interventions": list(structure_of(world).offers),
        }
        for world in all_worlds().values()
    ]
    if as_json:
        print_json(rows)
        return
    table = Table("name", "theme", "paper id", "size", "rule", box=SIMPLE_HEAD, pad_edge=False)
    table.columns[0].no_wrap = True
    for row, world in zip(rows, all_worlds().values(), strict=True):
        cells = (
            world.name,
            world.theme,
            world.paper_id or "",
            f"{world.sizes()[0]}-{world.sizes()[-1]}" if world.sizes() else "",
            row["summary"],
        )
        table.add_row(*(Text(str(cell)) for cell in cells))
    print_rich(table)
