import os
import shlex
from itertools import count
from pathlib import Path

import click

from causalarc import api
from causalarc.commands import options
from causalarc.commands.output import print_rich, progress
from causalarc.errors import printable
from causalarc.files import atomic_write, refuse_existing

_TASKS = 96
_SOLVERS = ("ideal", "ideal-blind", "ideal-below", "oracle", "nearest-demo", "carry-over", "copy-factual", "copy-input")
_HOW_TO_READ = """\
ideal reasons exactly from what a prompt shows. ideal-below lacks the evidence of the question's rung, and passes
the ceiling only by chance. ideal-blind is not told the intervention. The last four learn no rule."""


@click.command("demo")
@click.option("-o", "--out", type=options.PATH, metavar="DIR", help="Where to write. [default: causalarc-demo]")
@options.overwrite
def command(out: Path | None, overwrite: bool) -> None:
    """Generate tasks, score the built-in solvers on them and write a report. Needs no key and no network."""
    folder = out or _free_name()
    source, page = folder / "tasks.jsonl", folder / "report.html"
    if not overwrite:
        for path in (source, page, folder / "runs"):
            refuse_existing(path)
    runs = []
    with progress("Running the demo", len(_SOLVERS) + 2) as advance:
        tasks = api.generate("ladder", n=_TASKS, seed=1)
        api.save(tasks, source, overwrite=overwrite)
        advance()
        for name in _SOLVERS:
            runs.append(api.evaluate(source, name, folder / "runs" / name, overwrite=overwrite, progress=False))
            advance()
        samples = {task.world.theme: task for task in reversed(tasks) if task.world}
        report = api.report(runs)
        with atomic_write(page, overwrite) as file:
            file.write(report.page([samples[theme] for theme in sorted(samples)]))
    click.echo(f"{_TASKS} fresh tasks of the suite ladder. Each asks one question per rung, on the same rule.")
    print_rich(report)
    click.echo(_HOW_TO_READ)
    own = shlex.join(["causalarc", "evaluate", str(source), "--model", "NAME", "-o", str(folder / "runs" / "model")])
    click.echo(f"\nThe report, with pictures of the tasks: {printable(str(page))}")
    click.echo(f"To score your own model (set OPENAI_API_KEY, or add --base-url URL):\n\n  {printable(own)}")


def _free_name() -> Path:
    names = (f"causalarc-demo-{number}" if number > 1 else "causalarc-demo" for number in count(1))
    return Path(next(name for name in names if not os.path.lexists(name)))
