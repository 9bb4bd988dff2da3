"""Results go to stdout; progress and notices go to stderr."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click
import orjson
from rich.console import Console, RenderableType

from causalarc import interrupts
from causalarc.display import progress_bar
from causalarc.errors import notices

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
    notices.info(text)


@contextmanager
def progress(doing: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Yields a function to call after each step."""
    with progress_bar() as bar:
        job = bar.add_task(doing, total=total)

        def advance() -> None:
            interrupts.check()
            bar.advance(job)

        yield advance


def conclude(run: "Run", as_json: bool, remedy: str = "The same command redoes only those.") -> int:
    """Print a run's scores, and return the exit status."""
    from causalarc.evaluators.summary import NO_SCORE
    from causalarc.reports.report import Report

    summary = run.summary
    if not run.manifest.scored:
        notice(f"Logged {summary['n']} problems in {run.path}: {NO_SCORE}.")
    if as_json:
        print_json(summary)
    elif run.manifest.scored and summary["errors"] < summary["n"]:  # a table of zeros would pass for a result
        print_rich(Report.of([run]))
    if not summary["unfinished"]:
        return 0
    notice(f"{unfinished(run)}. {remedy}".strip())
    return 1


def unfinished(run: "Run") -> str:
    """How many problems are, and the commonest cause."""
    from causalarc.evaluators.records import NOT_RUN

    causes = run.metrics.count(lambda row: [] if row.error is None else [row.error])
    cause = next((cause for cause, _ in causes.most_common() if cause != NOT_RUN), NOT_RUN)
    count = f"{run.summary['unfinished']} of {run.summary['n']}"
    return f"{count} problems are unfinished ({causes[cause]}: {cause[:500]})"


def print_plan(plan: dict[str, Any], as_json: bool) -> None:
    """What a dry run found."""
    print_json(plan) if as_json else click.echo(plan_in_words(plan))


def plan_in_words(plan: dict[str, Any]) -> str:
    def bound(estimate: dict[str, Any]) -> str:
        cost = "" if estimate["cost"] is None else f", for a total cost of about {estimate['cost']:,.2f}"
        return f"{estimate['output_tokens']:,} output tokens{cost}"

    lines = [
        f"{plan['problems']:,} problems: {plan['requests']:,} requests to send, {plan['reused']:,} replies to reuse."
    ]
    if plan["requests"]:
        lines.append(f"About {plan['input_tokens']:,} input tokens.")
        lines.append(f"If each reply is a bare answer: {bound(plan['least'])}.")
        most = plan["most"] and f"If each reply reaches --max-tokens: {bound(plan['most'])}."
        lines.append(most or "Reasoning can multiply that; give --max-tokens for an upper bound.")
    return "\n".join(lines)
