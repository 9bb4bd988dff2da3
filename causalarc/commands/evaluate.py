from pathlib import Path
from typing import Any

import click

from causalarc.cluster.connection import on_cluster
from causalarc.commands import augarc_options, model_options, options, program_options, ttt_options
from causalarc.commands.job_array import do_share
from causalarc.commands.model_options import ModelOptions, parse_prices
from causalarc.commands.output import conclude, notice, print_plan
from causalarc.commands.perceiver_options import FirstStage, perceiver
from causalarc.commands.watching import LiveWatcher
from causalarc.datasets.sources import Source
from causalarc.errors import InputError
from causalarc.evaluators.evaluator import Evaluation
from causalarc.evaluators.rehearsal import rehearse
from causalarc.evaluators.respondents import respondent_of
from causalarc.solvers.building import build_solver
from causalarc.solvers.registry import MOST_REPAIRS, NAMES, SolverSpec, is_search


@click.command("evaluate")
@options.source
@options.prompts
@click.option("--solver", metavar="NAME", help=f"One of {', '.join(NAMES)}; or an ensemble's FILE.toml.")
@click.option("--model", metavar="NAME", help="A model at an OpenAI-compatible endpoint, or hf:NAME for local weights.")
@model_options.connection
@model_options.request
@perceiver
@model_options.attempts
@augarc_options.flag
@click.option(
    "--repair", type=click.IntRange(0, MOST_REPAIRS), metavar="N", default=0,
    help="Show the model the demos that its program fails, and let it try again, up to N times.",
)  # fmt: skip
@ttt_options.choices
@program_options.limits
@model_options.price
@click.option("--budget", type=float, metavar="AMOUNT", help="Send no more once the run has cost this. Needs --price.")
@click.option("--dry-run", is_flag=True, help="Count the requests and estimate the tokens; send and write nothing.")
@click.option("--workers", type=click.IntRange(1, 1024), metavar="N", default=1, help="Problems at a time.")
@options.spread
@click.option("-o", "--out", type=options.PATH, metavar="RUN", help="The folder for the run's log.")
@options.overwrite
@options.as_json
def command(
    source: Path, out: Path | None, workers: int, dry_run: bool, overwrite: bool, as_json: bool, **given: Any
) -> int:
    """Score a model or a built-in solver on the tasks in SOURCE.

    The same command resumes a run that was stopped, and redoes only what is missing or failed.
    """
    if out is None and not dry_run:
        raise InputError("name a folder for the run with -o")
    first_stage = FirstStage.take(given)
    tasks, spec, composer = Source(source), _solver(given, dry_run), options.take_composer(given)
    spec = ttt_options.take(spec, given, tasks, composer)
    seconds = given.pop("cpu_seconds") if is_search(spec) else None
    runner = program_options.take_runner(given, "ps" in composer.settings or composer.checked)
    solver = build_solver(
        spec, runner, composer.settings, repair=given["repair"], time_limit=seconds, workers=workers,
        needs_keys=not dry_run,
    )  # fmt: skip
    solver = first_stage.before(solver, spec, needs_key=not dry_run)
    prices = parse_prices(given["prices"], solver.name)
    solver = augarc_options.take(solver, given, composer)
    if given["scheduler"] is not None:
        solver, workers = on_cluster(solver, given["scheduler"], workers, notice)
    respondent = respondent_of(solver)
    evaluation = Evaluation(
        tasks, str(source), composer, respondent, given["attempts"], prices, given["budget"], runner
    )
    if dry_run or out is None:
        print_plan(rehearse(evaluation, None if overwrite else out), as_json)
        return 0
    if given["share"] is not None:
        return do_share(evaluation, out, given["share"], workers, overwrite, as_json)
    with LiveWatcher() as watcher:
        run = evaluation.run(out, workers, overwrite, watcher)
    return conclude(run, as_json)


def _solver(given: dict[str, Any], dry_run: bool) -> SolverSpec:
    """Takes the options that it uses out of `given`."""
    solver, model, chosen = given.pop("solver"), given.pop("model"), ModelOptions.take(given)
    if (solver is None) == (model is None):
        raise InputError("name either a --solver or a --model")
    if model is not None:
        return chosen.open(model, needs_key=not dry_run)
    chosen.refuse("--model")
    return str(solver)
