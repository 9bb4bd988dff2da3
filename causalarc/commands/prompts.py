from pathlib import Path
from typing import Any

import click

from causalarc.commands import options
from causalarc.commands.output import notice, progress
from causalarc.datasets.sources import Source
from causalarc.files import atomic_write, json_line
from causalarc.prompts.cases import Composer


@click.command("prompts")
@options.source
@options.prompts
@click.option("-o", "--out", type=options.PATH, metavar="FILE.jsonl", required=True)
@options.overwrite
def command(source: Path, out: Path, overwrite: bool, **prompts: Any) -> None:
    """Write each problem's messages and answer. Send a model the messages, and give its replies to `score`."""
    cases = Composer(**prompts).cases(Source(source), str(source))
    options.refuse_same(out, source)
    count = 0
    with atomic_write(out, overwrite) as file, progress("Writing") as advance:
        for case in cases:
            file.write(json_line(case.row()))
            count += 1
            advance()
    notice(f"Wrote {count} prompts to {out}")
