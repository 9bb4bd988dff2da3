"""The format parquet of `export`."""

from collections.abc import Iterator
from pathlib import Path

import click
from click.core import ParameterSource

from causalarc.commands.export import Export
from causalarc.integrations.cards import DatasetCard
from causalarc.integrations.parquet import CARD, is_lone_file, write_parquet
from causalarc.tasks.labelled import AnyTask


def parquet(export: Export) -> Iterator[str]:
    context = click.get_current_context()
    typed = {k: v for k, v in export.given.items() if context.get_parameter_source(k) != ParameterSource.DEFAULT}
    words = ["--format", "parquet"]
    for option in context.command.params:
        if option.name in typed:
            for value in typed[option.name] if getattr(option, "multiple", False) else [typed[option.name]]:
                words += [option.opts[0], *([] if value is True else ["all" if value is None else str(value)])]
    card = DatasetCard(_bare(export.source), [*words, "-o", _bare(export.out)], export.split)

    def counted() -> Iterator[AnyTask]:
        for task in export.tasks():
            yield task
            export.advance()

    write_parquet(counted(), export.out, card, export.overwrite)
    where = "in the file's metadata; name a folder to get it as a page" if is_lone_file(export.out) else CARD
    yield f"Wrote {card.tasks} tasks to {export.out}, with the fingerprint {card.fingerprint}. The card is {where}."


def _bare(path: Path) -> str:
    return path.name or path.resolve().name
