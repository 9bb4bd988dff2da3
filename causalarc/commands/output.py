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


def conclude(run: "Run", as_json: bool) -> int:
    """Print a run's scores, and return the exit status."""
    from causalarc.reports.scores_terminal import terminal_scores

    if as_json:
        print_json(run.summary)
    else:
        print_rich(terminal_scores([run]))
    if errors := run.summary["errors"]:
        first = next(result.error for _, result in run.records() if result.verdict == "error")
        notice(f"{errors} problems were left unanswered by errors. The first: {first}")
    return 1 if errors else 0
