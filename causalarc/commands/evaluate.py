from pathlib import Path
from typing import Any

import click
from rich.progress import Progress

from causalarc.commands import options
from causalarc.commands.output import conclude, progress_bar
from causalarc.datasets.sources import Source
from causalarc.errors import InputError
from causalarc.evaluators.evaluator import Evaluation, Watcher, respondent_of
from causalarc.evaluators.records import Result
from causalarc.models.endpoint import Endpoint
from causalarc.prompts.cases import Composer
from causalarc.solvers.registry import BUILT_IN, as_solver


class _Bar(Watcher):
    def __init__(self, bar: Progress) -> None:
        self.bar, self.job = bar, bar.add_task("Evaluating", total=None)

    def start(self, problems: int) -> None:
        self.bar.update(self.job, total=problems)

    def finish(self, result: Result) -> None:
        self.bar.advance(self.job)


@click.command("evaluate")
@options.source
@options.prompts
@click.option("--solver", metavar="NAME", help=f"One of {', '.join(BUILT_IN)}.")
@click.option("--model", metavar="NAME", help="A model at an OpenAI-compatible endpoint. The key is OPENAI_API_KEY.")
@click.option("--base-url", metavar="URL", help="The endpoint, such as http://127.0.0.1:8000/v1.")
@click.option("--max-tokens", type=options.POSITIVE, metavar="N", help="The longest reply.")
@click.option("--temperature", type=click.FloatRange(min=0), metavar="T")
@click.option("--attempts", type=options.POSITIVE, metavar="K", default=1, help="A problem is right if any attempt is.")
@click.option("--workers", type=click.IntRange(1, 1024), metavar="N", default=1, help="Problems at a time.")
@click.option("-o", "--out", type=options.PATH, metavar="RUN", required=True, help="The folder for the run's log.")
@options.overwrite
@options.as_json
def command(
    source: Path,
    solver: str | None,
    model: str | None,
    base_url: str | None,
    max_tokens: int | None,
    temperature: float | None,
    attempts: int,
    workers: int,
    out: Path,
    overwrite: bool,
    as_json: bool,
    **prompts: Any,
) -> int:
    """Score a model or a built-in solver on the tasks in SOURCE."""
    if (solver is None) == (model is None):
        raise InputError("name either a --solver or a --model")
    if solver is not None and (base_url, max_tokens, temperature) != (None, None, None):
        raise InputError("--base-url, --max-tokens and --temperature go with --model")
    tasks, composer = Source(source), Composer(**prompts)
    spec = Endpoint(str(model), base_url, max_tokens=max_tokens, temperature=temperature) if solver is None else solver
    evaluation = Evaluation(tasks, str(source), composer, respondent_of(as_solver(spec)), attempts)
    with progress_bar() as bar:
        run = evaluation.run(out, workers, overwrite, _Bar(bar))
    return conclude(run, as_json)
