"""`validate A B`: checks both, and lists the tasks that they share."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import click

from causalarc.commands.output import notice, print_json, progress
from causalarc.datasets.shared import shared_tasks
from causalarc.datasets.sources import Source
from causalarc.datasets.validation import Findings, validate
from causalarc.errors import InputError, printable
from causalarc.tasks.labelled import AnyTask
from causalarc.tasks.schema import parse_task


class _Readable:
    """A source without its faulty tasks, which are listed already and must not hide a leak among the others."""

    def __init__(self, source: Source) -> None:
        self._source = source

    def __iter__(self) -> Iterator[AnyTask]:
        for entry in self._source.entries():
            with suppress(InputError):
                if task := entry.task if entry.record is None else parse_task(entry.record):
                    yield task


def validate_pair(first: Path, second: Path, as_json: bool) -> int:
    sources = Source(first), Source(second)
    with progress("Checking") as advance:
        each = [validate(source, advance) for source in sources]
    for findings in each:
        if findings.format is None and len(findings.problems) == 1:
            raise InputError(findings.problems[0])
    with progress("Comparing") as advance:
        shared = shared_tasks(_Readable(sources[0]), _Readable(sources[1]), advance)
    both = Findings(
        "+".join(dict.fromkeys(findings.format for findings in each if findings.format)) or None,
        tasks=sum(findings.tasks for findings in each),
        questions=sum(findings.questions for findings in each),
        recomputed=sum(findings.recomputed for findings in each),
        problems=[*each[0].problems, *each[1].problems, *(f"shared: {one.words()}" for one in shared)],
        notices=[*each[0].notices, *each[1].notices],
    )
    if as_json:
        print_json(asdict(both) | {"sources": list(map(asdict, each)), "shared": list(map(asdict, shared))})
    else:
        for problem in both.problems:
            click.echo(printable(problem))
        for path, findings in zip((first, second), each, strict=True):
            click.echo(printable(f"{path}: {findings.words()}"))
        verb = "is" if len(shared) == 1 else "are"
        click.echo(
            printable(f"{len(shared) or 'None'} of the {each[1].tasks} tasks in {second} {verb} also in {first}")
        )
    for text in both.notices:
        notice(f"Note: {text}")
    return 1 if both.problems else 0
