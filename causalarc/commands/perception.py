from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import click
from rich.console import Group
from rich.text import Text

from causalarc import api
from causalarc.commands import model_options, options, program_options
from causalarc.commands.model_options import ModelOptions, SecondModel, parse_prices
from causalarc.commands.output import notice, plan_in_words, print_json, print_rich, unfinished
from causalarc.datasets.sources import Source
from causalarc.errors import InputError
from causalarc.evaluators.runs import Run
from causalarc.methods.perception.exact import NO_PROGRAM
from causalarc.methods.perception.report import MEANINGS, Study, differences, section_of, title
from causalarc.methods.perception.two_stage import configurations
from causalarc.models.chat import Sampling
from causalarc.problems.solving import Solver
from causalarc.problems.subjects import Drawing
from causalarc.prompts.cases import Case
from causalarc.reports import captions
from causalarc.reports.scores_terminal import Fitted
from causalarc.reports.sections.scores import overview
from causalarc.reports.tables import Table
from causalarc.tasks.record import Task


@click.command("perception")
@options.source
@options.prompts
@click.option("--weak", "--model", "model", metavar="MODEL", required=True, help="W, the model that reasons.")
@model_options.connection
@model_options.request
@click.option("--strong", metavar="MODEL", help="G, for (c) and (d). It has W's options, except where these say.")
@model_options.second_model("strong")
@click.option("--exact", is_flag=True, help="Add a run in which code describes the pictures for W.")
@model_options.descriptions_only
@model_options.attempts
@program_options.limits
@model_options.price
@click.option("--budget", type=float, metavar="AMOUNT", help="The most that each run may cost. Needs --price.")
@options.dry_run
@options.workers
@click.option("-o", "--out", type=options.PATH, metavar="DIR", help="The folder for the runs: a, b, c, d and exact.")
@options.overwrite
@options.as_json
def command(
    source: Path, out: Path | None, workers: int, dry_run: bool, overwrite: bool, as_json: bool, **given: Any
) -> int:
    """Tell a model's faults of perception from its faults of reasoning, on the tasks in SOURCE.

    \b
    (a) W sees the pictures.             (c) G describes them, and W reasons.
    (b) W describes them, and W reasons. (d) G sees the pictures.

    The same command resumes, and redoes only what is missing or failed.
    """
    if out is None and not dry_run:
        raise InputError("name a folder for the runs with -o")
    solvers = _solvers(given, needs_key=not dry_run)
    given |= {"images": True, "workers": workers, "overwrite": overwrite}
    _check(options.take_composer(dict(given)).cases(Source(source), str(source)), source, "exact" in solvers)
    given |= program_options.take_limits(given, program_options.asks_for_programs(given))
    if dry_run or out is None:
        plans = {
            name: api.evaluate(source, solver, out and out / name, dry_run=True, **given)
            for name, solver in solvers.items()
        }
        worded = (f"{_heading(name)}\n{plan_in_words(plan)}" for name, plan in plans.items())
        print_json(plans) if as_json else click.echo("\n\n".join(worded))
        return 0
    study = {}
    for name, solver in solvers.items():
        notice(_heading(name))
        study[name] = api.evaluate(source, solver, out / name, **given)
    return _conclude(study, as_json)


def _heading(name: str) -> str:
    return f"{title(name)} {MEANINGS[name]}"


def _solvers(given: dict[str, Any], needs_key: bool) -> dict[str, Solver]:
    """Takes the options that it uses out of `given`."""
    second = SecondModel.take(given, "strong")
    weak = ModelOptions.take(given).open(given.pop("model"), needs_key)
    strong = second.open(weak, needs_key, *(field.name for field in fields(Sampling))) if second.name else None
    given["prices"] = parse_prices(given["prices"], weak.name)
    return configurations(weak, strong, exact=given.pop("exact"), descriptions_only=given.pop("descriptions_only"))


def _check(cases: Iterable[Case], source: Path, exact: bool) -> None:
    """Find what would leave no table, before any run is paid for."""
    for case in cases:
        if isinstance(case.task, Task) and not case.task.answered:
            raise InputError(f"{source}: its tasks have no answers, so there would be no scores to compare")
        if exact and any(picture.content == Drawing(None) for picture in case.problem.pictures):
            raise InputError(f"{source}: task {case.task.id}: {NO_PROGRAM}")
        if not (exact and isinstance(case.problem.subject, Drawing)):
            return


def _references(runs: Sequence[Run]) -> Table:
    """The ceiling and the best shortcut, which all the runs share."""
    table = overview(runs[:1])
    return replace(table, corner="", rows=[row for row in table.rows if row.reference])


def _conclude(study: Study, as_json: bool) -> int:
    runs = list(study.values())
    if as_json:
        summaries = {name: {"path": str(run.path), **run.summary} for name, run in study.items()}
        print_json({"configurations": summaries, "differences": differences(study)})
    elif any(run.summary["errors"] < run.summary["n"] for run in runs):  # a table of zeros would pass for a result
        section = section_of([study])
        print_rich(
            Group(
                *map(Text, [*captions.sources(runs), ""]),
                *(Fitted(table) for table in (*section.tables, _references(runs)) if table.rows),
                *(Text(line, "yellow") for line in captions.warnings(runs)),
                *(
                    Text(line, "dim")
                    for line in (*section.notes, *captions.notes(runs), *captions.marks(runs).values())
                ),
            )
        )
    faults = [f"{title(name)} {unfinished(run)}." for name, run in study.items() if run.summary["unfinished"]]
    for fault in faults:
        notice(f"{fault} The same command redoes only those.")
    return 1 if faults else 0
