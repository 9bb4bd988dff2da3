"""Reads the Parquet files that `export` writes, also after another tool has filtered or shuffled them."""

from collections.abc import Iterator, Sequence
from io import BytesIO
from typing import IO, Any

from causalarc.datasets.columns import LAYOUT, record_of
from causalarc.datasets.loader import Entry, Loader
from causalarc.datasets.tree import File
from causalarc.errors import InputError, brief, printable
from causalarc.extras import require
from causalarc.tasks.labelled import LABELS_FORMAT, parse_label_task

# Parquet packs a run of equal values into a few bytes, so a small file could fill the memory.
MOST_IN_A_GROUP, MOST_IN_A_ROW = 2**29, 2**25  # values, or bytes before compression
_VALUES_AT_A_TIME = 2**19
_MOST_BUFFERED = 2**30  # bytes of a gzipped file, in which no reader can seek


class ParquetLoader(Loader):
    format = "parquet"
    suffixes = (".parquet", ".pq")

    def claims(self, file: File) -> bool:
        return file.head(4) == b"PAR1"

    def entries(self, files: Sequence[File]) -> Iterator[Entry]:
        require("parquet", f"{files[0].place}: reading Parquet")
        import pyarrow as pa

        for file in files:
            try:
                with file.open() as stream:
                    rows = _rows(stream if stream.seekable() else BytesIO(file.read_bytes(_MOST_BUFFERED)), file.place)
                    for number, row in enumerate(rows):
                        yield self._entry(row, f"{file.place}, row {number}")
            except InputError as error:
                yield Entry(file.place, fault=str(error))
            except (pa.ArrowException, UnicodeError) as error:
                yield Entry(file.place, fault=_damaged(file.place, error))

    def _entry(self, row: dict[str, Any], place: str) -> Entry:
        try:
            if row["layout"] != LAYOUT:
                raise ValueError(f"its layout is {brief(row['layout'])}, and this release reads {LAYOUT}")
            record = record_of(row)
            if record.get("format") == LABELS_FORMAT:
                return Entry(place, self.format, task=parse_label_task(record))
        except ValueError as error:
            return Entry(place, self.format, fault=f"{place}: {error}")
        return Entry(place, self.format, record)


def _rows(stream: IO[bytes], place: str) -> Iterator[dict[str, Any]]:
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(stream, page_checksum_verification=True) as table:
            if "layout" not in table.schema_arrow.names:
                raise InputError(f"{place}: it has no column `layout`, so `causalarc export` did not write it")
            for index in range(table.num_row_groups):
                size = _batch_size(table.metadata.row_group(index), place)
                for batch in table.iter_batches(size, [index], use_threads=False):
                    yield from batch.to_pylist()
    except OSError as error:  # what pyarrow raises for most damage
        raise InputError(_damaged(place, error)) from None


def _batch_size(group: Any, place: str) -> int:
    size = max(group.total_byte_size, sum(group.column(k).num_values for k in range(group.num_columns)), 1)
    if size > min(MOST_IN_A_GROUP, MOST_IN_A_ROW * max(1, group.num_rows)):
        raise InputError(
            f"{place}: it unpacks past the limit of {MOST_IN_A_ROW} values a row, or {MOST_IN_A_GROUP} a row group"
        )
    return max(1, int(group.num_rows * _VALUES_AT_A_TIME // size))


def _damaged(place: str, error: Exception) -> str:
    return f"{place}: the Parquet file is cut off or damaged ({printable(str(error))[:200].strip()})"
