from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource
from rich.console import Group
from rich.text import Text

from causalarc.commands import model_options, options
from causalarc.commands.model_options import ModelOptions, parse_prices
from causalarc.commands.output import notice, print_json, print_rich, progress_bar
from causalarc.errors import InputError
from causalarc.evaluators.runs import Run
from causalarc.files import atomic_write, refuse_existing
from causalarc.methods.attribution.importing import import_labels, sample_rows
from causalarc.methods.attribution.judging import Judging
from causalarc.methods.attribution.overview import overview, refuse_other_items
from causalarc.methods.attribution.report import flow_figure, section_of
from causalarc.methods.attribution.spreadsheets import csv_bytes
from causalarc.methods.attribution.steps import METHODS
from causalarc.methods.attribution.traces import sample, settled_label
from causalarc.reports import captions
from causalarc.reports.scores_terminal import Fitted

_SAMPLE = 50  # as in the paper
_PICTURES = (".svg", ".png", ".pdf")
_TYPED = ParameterSource.COMMANDLINE


@click.command("attribute")
@click.argument("folders", metavar="RUN...", type=options.PATH, nargs=-1, required=True)
@click.option("--judge", metavar="MODEL", help="Have this model label the wrong answers that it has not labelled yet.")
@click.option("--export", type=options.PATH, metavar="FILE.csv", help="Write a sample to label, and a page beside it.")
@click.option("--import", "sheet", type=options.PATH, metavar="FILE.csv", help="Read back a labelled sample.")
@click.option(
    "--sample", "size", type=options.POSITIVE, metavar="N",
    help=f"Take N of the problems. [default: {_SAMPLE} to export, all to judge]",
)  # fmt: skip
@click.option("--sample-seed", type=int, metavar="K", default=0, help="Which sample. [default: 0]")
@click.option("--method", type=click.Choice(METHODS, case_sensitive=False), help="Show only the labels made this way.")
@click.option("--flow", type=options.PATH, metavar="FILE.svg", help="Draw the transitions: .svg, .png or .pdf.")
@model_options.connection
@model_options.request
@model_options.price
@click.option("--budget", type=float, metavar="AMOUNT", help="Send no more once judging a run has cost this.")
@click.option("--dry-run", is_flag=True, help="Count the judge's requests and their tokens; send and write nothing.")
@click.option("--workers", type=click.IntRange(1, 1024), metavar="N", default=1, help="Requests at a time.")
@options.world_file
@options.overwrite
@options.as_json
def command(folders: tuple[Path, ...], flow: Path | None, overwrite: bool, as_json: bool, **given: Any) -> int:
    """Give each wrong answer the earliest step that went wrong, and show how labels change from each run to the next.

    Labels come from `evaluate --checked`, from a --judge, or from you: --export a sample, fill it in, and --import it.
    """
    runs, chosen = [Run(folder) for folder in folders], ModelOptions.take(given)
    _refuse_misuse(runs, chosen, flow, overwrite, given)
    if given["export"]:
        _export(runs[0], given["export"], given["size"] or _SAMPLE, given["sample_seed"], overwrite, as_json)
        return 0
    if given["sheet"]:
        notice(f"Read {import_labels(runs[0], given['sheet'], overwrite)} labels from {given['sheet']}")
    left = 0
    if given["judge"] is not None:
        refuse_other_items(runs)
        model = chosen.open(given["judge"], needs_key=not given["dry_run"])
        rest = (
            given["size"],
            given["sample_seed"],
            parse_prices(given["prices"], model.name),
            given["budget"],
            overwrite,
        )
        judgings = [Judging(run, model, *rest) for run in runs]
        plans = [{"path": str(judging.run.path), **judging.dry_run_of()} for judging in judgings if given["dry_run"]]
        if plans:
            print_json({"runs": plans}) if as_json else click.echo("\n".join(map(_in_words, plans)))
            return 0
        left = sum(_judge(judging, given["workers"]) for judging in judgings)
    if left:
        notice(f"{left} wrong answers are not judged yet. The same command judges only those.")
    # A judge that failed may have left a run with no labels, which is no fault of usage.
    found, names = overview(runs, given["method"], strict=not left), captions.labels(runs)
    if flow and found["transitions"]:
        with atomic_write(flow, overwrite) as file:
            file.write(flow_figure(found["transitions"], names, flow.suffix.lower()))
        notice(f"Wrote {flow}")
    section = section_of(found, names)
    notes = (Text(note, "dim") for note in section.notes)
    print_json(found) if as_json else print_rich(Group(*map(Fitted, section.tables), *notes))
    return 1 if left else 0


def _refuse_misuse(
    runs: Sequence[Run], chosen: ModelOptions, flow: Path | None, overwrite: bool, given: dict[str, Any]
) -> None:
    context = click.get_current_context()
    typed = {p.opts[0] for p in context.command.params if context.get_parameter_source(p.name or "") is _TYPED}
    doing = sorted(typed & {"--judge", "--export", "--import"})
    if len(doing) > 1:
        raise InputError(f"{' and '.join(doing)} do not go together")
    if len(runs) > 1 and doing not in ([], ["--judge"]):
        raise InputError(f"{doing[0]} takes one run")
    if doing != ["--judge"]:
        chosen.refuse("--judge")
        for flag in sorted(typed & {"--price", "--budget", "--dry-run", "--workers"}):
            raise InputError(f"{flag} goes with --judge")
    for flag in sorted(typed & {"--sample", "--sample-seed"}) if doing in ([], ["--import"]) else ():
        raise InputError(f"{flag} goes with --judge or --export")
    if doing == ["--judge"] and "--sample-seed" in typed and given["size"] is None:
        raise InputError("--sample-seed goes with --sample")
    if flow and (len(runs) < 2 or flow.suffix.lower() not in _PICTURES):
        raise InputError(f"{flow}: --flow needs two runs or more, and a name that ends in {', '.join(_PICTURES)}")
    if flow and not overwrite:
        refuse_existing(flow)


def _export(run: Run, sheet: Path, size: int, seed: int, overwrite: bool, as_json: bool) -> None:
    from causalarc.methods.attribution.labelling_page import labelling_page

    if sheet.suffix.lower() != ".csv":
        raise InputError(f"{sheet}: the name must end in .csv")
    page, records = sheet.with_suffix(".html"), list(sample(run, size, seed))
    with atomic_write(sheet, overwrite) as rows, atomic_write(page, overwrite) as shown:
        rows.write(csv_bytes(sample_rows(run, records)))
        shown.write(labelling_page(run, records, sheet.name))
    wrong = sum(not settled_label(run, *record) for record in records)
    notice(f"Wrote {len(records)} problems to {sheet}. {wrong} need a label; {page} shows those, and says how.")
    if as_json:
        print_json({"csv": str(sheet), "page": str(page), "n": len(records), "to_label": wrong})


def _judge(judging: Judging, workers: int) -> int:
    with progress_bar() as bar:
        job = bar.add_task("Judging", total=None)
        return judging.label(workers, lambda done, total: bar.update(job, completed=done, total=total))


def _in_words(plan: dict[str, Any]) -> str:
    cost = "" if plan["input_cost"] is None else f", which cost about {plan['input_cost']:,.2f} before the replies"
    return f"{plan['path']}: at most {plan['requests']:,} requests, about {plan['input_tokens']:,} input tokens{cost}."
