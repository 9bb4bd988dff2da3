"""Writes tasks as Parquet, with a dataset card."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO

from causalarc.datasets.parquet import row_of, schema
from causalarc.errors import InputError, brief
from causalarc.extras import require
from causalarc.files import atomic_write, refuse_existing
from causalarc.integrations.cards import DATA, DatasetCard, is_card
from causalarc.tasks.labelled import AnyTask

CARD = "README.md"
CARD_KEY = "causalarc.card"  # in the file's own metadata

_ROWS_AT_A_TIME, _GROUP_BYTES = 64, 16 * 2**20


def write_parquet(tasks: Iterable[AnyTask], out: Path, card: DatasetCard, overwrite: bool = False) -> None:
    """A folder with the card and one file; or, where the name ends in .parquet, that file alone."""
    require("parquet", "the format parquet")
    if card.split is not None and (not re.fullmatch(r"\w{1,100}", card.split, re.ASCII) or card.split.lower() == "all"):
        raise InputError(f"--as-split {brief(card.split)}: use letters, digits and underscores, and not the name all")
    if is_lone_file(out):
        with atomic_write(out, overwrite) as file:
            _write(tasks, file, card)
        return
    _refuse_other(out, overwrite)
    new = not out.exists()
    try:
        with atomic_write(out / CARD, overwrite) as page, atomic_write(out / DATA, overwrite) as file:
            _write(tasks, file, card)
            page.write(card.text().encode())
    except BaseException:
        if new:
            with suppress(OSError):
                out.rmdir()
        raise


def is_lone_file(out: Path) -> bool:
    return out.suffix.lower() == ".parquet" and not out.is_dir()


def _refuse_other(out: Path, overwrite: bool) -> None:
    """Only an earlier export is ever replaced: any other README is someone's own."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: it is a file; name a folder, or a file that ends in .parquet")
    page = out / CARD
    if page.exists() and not ((out / DATA).exists() and page.is_file() and is_card(page.read_bytes())):
        raise InputError(f"{out}: it holds a {CARD} that is not of an export; choose another folder")
    if (out / DATA).exists() and not overwrite:
        refuse_existing(out)


def _write(tasks: Iterable[AnyTask], file: IO[bytes], card: DatasetCard) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    columns, rows, group = schema(), [], []
    with ParquetWriter(file, columns, compression="zstd", write_page_checksum=True) as writer:
        for task in tasks:
            card.add(task)
            rows.append(row_of(task.record()))
            if len(rows) == _ROWS_AT_A_TIME:
                group.append(pa.RecordBatch.from_pylist(rows, columns))
                rows.clear()
                if sum(batch.nbytes for batch in group) >= _GROUP_BYTES:
                    writer.write_table(pa.Table.from_batches(group))
                    group.clear()
        if not card.tasks:
            raise InputError("there are no tasks to write")
        if rows or group:
            writer.write_table(pa.Table.from_batches([*group, pa.RecordBatch.from_pylist(rows, columns)]))
        writer.add_key_value_metadata({CARD_KEY: card.text()})
