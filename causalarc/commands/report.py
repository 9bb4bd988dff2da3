from pathlib import Path

import click

from causalarc import api
from causalarc.commands import options
from causalarc.commands.output import notice, print_json, print_rich
from causalarc.evaluators.runs import Run
from causalarc.files import refuse_existing
from causalarc.methods.ensembles.overlaps import run_overlaps
from causalarc.reports.exports import writer_for
from causalarc.reports.scores_terminal import terminal_scores
from causalarc.reports.side_by_side import run_differences


@click.command("report")
@click.argument("folders", metavar="RUN...", type=options.PATH, nargs=-1, required=True)
@click.option(
    "-o", "--out", "files", type=options.PATH, metavar="FILE.html", multiple=True,
    help="A page (.html), the tables (.csv, .md, .tex) or the chart (.svg, .pdf, .png). Repeatable.",
)  # fmt: skip
@options.overwrite
@options.as_json
def command(folders: tuple[Path, ...], files: tuple[Path, ...], overwrite: bool, as_json: bool) -> None:
    """Show the scores of one run, or compare several."""
    runs = [Run(folder).with_scores() for folder in folders]
    for file in files:
        writer_for(file)
        if not overwrite:
            refuse_existing(file)
    for file in dict.fromkeys(files):
        api.report(runs, file, overwrite=overwrite)
        notice(f"Wrote {file}")
    if as_json:
        summaries = [{"path": str(run.path), **run.summary} for run in runs]
        print_json({"runs": summaries, "differences": run_differences(runs), "overlaps": run_overlaps(runs)})
    else:
        print_rich(terminal_scores(runs))
