from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import click
from rich.console import Group
from rich.text import Text

from causalarc.commands import model_options, options, perceiver_options, program_options
from causalarc.commands.model_options import ModelOptions, parse_prices
from causalarc.commands.output import notice, plan_in_words, print_json, print_rich, unfinished
from causalarc.commands.perceiver_options import SecondModel
from causalarc.commands.watching import LiveWatcher
from causalarc.datasets.sources import Source
from causalarc.errors import InputError
from causalarc.evaluators.evaluator import Evaluation
from causalarc.evaluators.rehearsal import rehearse
from causalarc.evaluators.respondents import respondent_of
from causalarc.evaluators.runs import Run
from causalarc.models.sampling import Sampling
from causalarc.problems.subjects import Drawing
from causalarc.prompts.cases import Case
from causalarc.reports import captions
from causalarc.reports.scores_terminal import Fitted
from causalarc.reports.sections.configurations import MEANINGS, Study, differences, section_of, title
from causalarc.reports.side_by_side import overview
from causalarc.reports.tables import Table
from causalarc.solvers.exact import NO_PROGRAM
from causalarc.solvers.two_stage import configurations
from causalarc.tasks.record import Task


@click.command("perception")
@options.source
@options.prompts
@click.option("--weak", "--model", "model", metavar="MODEL", required=True, help="W, the model that reasons.")
@model_options.connection
@model_options.request
@click.option("--strong", metavar="MODEL", help="G, for (c) and (d). It has W's options, except where these say.")
@perceiver_options.second_model("strong")
@click.option("--exact", is_flag=True, help="Add a run in which code describes the pictures for W.")
@perceiver_options.descriptions_only
@model_options.attempts
@program_options.limits
@model_options.price
@click.option("--budget", type=float, metavar="AMOUNT", help="The most that each run may cost. Needs --price.")
@click.option("--dry-run", is_flag=True, help="Count the requests and estimate the tokens; send and write nothing.")
@click.option("--workers", type=click.IntRange(1, 1024), metavar="N", default=1, help="Problems at a time.")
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
    evaluations = _evaluations(source, given, needs_key=not dry_run)
    if dry_run or out is None:
        plans = {
            name: rehearse(one, out / name if out and not overwrite else None) for name, one in evaluations.items()
        }
        worded = (f"{_heading(name)}\n{plan_in_words(plan)}" for name, plan in plans.items())
        print_json(plans) if as_json else click.echo("\n\n".join(worded))
        return 0
    study = {}
    for name, evaluation in evaluations.items():
        notice(_heading(name))
        with LiveWatcher() as watcher:
            study[name] = evaluation.run(out / name, workers, overwrite, watcher)
    return _conclude(study, as_json)


def _heading(name: str) -> str:
    return f"{title(name)} {MEANINGS[name]}"


def _evaluations(source: Path, given: dict[str, Any], needs_key: bool) -> dict[str, Evaluation]:
    second = SecondModel.take(given, "strong")
    weak = ModelOptions.take(given).open(given["model"], needs_key)
    strong = second.open(weak, needs_key, *(field.name for field in fields(Sampling))) if second.name else None
    tasks, composer = Source(source), options.take_composer(given | {"images": True})
    runner = program_options.take_runner(given, "ps" in composer.settings or composer.checked)
    _check(composer.cases(tasks, str(source)), source, given["exact"])
    asked = given["attempts"], parse_prices(given["prices"], weak.name), given["budget"], runner
    solvers = configurations(weak, strong, exact=given["exact"], descriptions_only=given["descriptions_only"])
    return {name: Evaluation(tasks, str(source), composer, respondent_of(one), *asked) for name, one in solvers.items()}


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
                *(Text(line, "dim") for line in (*section.notes, *captions.notes(runs))),
            )
        )
    faults = [f"{title(name)} {unfinished(run)}." for name, run in study.items() if run.summary["unfinished"]]
    for fault in faults:
        notice(f"{fault} The same command redoes only those.")
    return 1 if faults else 0
