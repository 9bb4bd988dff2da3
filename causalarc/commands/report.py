from pathlib import Path

import click
from tabulate import tabulate

from causalarc import api
from causalarc.commands import options
from causalarc.commands.output import notice, print_json, print_rich
from causalarc.files import refuse_existing
from causalarc.methods.ensembles.overlaps import run_overlaps
from causalarc.reports.report import ALL
from causalarc.reports.sections.scores import run_differences


@click.command("report")
@click.argument("folders", metavar="RUN...", type=options.PATH, nargs=-1, required=True)
@click.option(
    "-o", "--out", "files", type=options.PATH, metavar="FILE.html", multiple=True,
    help="A page (.html), tables (.csv, .md, .tex) or a figure (.svg, .pdf, .png). Repeatable.",
)  # fmt: skip
@click.option("--only", metavar="NAME", multiple=True, help="Only this table, figure or section. Repeatable.")
@click.option("--all", "everything", is_flag=True, help="Show every section, also those that say little.")
@click.option("--list", "listing", is_flag=True, help="List the names that --only takes for these runs.")
@options.overwrite
@options.as_json
def command(
    folders: tuple[Path, ...],
    files: tuple[Path, ...],
    only: tuple[str, ...],
    everything: bool,
    listing: bool,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Show the scores of one run, or compare several."""
    if only and everything:
        raise click.UsageError("give --only or --all, not both")
    report = api.report(folders, only=ALL if everything else only)
    for file in files:
        report.writer_for(file)
        if not overwrite:
            refuse_existing(file)
    for file in dict.fromkeys(files):
        report.save(file, overwrite=overwrite)
        notice(f"Wrote {file}")
    if listing:
        contents = report.contents()
        print_json({"contents": contents}) if as_json else click.echo(tabulate(contents, "keys", disable_numparse=True))
    elif as_json:
        runs = report.runs
        summaries = [{"path": str(run.path), **run.summary} for run in runs]
        print_json({"runs": summaries, "differences": run_differences(runs), "overlaps": run_overlaps(runs)})
    else:
        print_rich(report)
