from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import click

from causalarc.commands import augment, options
from causalarc.commands.output import notice, progress
from causalarc.datasets.exporting import Exported, write_arc, write_kaggle
from causalarc.datasets.sources import Source
from causalarc.errors import InputError, counted, listed, unknown
from causalarc.evaluators.records import MANIFEST
from causalarc.evaluators.runs import Run
from causalarc.evaluators.submissions.writing import write_submission
from causalarc.files import atomic_write, json_line
from causalarc.integrations.cards import DatasetCard
from causalarc.integrations.parquet import CARD, is_lone_file, write_parquet
from causalarc.prompts.selection import in_splits
from causalarc.tasks.labelled import AnyTask
from causalarc.training.chats import cases_to_learn, chat_of

_MOST_NAMED = 5
_TASKS = ("limit", *options.names(augment.optional))
_PROMPTS = options.names(options.prompts)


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

    def tasks(self) -> Iterator[AnyTask]:
        """The first --limit tasks of the source's --split, augmented if that was asked for."""
        augmentation = augment.take(self.given)
        tasks = in_splits(Source(self.source), self.given.get("splits", ()), str(self.source), self.given["limit"])
        return self._counted(augmentation.apply(tasks, str(self.source), augment.note) if augmentation else tasks)

    def _counted(self, tasks: Iterable[AnyTask]) -> Iterator[AnyTask]:
        for task in tasks:
            yield task
            self.advance()


def _chat(export: Export) -> Iterator[str]:
    augmentation, composer = augment.take(export.given), options.take_composer(export.given)
    source, count = str(export.source), 0
    notes: list[str] = []
    cases = cases_to_learn(composer, Source(export.source), source, augmentation, notes.append)
    with atomic_write(export.out, export.overwrite) as file:
        for case in cases:
            file.write(json_line(chat_of(case, source, export.given["traces"])))
            count += 1
            export.advance()
    yield from (f"Note: {note}" for note in notes)
    yield f"Wrote {count} conversations to {export.out}"


def _parquet(export: Export) -> Iterator[str]:
    """The card gives the command that was typed."""
    words = ["--format", "parquet"]
    for name, flag in options.typed().items():
        if name in export.given:
            values = export.given[name]
            for value in values if isinstance(values, tuple) else [values]:
                words += [flag, *([] if value is True else ["all" if value is None else str(value)])]
    card = DatasetCard(_bare(export.source), [*words, "-o", _bare(export.out)], export.split)
    write_parquet(export.tasks(), export.out, card, export.overwrite)
    where = "in the file's metadata; name a folder to get it as a page" if is_lone_file(export.out) else CARD
    yield f"Wrote {card.tasks} tasks to {export.out}, with the fingerprint {card.fingerprint}. The card is {where}."


def _bare(path: Path) -> str:
    return path.name or path.resolve().name


def _arc(export: Export) -> Iterator[str]:
    done = write_arc(_apart_from_source(export), export.out, export.overwrite)
    yield from _told(export, done)
    if done.renamed:
        yield f"{done.renamed} of the ids are no safe file names; each of those files keeps its task's under `id`."


def _kaggle(export: Export) -> Iterator[str]:
    done = write_kaggle(_apart_from_source(export), export.out, export.split or "evaluation", export.overwrite)
    yield from _told(export, done)
    if done.variants:
        yield "These files cannot say which tasks are variants of one, so intervals computed on them are too narrow."


def _apart_from_source(export: Export) -> Iterator[AnyTask]:
    source, out = export.source.resolve(), export.out.resolve()
    if source.is_relative_to(out) or out.is_relative_to(source):
        raise InputError(f"{export.out}: it {'holds' if source.is_relative_to(out) else 'is inside'} the source")
    return export.tasks()


def _told(export: Export, done: Exported) -> Iterator[str]:
    yield f"Wrote {done.tasks} tasks to {export.out}"
    if done.dropped:
        parts = listed([f"{count} {part}" for part, count in done.dropped.items()])
        yield f"Dropped, since the format has only L1 pairs: {parts}."
    if done.dropped["certificates"]:
        yield "A certificate rests on all the demos, so those that are left may not settle each test."
    if done.unanswered:
        yield f"{done.unanswered} of them have test inputs without outputs."
    if done.skipped:
        more = len(done.skipped) - _MOST_NAMED
        named = "; ".join(done.skipped[:_MOST_NAMED]) + (f"; and {more} more" if more > 0 else "")
        yield f"Left out {len(done.skipped)} that are no legal ARC tasks: {named}."


def _submission(job: Export) -> Iterator[str]:
    run, out = Run(job.source), job.out if job.out.suffix and not job.out.is_dir() else job.out / "submission.json"
    written = write_submission(run, out, job.overwrite)
    yield f"Wrote {out}: {counted(written.grids, 'test input')}, with {written.attempts} attempts each."
    if written.unanswered:
        yield f"Note: test inputs with no answer in the run, which got a filler grid: {written.unanswered}."
    if run.manifest.attempts > written.attempts:
        yield f"Note: the run has {run.manifest.attempts} attempts, and only the first {written.attempts} fit."
    if written.left_out:
        yield f"Note: a submission has no place for {counted(written.left_out, 'problem')} of other settings than ar."
    if run.manifest.solver.access != "problem":
        yield f"Note: {run.manifest.solver.name} was handed more than the problem, and the file cannot say so."


class Format(NamedTuple):
    write: Callable[[Export], Iterator[str]]  # yields the lines to tell the user
    takes: tuple[str, ...] = ()  # the options that it uses; any other is refused


FORMATS = {
    "chat": Format(_chat, (*_TASKS, *_PROMPTS, "traces")),
    "parquet": Format(_parquet, (*_TASKS, "splits", "split")),
    "arc": Format(_arc, (*_TASKS, "splits")),
    "kaggle": Format(_kaggle, (*_TASKS, "splits", "split")),
    "submission": Format(_submission),
}


@click.command("export")
@options.source
@click.option("--format", "name", metavar="NAME", required=True, help=f"One of {', '.join(FORMATS)}.")
@click.option(
    "--as-split", "split", metavar="NAME",
    help="What Kaggle's file names, or Parquet's card, call these tasks. [default: the one --split]",
)  # fmt: skip
@options.prompts
@options.traces
@augment.optional
@click.option("-o", "--out", type=options.PATH, metavar="PATH", required=True, help="The file or folder to write.")
@options.overwrite
def command(source: Path, name: str, out: Path, overwrite: bool, **given: Any) -> None:
    """Write the tasks in SOURCE for another tool. For the format submission, SOURCE is a run."""
    if name.lower() == "kaggle" and (source / MANIFEST).is_file():  # what Kaggle takes of a run
        name = "submission"
    chosen = FORMATS.get(name.lower())
    if chosen is None:
        raise InputError(unknown("format", name, FORMATS))
    for option, flag in options.typed().items():
        if option in given and option not in chosen.takes:
            users = [other for other, form in FORMATS.items() if option in form.takes]
            raise InputError(f"{flag} does not go with --format {name}; it is for {' or '.join(users)}")
    if source.exists():
        options.refuse_same(out, source)
    with progress("Writing") as advance:
        export = Export(source, out, overwrite, {key: given[key] for key in given if key in chosen.takes}, advance)
        lines = list(chosen.write(export))
    for line in lines:
        notice(line)
