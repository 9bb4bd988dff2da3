from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from causalarc.commands import options
from causalarc.commands.output import conclude, notice
from causalarc.datasets.sources import Source
from causalarc.errors import brief
from causalarc.evaluators.evaluator import Evaluation
from causalarc.evaluators.replies import Replies
from causalarc.prompts.cases import Composer


@click.command("score")
@options.source
@click.option("--replies", type=options.PATH, metavar="FILE.jsonl", required=True, help="Rows of id and reply.")
@options.prompts
@click.option("-o", "--out", type=options.PATH, metavar="RUN", help="Keep the run in this folder.")
@options.overwrite
@options.as_json
def command(source: Path, replies: Path, out: Path | None, overwrite: bool, as_json: bool, **prompts: Any) -> int:
    """Score replies that were made elsewhere. Give the options that `prompts` was given.

    A problem without a reply counts as wrong.
    """
    given = Replies(replies)
    evaluation = Evaluation(Source(source), str(source), Composer(**prompts), given.respondent())
    with TemporaryDirectory(prefix="causalarc-") as scratch:
        run = evaluation.run(out or Path(scratch), overwrite=overwrite)
        unknown = given.unknown_ids()
        run.summary.update(missing=run.summary["verdicts"].get("missing", 0), unknown=len(unknown))
        status = conclude(run, as_json)
    if missing := run.summary["missing"]:
        notice(f"Note: {missing} problems have no reply, and count as wrong.")
    if unknown:
        notice(
            f"Note: {len(unknown)} replies match no problem, such as {brief(unknown[0], 100)}. "
            "Are the source, --setting and --demos those that `prompts` was given?"
        )
    return status
