from pathlib import Path
from typing import Any

import click
from rich.console import Group
from rich.text import Text

from causalarc.commands import model_options, options
from causalarc.commands.model_options import ModelOptions, parse_prices
from causalarc.commands.output import print_json, print_rich
from causalarc.evaluators.runs import Run
from causalarc.methods.attribution.attribute import SAMPLE, attribute
from causalarc.methods.attribution.report import section_of
from causalarc.methods.attribution.steps import METHODS
from causalarc.reports import captions
from causalarc.reports.scores_terminal import Fitted


@click.command("attribute")
@click.argument("folders", metavar="RUN...", type=options.PATH, nargs=-1, required=True)
@click.option("--judge", metavar="MODEL", help="Have this model label the wrong answers that it has not labelled yet.")
@click.option("--export", type=options.PATH, metavar="FILE.csv", help="Write a sample to label, and a page beside it.")
@click.option("--import", "labels", type=options.PATH, metavar="FILE.csv", help="Read back a labelled sample.")
@click.option(
    "--sample", type=options.POSITIVE, metavar="N",
    help=f"Take N of the problems. [default: {SAMPLE} to export, all to judge]",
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
def command(folders: tuple[Path, ...], judge: str | None, sample_seed: int, as_json: bool, **given: Any) -> int:
    """Give each wrong answer the earliest step that went wrong, and show how labels change from each run to the next.

    Labels come from `evaluate --checked`, from a --judge, or from you: --export a sample, fill it in, and --import it.
    """
    runs, chosen = [Run(folder) for folder in folders], ModelOptions.take(given)
    if judge is None:
        chosen.refuse("--judge")
        options.refuse_typed("--judge", "prices", "workers")
    if given["export"] is None and given["sample"] is None:
        options.refuse_typed("--judge or --export" if judge is None else "--sample", "sample_seed")
    model = None if judge is None else chosen.open(judge, needs_key=not given["dry_run"])
    given["prices"] = parse_prices(given["prices"], model.name if model else "")
    found = attribute(runs, judge=model, seed=sample_seed, **given)
    if as_json:
        print_json(found)
    elif given["dry_run"]:
        click.echo("\n".join(map(_in_words, found["runs"])))
    elif given["export"] is None:
        section = section_of(found, captions.labels(runs))
        print_rich(Group(*map(Fitted, section.tables), *(Text(note, "dim") for note in section.notes)))
    return int("unjudged" in found)


def _in_words(plan: dict[str, Any]) -> str:
    cost = "" if plan["input_cost"] is None else f", which cost about {plan['input_cost']:,.2f} before the replies"
    return f"{plan['path']}: at most {plan['requests']:,} requests, about {plan['input_tokens']:,} input tokens{cost}."
