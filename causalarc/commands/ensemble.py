from pathlib import Path
from typing import Any

import click

from causalarc.commands import model_options, options, program_options
from causalarc.commands.model_options import ModelOptions, parse_prices
from causalarc.commands.output import conclude, print_plan
from causalarc.errors import InputError, brief
from causalarc.evaluators.rescoring import limits_of
from causalarc.methods.ensembles.combining import combine, open_runs
from causalarc.models.chat import Model


def _parse_weights(_context: click.Context, _option: click.Parameter, text: str | None) -> list[float]:
    try:
        return [] if text is None else [float(number) for number in text.split(",")]
    except ValueError:
        raise InputError(f"--weights {brief(text)}: write a number for each run, such as 2,1,1") from None


@click.command("ensemble")
@click.argument("folders", metavar="RUN...", type=options.PATH, nargs=-1, required=True)
@click.option("--vote", is_flag=True, help="Rank the answers by their votes. Ties go to the run that is named first.")
@click.option("--reflector", metavar="MODEL", help="Let this model choose among the answers. hf:NAME is local weights.")
@click.option("--weights", metavar="W,W...", callback=_parse_weights, help="One for each run. [default: all 1]")
@click.option("--evidence", is_flag=True, help="Use what a solver says for an answer, and try programs on the demos.")
@click.option(
    "--attempts", type=click.IntRange(1, 10_000), metavar="K",
    help="A problem is right if any attempt is. [default: the fewest that any run has]",
)  # fmt: skip
@click.option("--order-seed", type=int, metavar="K", default=0, help="Sets the order of the reflector's candidates.")
@click.option("--name", metavar="NAME", help="What reports call the ensemble.")
@model_options.connection
@model_options.request
@program_options.limits
@model_options.price
@model_options.budget
@options.dry_run
@options.workers
@click.option("-o", "--out", type=options.PATH, metavar="RUN", help="The folder for the ensemble's run.")
@options.overwrite
@options.as_json
def command(folders: tuple[Path, ...], out: Path | None, dry_run: bool, as_json: bool, **given: Any) -> int:
    """Combine finished runs on the same problems, by a vote or a reflector. Their solvers are not asked again.

    Save a submission as a run with `score -o`. The same command resumes, and redoes only what failed.
    """
    runs, reflector = open_runs(folders), _reflector(given, dry_run)
    given |= program_options.take_limits(given, runs[0].manifest.sandbox is not None, limits_of(runs[0]))
    given["prices"] = parse_prices(given["prices"], reflector.name if reflector else "")
    if dry_run:
        print_plan(combine(runs, out, dry_run=True, reflector=reflector, **given), as_json)
        return 0
    return conclude(combine(runs, out, reflector=reflector, **given), as_json)


def _reflector(given: dict[str, Any], dry_run: bool) -> Model | None:
    """Takes the options that it uses out of `given`."""
    vote, name, chosen = given.pop("vote"), given.pop("reflector"), ModelOptions.take(given)
    if vote == (name is not None):
        raise InputError("give either --vote or a --reflector")
    if vote:
        chosen.refuse("--reflector")
        options.refuse_typed("--reflector", "order_seed", "prices", "budget")
        return None
    if not name.strip():
        raise InputError("--reflector needs the name of a model")
    return chosen.open(name, needs_key=not dry_run)
