from pathlib import Path

import click

from causalarc import api
from causalarc.commands import options
from causalarc.commands.output import notice, print_json, print_rich
from causalarc.errors import InputError
from causalarc.evaluators.runs import Run
from causalarc.reports.scores_terminal import terminal_scores


@click.command("report")
@click.argument("folders", metavar="RUN...", type=options.PATH, nargs=-1, required=True)
@click.option("-o", "--out", type=options.PATH, metavar="FILE.html", help="Write one self-contained page.")
@options.overwrite
@options.as_json
def command(folders: tuple[Path, ...], out: Path | None, overwrite: bool, as_json: bool) -> None:
    """Show the scores of one run, or compare several."""
    runs = [Run(folder) for folder in folders]
    if out:
        if out.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"{out}: the name must end in .html")
        api.report(runs, out, overwrite=overwrite)
        notice(f"Wrote {out}")
    if as_json:
        print_json({"runs": [{"path": str(run.path), **run.summary} for run in runs]})
    else:
        print_rich(terminal_scores(runs))
