"""Writes conversations to fine-tune on."""

from collections.abc import Iterator

from causalarc.commands import augment_options, options
from causalarc.commands.export import Export
from causalarc.datasets.sources import Source
from causalarc.files import atomic_write, json_line
from causalarc.training.chats import cases_to_learn, chat_of


def chat(export: Export) -> Iterator[str]:
    augmentation, composer = augment_options.take(export.given), options.take_composer(export.given)
    source, count = str(export.source), 0
    notes: list[str] = []
    cases = cases_to_learn(composer, Source(export.source), source, augmentation, notes.append)
    with atomic_write(export.out, export.overwrite) as file:
        for case in cases:
            file.write(json_line(chat_of(case, source)))
            count += 1
            export.advance()
    yield from (f"Note: {note}" for note in notes)
    yield f"Wrote {count} conversations to {export.out}"
