from collections import defaultdict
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
from causalarc.prompts.cases import Case
from causalarc.reports.play import play_page

MOST_PROBLEMS = 2000


@click.command("play")
@options.source
@options.prompts
@click.option(
    "-o", "--out", type=options.PATH, metavar="FILE.html", default="play.html", show_default=True, help="The page."
)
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
    if shown := _given_away(cases):
        notice(f"Warning: the answers of {len(shown)} problems are among another's demos (such as {shown[0]}).")
    notice(f"Wrote {len(cases)} problems to {out}. Score its download with `score --replies`, and these same options.")


def _given_away(cases: list[Case]) -> list[str]:
    """A model meets each problem alone, but a person can page from one to another."""
    shown_by: dict[str, set[str]] = defaultdict(set)
    for case in cases:
        query = case.problem.query
        for pair in (*case.problem.examples, *([query.factual] if query and query.factual else [])):
            shown_by[str((pair.input, pair.output))].add(case.id)
    asked = ((case.id, (case.problem.query.input, case.question.expected)) for case in cases if case.problem.query)
    return [name for name, pair in asked if shown_by[str(pair)] - {name}]
