from pathlib import Path
from typing import Any

import click

from causalarc import api
from causalarc.commands import model_options, options, program_options
from causalarc.commands.model_options import ModelOptions, SecondModel, parse_prices
from causalarc.commands.output import conclude, notice, print_json, print_plan
from causalarc.errors import InputError
from causalarc.evaluators.records import NOT_RUN
from causalarc.evaluators.runs import Run
from causalarc.evaluators.shards import JobShard
from causalarc.lab.environment import MOST_EXPERIMENTS
from causalarc.lab.protocol import CHANNELS
from causalarc.methods.perception.perceivers import ExactPerceiver, PerceiverSpec
from causalarc.models.local import LocalModel
from causalarc.problems.problem import RUNGS
from causalarc.solvers.registry import MOST_REPAIRS, SolverSpec, solver_names
from causalarc.solvers.search import is_search

_lab = options.together(
    click.option(
        "--experiments", type=click.IntRange(0, MOST_EXPERIMENTS), metavar="N",
        help="How many a solver may make. [default: what the ideal experimenter needs at the task's level]",
    ),
    click.option(
        "--up-to", type=click.Choice(RUNGS, case_sensitive=False), metavar="L1|L2|L3",
        help="Allow only watching (L1), also intervening (L2), or also replaying a case (L3). [default: L3]",
    ),
    click.option(
        "--actions", type=click.Choice(CHANNELS), help="How a model acts. [default: tools, where the server has them]"
    ),
)  # fmt: skip
GROUPS = {
    "Main options": ("model", "base_url", "solver", "out", "workers", "dry_run"),
    "Which problems to ask": (*options.names(options.prompts), "attempts"),
    "With --setting lab": options.names(_lab),
    "The model's request": options.names(model_options.request),
    "The connection, and costs": (*options.names(model_options.connection), "prices", "budget"),
    "Programs and the search": ("repair", *options.names(program_options.limits)),
    "Methods from the papers": ("augarc", "ttt", "ttt_set", *options.names(model_options.perceiver)),
    "Several machines": options.names(options.spread),
    "Other options": (),
}


@click.command("evaluate", cls=options.GroupedCommand, groups=GROUPS)
@options.source
@options.prompts
@_lab
@click.option("--solver", metavar="NAME", help=f"One of {', '.join(solver_names())}; or an ensemble's FILE.toml.")
@click.option("--model", metavar="NAME", help="A model at an OpenAI-compatible endpoint, or hf:NAME for local weights.")
@model_options.connection
@model_options.request
@model_options.perceiver
@click.option(
    "--attempts", type=click.IntRange(1, 10_000), metavar="K", help="A problem is right if any attempt is. [default: 1]"
)
@click.option(
    "--augarc", is_flag=True, help="Three attempts: as given, and turned by 90 and 270 degrees, each turned back."
)
@click.option(
    "--repair", type=click.IntRange(0, MOST_REPAIRS), metavar="N", default=0,
    help="Show the model the demos that its program fails, and let it try again, up to N times.",
)  # fmt: skip
@click.option("--ttt", is_flag=True, help="Train a fresh adapter on each task's demos, and vote over views.")
@click.option(
    "--ttt-set", metavar="KEY=VALUE", multiple=True, callback=options.parse_settings,
    help="An option of --ttt, which it implies: examples, views, learning_rate, and others. Repeatable.",
)  # fmt: skip
@program_options.limits
@model_options.price
@model_options.budget
@options.dry_run
@options.workers
@options.spread
@click.option("-o", "--out", type=options.PATH, metavar="RUN", help="The folder for the run's log.")
@options.overwrite
@options.as_json
def command(source: Path, out: Path | None, dry_run: bool, as_json: bool, shard: str | None, **given: Any) -> int:
    """Score a model or a built-in solver on the tasks in SOURCE.

    The same command resumes a run that was stopped, and redoes only what is missing or failed.
    """
    if out is None and not dry_run:
        raise InputError("name a folder for the run with -o")
    solver = take_solver(given, dry_run)
    if dry_run:
        print_plan(api.evaluate(source, solver, out, dry_run=True, **given), as_json)
        return 0
    run = api.evaluate(source, solver, out, shard=shard, **given)
    return conclude(run, as_json) if shard is None else _conclude_shard(run, shard, as_json)


def take_solver(given: dict[str, Any], dry_run: bool) -> SolverSpec:
    """What is left in `given` are the arguments of `api.evaluate`."""
    second = SecondModel.take(given, "perceiver")
    solver = _solver(given, needs_key=not dry_run)
    given["perceiver"] = _perceiver(second, solver, needs_key=not dry_run)
    given["prices"] = parse_prices(given["prices"], getattr(solver, "name", str(solver)))
    if is_search(solver):
        given["time_limit"] = given.pop("cpu_seconds")
    given |= program_options.take_limits(given, program_options.asks_for_programs(given))
    wanted, ttt_options = given.pop("ttt"), given.pop("ttt_set")
    if wanted or ttt_options:
        solver = _with_ttt(solver, ttt_options, given["settings"])
    return solver


def _solver(given: dict[str, Any], needs_key: bool) -> SolverSpec:
    """Takes the options that it uses out of `given`."""
    solver, model, chosen = given.pop("solver"), given.pop("model"), ModelOptions.take(given)
    if (solver is None) == (model is None):
        raise InputError("name either a --solver or a --model")
    if model is not None:
        return chosen.open(model, needs_key)
    chosen.refuse("--model")
    return str(solver)


def _perceiver(second: SecondModel, solver: SolverSpec, needs_key: bool) -> PerceiverSpec | None:
    """It takes none of the solver's sampling options, so any reasoner can reuse its descriptions."""
    if second.name is None or (isinstance(solver, str) and solver.lower() in solver_names()):
        return second.name  # which `evaluate` refuses beside a built-in solver
    if second.name.lower() == ExactPerceiver.name:
        second.refuse("a model as the perceiver")
        return ExactPerceiver()
    return second.open(solver, needs_key)


def _with_ttt(model: SolverSpec, chosen: dict[str, Any], settings: tuple[str, ...]) -> SolverSpec:
    from causalarc.training.recipes import TTTRecipe, checked
    from causalarc.training.ttt import TTTSolver

    checked(TTTRecipe, chosen)
    if not isinstance(model, LocalModel):
        raise InputError("--ttt goes with --model hf:NAME")
    if not set(map(str.lower, settings)) <= {"ar", "ir", "cr"}:
        raise InputError("--ttt predicts grids, so it goes with the settings ar, ir and cr")
    return TTTSolver(model, **chosen)


def _conclude_shard(run: Run, text: str, as_json: bool) -> int:
    """Scores are printed only by a job that finds the run whole."""
    if not (left := len(run.metrics.where(lambda row: row.error == NOT_RUN))):
        return conclude(run, as_json)
    shard = JobShard.parse(text)
    failed = run.metrics.each(lambda row: row.error is not None, bool)[shard.index :: shard.jobs]
    if as_json:
        print_json({"shard": text, "n": len(failed), "unfinished": int(failed.sum()), "not_run": left})
    notice(f"Finished {(~failed).sum()} of this shard's {len(failed)} problems; the run has {left} still to do.")
    return int(failed.any())
