from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from causalarc.commands import options
from causalarc.commands.output import notice, print_json, progress
from causalarc.datasets.shared import Shared, shared_tasks
from causalarc.datasets.sources import Source
from causalarc.datasets.validation import Findings, validate
from causalarc.errors import InputError, printable
from causalarc.tasks.labelled import AnyTask
from causalarc.tasks.schema import parse_task


@click.command("validate")
@options.source
@click.argument("other", type=options.PATH, required=False)
@options.as_json
def command(source: Path, other: Path | None, as_json: bool) -> int:
    """Check tasks against the JSON Schema and ARC's limits, and recompute the grids of generated ones.

    Exits with 1 if anything is wrong. With OTHER, it also lists the tasks that the two share, even turned or
    recoloured.
    """
    paths = [source] if other is None else [source, other]
    sources = [Source(path) for path in paths]
    with progress("Checking") as advance:
        each = [validate(one, advance) for one in sources]
    for findings in each:
        if findings.format is None and len(findings.problems) == 1:
            raise InputError(findings.problems[0])
    whole, lines = each[0], [f"{path}: {findings.words()}" for path, findings in zip(paths, each, strict=True)]
    more: dict[str, Any] = {}
    if other is not None:
        with progress("Comparing") as advance:
            shared = shared_tasks(_Readable(sources[0]), _Readable(sources[1]), advance)
        whole, verb = _together(each, shared), "is" if len(shared) == 1 else "are"
        lines.append(f"{len(shared) or 'None'} of the {each[1].tasks} tasks in {other} {verb} also in {source}")
        more = {"sources": list(map(asdict, each)), "shared": list(map(asdict, shared))}
    if as_json:
        print_json(asdict(whole) | more)
    else:
        click.echo("\n".join(map(printable, [*whole.problems, *lines])))
    for text in whole.notices:
        notice(f"Note: {text}")
    return 1 if whole.problems else 0


def _together(each: list[Findings], shared: list[Shared]) -> Findings:
    return Findings(
        "+".join(dict.fromkeys(findings.format for findings in each if findings.format)) or None,
        tasks=sum(findings.tasks for findings in each),
        questions=sum(findings.questions for findings in each),
        recomputed=sum(findings.recomputed for findings in each),
        problems=[*each[0].problems, *each[1].problems, *(f"shared: {one.words()}" for one in shared)],
        notices=[*each[0].notices, *each[1].notices],
    )


class _Readable:
    """A source without its faulty tasks, which are listed already and must not hide a leak among the others."""

    def __init__(self, source: Source) -> None:
        self._source = source

    def __iter__(self) -> Iterator[AnyTask]:
        for entry in self._source.entries():
            with suppress(InputError):
                if task := entry.task if entry.record is None else parse_task(entry.record):
                    yield task
