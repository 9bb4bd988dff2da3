from itertools import islice
from pathlib import Path
from typing import Any

import click

from causalarc.commands import options
from causalarc.commands.output import notice
from causalarc.datasets.sources import Source
from causalarc.errors import InputError
from causalarc.files import atomic_write, refuse_existing
from causalarc.problems.forms import SIDE
from causalarc.reports.play import play_page

MOST_PROBLEMS = 2000


@click.command("play")
@options.source
@options.prompts
@click.option("-o", "--out", type=options.PATH, metavar="FILE.html", default="play.html", show_default=True)
@options.overwrite
def command(source: Path, out: Path, overwrite: bool, **given: Any) -> None:
    """Write a page on which a person solves the problems in SOURCE, and downloads replies for `score --replies`."""
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out}: the name must end in .html")
    if not overwrite:
        refuse_existing(out)
    composer = options.take_composer(given)
    if composer.checked:
        raise InputError("--checked is for models; the page asks a person for the answer alone")
    cases = list(islice(composer.cases(Source(source), str(source)), MOST_PROBLEMS + 1))
    if len(cases) > MOST_PROBLEMS:
        raise InputError(f"{source}: a page holds at most {MOST_PROBLEMS:,} problems; choose fewer with --limit")
    with atomic_write(out, overwrite) as file:
        file.write(play_page(cases, composer.wording))
    if len(composer.demos) > 1 or composer.replicates > 1:
        notice("Warning: a person remembers demos from one problem to the next; give each person one choice of demos.")
    if any(case.problem.form.name == SIDE.name for case in cases):
        notice("Warning: a person sees both queries of a Bongard problem, and may work out that they differ.")
    notice(f"Wrote {len(cases)} problems to {out}. Score its download with `score --replies`, and these same options.")
