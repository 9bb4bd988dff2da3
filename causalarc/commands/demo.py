import os
import shlex
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

import click

from causalarc import api
from causalarc.commands import options
from causalarc.commands.output import print_rich, progress
from causalarc.errors import printable
from causalarc.files import atomic_write, refuse_existing
from causalarc.reports.report import Report
from causalarc.tasks.record import Task

LEVELS, LIMITED_SOLVERS = range(1, 9), ("limited-100", "limited-1000", "limited-10000")
_AT_EACH_LEVEL, _TASKS = 6, 64
_SOLVERS = ("ideal", "ideal-blind", "ideal-below", "nearest-demo", "carry-over")


@click.command("demo")
@click.option("-o", "--out", type=options.PATH, metavar="DIR", help="Where to write. [default: causalarc-demo]")
@options.overwrite
def command(out: Path | None, overwrite: bool) -> None:
    """Generate tasks, chart reference solvers' horizons and score them on each rung. Needs no key and no network."""
    folder = out or _free_name()
    circuits, source, page = folder / "circuit.jsonl", folder / "tasks.jsonl", folder / "report.html"
    if not overwrite:
        for path in (circuits, source, page, folder / "runs"):
            refuse_existing(path)
    with progress("Running the demo", len(LIMITED_SOLVERS) + len(_SOLVERS) + 1) as advance:

        def scored(tasks: Sequence[Task], path: Path, solvers: Sequence[str]) -> Report:
            api.save(tasks, path, overwrite=overwrite)
            runs = []
            for name in solvers:
                runs.append(api.evaluate(path, name, folder / "runs" / name, overwrite=overwrite, progress=False))
                advance()
            return api.report(runs)

        swept = api.generate("circuit", n=len(LEVELS) * _AT_EACH_LEVEL, options={"level": LEVELS})
        horizons = scored(swept, circuits, LIMITED_SOLVERS)["horizon"]
        tasks = api.generate("ladder-v1", n=_TASKS)
        rungs = scored(tasks, source, _SOLVERS)
        samples = {task.world.theme: task for task in reversed([*tasks, swept[3]]) if task.world}
        both = replace(rungs, sections=[*horizons.sections, *rungs.sections])
        with atomic_write(page, overwrite) as file:
            file.write(both.page([samples[theme] for theme in sorted(samples)]))
    click.echo(f"At which level does a solver stop? {len(swept)} fresh tasks of the suite circuit.\n")
    print_rich(horizons)
    click.echo(
        f"\nOn which rung? The first {_TASKS} tasks of the frozen suite ladder-v1. Each asks one question per rung.\n"
    )
    print_rich(rungs)
    click.echo(f"\nThe report, with the charts and pictures of the tasks: {printable(str(page))}")
    click.echo("To score your own model (set OPENAI_API_KEY, or add --base-url URL):\n")
    for name, start in {"horizon": ["horizon"], "model": ["evaluate", str(source)]}.items():
        line = shlex.join(["causalarc", *start, "--model", "NAME", "-o", str(folder / "runs" / name)])
        click.echo(f"  {printable(line)}")


def _free_name() -> Path:
    names = (f"causalarc-demo-{number}" if number > 1 else "causalarc-demo" for number in count(1))
    return Path(next(name for name in names if not os.path.lexists(name)))
