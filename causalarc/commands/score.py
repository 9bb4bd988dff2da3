from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from causalarc import api
from causalarc.commands import model_options, options, program_options
from causalarc.commands.output import conclude, notice
from causalarc.datasets.sources import Source
from causalarc.errors import InputError, brief, counted
from causalarc.evaluators.records import MANIFEST
from causalarc.evaluators.replies import Replies
from causalarc.evaluators.rescoring import limits_of, rescore
from causalarc.evaluators.runs import Run
from causalarc.evaluators.submissions.marking import score_submission
from causalarc.prompts.cases import Composer

_MOST_NAMED = 3


@click.command("score", context_settings={"allow_extra_args": True})
@options.source
@click.option(
    "--submission", "submissions", type=options.PATH, metavar="FILE...", multiple=True,
    help="Kaggle's JSON, or the CSV of 2020. Several files, a folder or a zip make one submission.",
)  # fmt: skip
@click.option(
    "--replies", type=options.PATH, metavar="FILE.jsonl", multiple=True,
    help="Rows of id and reply, or the output of an OpenAI batch. Repeatable.",
)  # fmt: skip
@click.option("--name", metavar="NAME", help="What reports call the model. [default: from the file]")
@options.prompts
@click.option(
    "--attempts", type=click.IntRange(1, 10_000), metavar="K",
    help="A problem is right if any attempt is. [default: 1 for replies, 2 for Kaggle's JSON, 3 for its CSV]",
)  # fmt: skip
@program_options.limits
@options.workers
@model_options.price
@click.option("-o", "--out", type=options.PATH, metavar="RUN", help="Keep the run in this folder.")
@options.overwrite
@options.as_json
def command(source: Path, out: Path | None, workers: int, overwrite: bool, as_json: bool, **given: Any) -> int:
    """Score predictions that were made elsewhere. Whatever is missing or invalid counts as wrong.

    With --replies, give the options that `prompts` was given. With --submission, SOURCE may be just solutions files.
    If SOURCE is a run, its own replies are read and scored again.
    """
    _take_further_files(given)
    is_run = (source / MANIFEST).is_file()
    if not is_run and not given["submissions"]:
        run = _score_replies(source, out, workers, overwrite, given)
        return conclude(run, as_json, "Ask for those again, and give the new file as a further --replies.")
    with TemporaryDirectory(prefix="causalarc-") as scratch:
        if not is_run:
            return _score_submission(source, out or Path(scratch), overwrite, as_json, given)
        run = Run(source)
        runner = program_options.take_runner(given, run.manifest.sandbox is not None, limits_of(run))
        for flag in (flag for name, flag in options.typed().items() if name in given):
            raise InputError(f"{source}: a run is scored again on its own problems, so {flag} does not apply")
        return conclude(rescore(run, out or Path(scratch), overwrite, runner, workers), as_json, remedy="")


def _take_further_files(given: dict[str, Any]) -> None:
    """A shell's glob puts several files after one flag."""
    further = click.get_current_context().args
    if given["submissions"] and given["replies"]:
        raise InputError("give either --replies or --submission")
    if further and not (given["submissions"] or given["replies"]):
        raise InputError(f"{further[0]}: there is one SOURCE; put --submission or --replies before the predictions")
    given["submissions" if given["submissions"] else "replies"] += tuple(map(Path, further))


def _score_submission(source: Path, out: Path, overwrite: bool, as_json: bool, given: dict[str, Any]) -> int:
    files = given.pop("submissions")
    chosen = {name: given.pop(name) for name in ("attempts", "name", "splits", "limit")}
    if {setting.lower() for setting in given["settings"]} == {"ar"}:
        del given["settings"]
    for flag in (flag for name, flag in options.typed().items() if name in given):
        raise InputError(f"a submission answers each test input once, with grids, so {flag} does not apply")
    run = score_submission(source, files, out, overwrite=overwrite, **chosen)
    status = conclude(run, as_json)
    for text in _notes_on(run.summary):
        notice(f"Note: {text}")
    return status


def _score_replies(source: Path, out: Path | None, workers: int, overwrite: bool, given: dict[str, Any]) -> Run:
    tasks, prompts = Source(source), options.take_prompts(given)
    if not given["replies"]:
        raise InputError("name the predictions to score with --replies or --submission")
    replies = Replies(
        given["replies"], given["name"], Composer(**prompts).variant
    )  # its name is that of a bare --price
    return api.score(
        tasks,
        replies,
        out,
        attempts=given["attempts"] or 1,
        workers=workers,
        overwrite=overwrite,
        prices=model_options.parse_prices(given["prices"], replies.name),
        **program_options.take_limits(given, program_options.asks_for_programs(prompts)),
        **prompts,
    )


def _notes_on(summary: Mapping[str, Any]) -> Iterator[str]:
    """`--json` has the whole lists."""
    audit = summary["submission"]
    if loose := audit["matched_loosely"]:
        theirs, ours = map(brief, next(iter(loose.items())))
        yield f"{counted(len(loose), 'id')} matched only without punctuation, such as {theirs} for {ours}."
    if missing := audit["missing"]:
        tasks = _listed([one["task"] for one in missing])
        yield f"{counted(len(missing), 'missing test input')}, counted as wrong: {tasks}."
    if unknown := audit["unknown"]:
        yield f"{counted(len(unknown), 'unknown id')}, not counted: {_listed(unknown)}."
    if invalid := audit["invalid"]:
        first = invalid[0]
        place = f"task {brief(first['task'])}, test {first['test']}, attempt {first['attempt']}: {first['fault']}"
        yield f"{counted(len(invalid), 'invalid attempt')}, counted as wrong. The first is in {place}."
    if surplus := audit["surplus_entries"]:
        yield f"Entries beyond a task's test inputs are not counted: {_listed([one['task'] for one in surplus])}."
    if beyond := audit["attempts_not_counted"]:
        yield f"{counted(beyond, 'attempt')} beyond the first {summary['attempts']}, not counted; see --attempts."
    if passed_over := audit["files_passed_over"]:
        yield f"{counted(len(passed_over), 'file')} with no submission, passed over: {_listed(passed_over, 200)}."


def _listed(names: list[str], width: int = 60) -> str:
    distinct = list(dict.fromkeys(names))
    more = len(distinct) - _MOST_NAMED
    return ", ".join(brief(name, width) for name in distinct[:_MOST_NAMED]) + f" and {more} more" * (more > 0)
