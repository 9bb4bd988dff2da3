from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
from click.core import ParameterSource

from causalarc.commands import model_options, options, program_options
from causalarc.commands.output import conclude, notice
from causalarc.commands.watching import LiveWatcher
from causalarc.datasets.sources import Source
from causalarc.errors import InputError, brief
from causalarc.evaluators.evaluator import Evaluation
from causalarc.evaluators.records import MANIFEST
from causalarc.evaluators.replies import Replies
from causalarc.evaluators.rescoring import limits_of, rescore
from causalarc.evaluators.runs import Run


@click.command("score")
@options.source
@click.option(
    "--replies", type=options.PATH, metavar="FILE.jsonl", multiple=True,
    help="Rows of id and reply, or the output of an OpenAI batch. Repeatable.",
)  # fmt: skip
@click.option("--name", metavar="NAME", help="What reports call the model. [default: from the file]")
@options.prompts
@model_options.attempts
@program_options.limits
@click.option("--workers", type=click.IntRange(1, 1024), metavar="N", default=1, help="Problems at a time.")
@model_options.price
@click.option("-o", "--out", type=options.PATH, metavar="RUN", help="Keep the run in this folder.")
@options.overwrite
@options.as_json
def command(source: Path, out: Path | None, workers: int, overwrite: bool, as_json: bool, **given: Any) -> int:
    """Score replies that were made elsewhere. Give the options that `prompts` was given.

    A problem without a reply counts as wrong. If SOURCE is a run, its own replies are read and scored again.
    """
    with TemporaryDirectory(prefix="causalarc-") as scratch:
        if not (source / MANIFEST).is_file():
            return _score_replies(source, out or Path(scratch), workers, overwrite, as_json, given)
        run = Run(source)
        runner = program_options.take_runner(given, run.manifest.sandbox is not None, limits_of(run))
        context = click.get_current_context()
        for option in context.command.params:
            if option.name in given and context.get_parameter_source(option.name) is ParameterSource.COMMANDLINE:
                raise InputError(f"{source}: a run is scored again as it was posed, so {option.opts[0]} does not apply")
        return conclude(rescore(run, out or Path(scratch), overwrite, runner, workers), as_json, remedy="")


def _score_replies(source: Path, out: Path, workers: int, overwrite: bool, as_json: bool, given: dict[str, Any]) -> int:
    tasks, files = Source(source), given.pop("replies")
    if not files:
        raise InputError("name the replies to score with --replies")
    replies, attempts = Replies(files, given.pop("name")), given.pop("attempts")
    prices = model_options.parse_prices(given.pop("prices"), replies.name)
    composer = options.take_composer(given)
    runner = program_options.take_runner(given, "ps" in composer.settings)
    evaluation = Evaluation(tasks, str(source), composer, replies.respondent(), attempts, prices, runner=runner)
    with LiveWatcher() as watcher:
        run = evaluation.run(out, workers, overwrite, watcher)
    unknown, missing = replies.unknown_ids(run), run.summary["verdicts"].get("missing", 0)
    run.summary.update(missing=missing, unknown=len(unknown))
    status = conclude(run, as_json, "Ask for those again, and give the new file as a further --replies.")
    if missing:
        notice(f"Note: {missing} problems have no reply, and count as wrong.")
    if unknown:
        notice(
            f"Note: {len(unknown)} replies match no problem, such as {brief(unknown[0], 100)}. "
            "Are the source, --setting, --demos and --attempts those that `prompts` was given?"
        )
    return status
