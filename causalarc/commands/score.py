from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
from click.core import ParameterSource

from causalarc.commands import model_options, options
from causalarc.commands.output import conclude, notice
from causalarc.commands.watching import LiveWatcher
from causalarc.datasets.sources import Source
from causalarc.errors import InputError, brief
from causalarc.evaluators.evaluator import Evaluation
from causalarc.evaluators.records import MANIFEST
from causalarc.evaluators.replies import Replies
from causalarc.evaluators.rescoring import rescore
from causalarc.evaluators.runs import Run
from causalarc.prompts.cases import Composer


@click.command("score")
@options.source
@click.option(
    "--replies", type=options.PATH, metavar="FILE.jsonl", multiple=True,
    help="Rows of id and reply, or the output of an OpenAI batch. Repeatable.",
)  # fmt: skip
@click.option("--name", metavar="NAME", help="What reports call the model. [default: from the file]")
@options.prompts
@model_options.attempts
@model_options.price
@click.option("-o", "--out", type=options.PATH, metavar="RUN", help="Keep the run in this folder.")
@options.overwrite
@options.as_json
def command(source: Path, out: Path | None, overwrite: bool, as_json: bool, **given: Any) -> int:
    """Score replies that were made elsewhere. Give the options that `prompts` was given.

    A problem without a reply counts as wrong. If SOURCE is a run, its own replies are read and scored again.
    """
    with TemporaryDirectory(prefix="causalarc-") as scratch:
        if not (source / MANIFEST).is_file():
            return _score_replies(source, out or Path(scratch), overwrite, as_json, given)
        context = click.get_current_context()
        for option in context.command.params:
            if option.name in given and context.get_parameter_source(option.name) is ParameterSource.COMMANDLINE:
                raise InputError(f"{source}: a run is scored again as it was posed, so {option.opts[0]} does not apply")
        return conclude(rescore(Run(source), out or Path(scratch), overwrite), as_json, remedy="")


def _score_replies(source: Path, out: Path, overwrite: bool, as_json: bool, given: dict[str, Any]) -> int:
    tasks, files = Source(source), given.pop("replies")
    if not files:
        raise InputError("name the replies to score with --replies")
    replies, attempts = Replies(files, given.pop("name")), given.pop("attempts")
    prices = model_options.parse_prices(given.pop("prices"), replies.name)
    evaluation = Evaluation(tasks, str(source), Composer(**given), replies.respondent(), attempts, prices)
    with LiveWatcher() as watcher:
        run = evaluation.run(out, overwrite=overwrite, watcher=watcher)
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
