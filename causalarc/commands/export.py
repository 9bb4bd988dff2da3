from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import click
from click.core import ParameterSource

from causalarc.commands import augment_options, options
from causalarc.commands.output import notice, progress
from causalarc.datasets.sources import Source
from causalarc.errors import InputError, unknown
from causalarc.evaluators.records import MANIFEST
from causalarc.prompts.splits import in_splits
from causalarc.tasks.labelled import AnyTask

_TASKS = ("limit", *options.names(augment_options.optional))
_PROMPTS = options.names(options.prompts)


@dataclass(frozen=True)
class Format:
    writer: str  # "module:function". The function takes an Export, and yields the lines to tell the user.
    takes: tuple[str, ...] = ()  # the options that it uses; any other is refused


FORMATS = {
    "chat": Format("causalarc.commands.export_chat:chat", (*_TASKS, *_PROMPTS)),
    "parquet": Format("causalarc.commands.export_parquet:parquet", (*_TASKS, "splits", "split")),
    "arc": Format("causalarc.commands.export_arc:arc", (*_TASKS, "splits")),
    "kaggle": Format("causalarc.commands.export_arc:kaggle", (*_TASKS, "splits", "split")),
    "submission": Format("causalarc.commands.submissions:export"),
}


@dataclass(frozen=True)
class Export:
    """`given` holds the options that the format takes. `advance` moves the progress bar."""

    source: Path
    out: Path
    overwrite: bool
    given: dict[str, Any]
    advance: Callable[[], None]

    @property
    def split(self) -> str | None:
        """What to call the tasks: --as-split, or else the one --split."""
        chosen = self.given["splits"]
        return self.given["split"] or (chosen[0].lower() if len(chosen) == 1 else None)

    def tasks(self) -> Iterable[AnyTask]:
        """The first --limit tasks of the source's --split, augmented if that was asked for."""
        augmentation = augment_options.take(self.given)
        tasks = in_splits(Source(self.source), self.given.get("splits", ()), str(self.source), self.given["limit"])
        return augmentation.apply(tasks, str(self.source), augment_options.note) if augmentation else tasks


@click.command("export")
@options.source
@click.option("--format", "name", metavar="NAME", required=True, help=f"One of {', '.join(FORMATS)}.")
@click.option(
    "--as-split", "split", metavar="NAME",
    help="What Kaggle's file names, or Parquet's card, call these tasks. [default: the one --split]",
)  # fmt: skip
@options.prompts
@augment_options.optional
@click.option("-o", "--out", type=options.PATH, metavar="PATH", required=True, help="The file or folder to write.")
@options.overwrite
def command(source: Path, name: str, out: Path, overwrite: bool, **given: Any) -> None:
    """Write the tasks in SOURCE for another tool. For the format submission, SOURCE is a run."""
    if name.lower() == "kaggle" and (source / MANIFEST).is_file():  # what Kaggle takes of a run
        name = "submission"
    chosen = FORMATS.get(name.lower())
    if chosen is None:
        raise InputError(unknown("format", name, FORMATS))
    for option in _typed(given):
        if option.name not in chosen.takes:
            users = [other for other, form in FORMATS.items() if option.name in form.takes]
            raise InputError(f"{option.opts[0]} does not go with --format {name}; it is for {' or '.join(users)}")
    if source.exists():
        options.refuse_same(out, source)
    with progress("Writing") as advance:
        export = Export(source, out, overwrite, {key: given[key] for key in given if key in chosen.takes}, advance)
        lines = list(resolve_name(chosen.writer)(export))
    for line in lines:
        notice(line)


def _typed(given: dict[str, Any]) -> Iterator[click.Parameter]:
    context = click.get_current_context()
    for option in context.command.params:
        if option.name in given and context.get_parameter_source(option.name) != ParameterSource.DEFAULT:
            yield option
