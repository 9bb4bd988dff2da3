"""Results go to stdout; progress and notices go to stderr."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click
import orjson
from rich.console import Console, RenderableType
from rich.progress import MofNCompleteColumn, Progress

from causalarc.errors import printable

if TYPE_CHECKING:
    from causalarc.evaluators.runs import Run


def print_json(document: object) -> None:
    click.echo(orjson.dumps(document, option=orjson.OPT_INDENT_2))


def print_rich(renderable: RenderableType) -> None:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = max(console.width, 120)
    console.print(renderable)


def notice(text: str) -> None:
    click.echo(printable(text), err=True)


def progress_bar() -> Progress:
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)


@contextmanager
def progress(doing: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Yields a function to call after each step."""
    with progress_bar() as bar:
        job = bar.add_task(doing, total=total)
        yield lambda: bar.advance(job)


def conclude(run: "Run", as_json: bool, remedy: str = "The same command redoes only those.") -> int:
    """Print a run's scores, and return the exit status."""
    from causalarc.evaluators.records import NOT_RUN
    from causalarc.reports.scores_terminal import terminal_scores

    summary = run.summary
    if as_json:
        print_json(summary)
    elif summary["errors"] < summary["n"]:  # a table of zeros would pass for a result
        print_rich(terminal_scores([run]))
    if not summary["unfinished"]:
        return 0
    causes = run.tally.count(lambda mark: [] if mark.error is None else [mark.error])
    cause = next((cause for cause, _ in causes.most_common() if cause != NOT_RUN), NOT_RUN)
    unfinished = f"{summary['unfinished']} of {summary['n']} problems are unfinished"
    notice(f"{unfinished} ({causes[cause]}: {cause[:500]}). {remedy}".strip())
    return 1
