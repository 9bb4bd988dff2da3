from dataclasses import asdict
from pathlib import Path

import click

from causalarc.commands import options
from causalarc.commands.output import notice, print_json, progress
from causalarc.commands.validate_pair import validate_pair
from causalarc.datasets.sources import Source
from causalarc.datasets.validation import validate
from causalarc.errors import InputError, printable


@click.command("validate")
@options.source
@click.argument("other", type=options.PATH, required=False)
@options.as_json
def command(source: Path, other: Path | None, as_json: bool) -> int:
    """Check tasks against the JSON Schema and ARC's limits, and recompute the grids of generated ones.

    Exits with 1 if anything is wrong. With OTHER, it also lists the tasks that the two share, even turned or
    recoloured.
    """
    if other is not None:
        return validate_pair(source, other, as_json)
    with progress("Checking") as advance:
        findings = validate(Source(source), advance)
    if findings.format is None and len(findings.problems) == 1:
        raise InputError(findings.problems[0])
    if as_json:
        print_json(asdict(findings))
    else:
        for problem in findings.problems:
            click.echo(printable(problem))
        click.echo(printable(f"{source}: {findings.words()}"))
    for text in findings.notices:
        notice(f"Note: {text}")
    return 1 if findings.problems else 0
