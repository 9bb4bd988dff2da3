"""The formats arc and kaggle of `export`."""

from collections.abc import Iterator

from causalarc.commands.export import Export
from causalarc.datasets.exporting import Exported, write_arc, write_kaggle
from causalarc.errors import InputError
from causalarc.scms.regions import listed
from causalarc.tasks.labelled import AnyTask

_MOST_NAMED = 5


def arc(export: Export) -> Iterator[str]:
    done = write_arc(_tasks(export), export.out, export.overwrite)
    yield from _told(export, done)
    if done.renamed:
        yield f"{done.renamed} of the ids are no safe file names; each of those files keeps its task's under `id`."


def kaggle(export: Export) -> Iterator[str]:
    done = write_kaggle(_tasks(export), export.out, export.split or "evaluation", export.overwrite)
    yield from _told(export, done)
    if done.variants:
        yield "These files cannot say which tasks are variants of one, so intervals computed on them are too narrow."


def _tasks(export: Export) -> Iterator[AnyTask]:
    source, out = export.source.resolve(), export.out.resolve()
    if source.is_relative_to(out) or out.is_relative_to(source):
        raise InputError(f"{export.out}: it {'holds' if source.is_relative_to(out) else 'is inside'} the source")

    def counted() -> Iterator[AnyTask]:
        for task in export.tasks():
            yield task
            export.advance()

    return counted()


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
