from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from causalarc.commands import model_options, options, program_options
from causalarc.commands.model_options import ModelOptions, parse_prices
from causalarc.commands.output import conclude, print_plan
from causalarc.errors import InputError, brief
from causalarc.evaluators.dry_run import dry_run_of
from causalarc.evaluators.rescoring import limits_of
from causalarc.methods.ensembles.combining import combination_of, open_runs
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
@click.option("--budget", type=float, metavar="AMOUNT", help="Send no more once the run has cost this. Needs --price.")
@click.option("--dry-run", is_flag=True, help="Count the requests and estimate the tokens; send and write nothing.")
@click.option("--workers", type=click.IntRange(1, 1024), metavar="N", default=1, help="Problems at a time.")
@click.option("-o", "--out", type=options.PATH, metavar="RUN", help="The folder for the ensemble's run.")
@options.overwrite
@options.as_json
def command(
    folders: tuple[Path, ...], out: Path | None, dry_run: bool, overwrite: bool, as_json: bool, **given: Any
) -> int:
    """Combine finished runs on the same problems, by a vote or a reflector. Their solvers are not asked again.

    Save a submission as a run with `score -o`. The same command resumes, and redoes only what failed.
    """
    if out is None and not dry_run:
        raise InputError("name a folder for the run with -o")
    runs, reflector = open_runs(folders), _reflector(given, dry_run)
    runner = program_options.take_runner(given, runs[0].manifest.sandbox is not None, limits_of(runs[0]))
    prices = parse_prices(given["prices"], reflector.name if reflector else "")
    choices = {name: given[name] for name in ("weights", "evidence", "attempts", "order_seed", "name", "budget")}
    combination = combination_of(runs, out, reflector=reflector, prices=prices, runner=runner, **choices)
    if dry_run or out is None:
        print_plan(dry_run_of(combination, None if overwrite else out), as_json)
        return 0
    return conclude(combination.run(out, given["workers"], overwrite), as_json)


def _reflector(given: dict[str, Any], dry_run: bool) -> Model | None:
    chosen, context = ModelOptions.take(given), click.get_current_context()
    if given["vote"] == (given["reflector"] is not None):
        raise InputError("give either --vote or a --reflector")
    if not given["vote"]:
        if not given["reflector"].strip():
            raise InputError("--reflector needs the name of a model")
        return chosen.open(given["reflector"], needs_key=not dry_run)
    chosen.refuse("--reflector")
    for name, flag in {"order_seed": "--order-seed", "prices": "--price", "budget": "--budget"}.items():
        if context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            raise InputError(f"{flag} goes with --reflector")
    return None
