"""Tasks as rows of typed columns, and the reading of them, also after another tool has filtered or shuffled them.

What has one type in every task gets a column. The other keys of each object go, as JSON, into its field `details`.
"""

from collections.abc import Iterator, Sequence
from io import BytesIO
from typing import IO, TYPE_CHECKING, Any, Final

import orjson

from causalarc.datasets.loader import Entry, Loader
from causalarc.datasets.tree import File
from causalarc.errors import InputError, brief, printable
from causalarc.extras import require
from causalarc.tasks.labelled import LABELS_FORMAT, parse_label_task

if TYPE_CHECKING:
    import pyarrow as pa

LAYOUT: Final = "causalarc-parquet/1"
REST = "details"

# A shape is a type, a grid, a list of one shape, or an object with a shape for each key.
_GRID = "grid"
_PAIR: dict[str, Any] = {"input": _GRID, "output": _GRID}
_DO: dict[str, Any] = {"do": {"description": str}, "kind": str}
_CERTIFICATE: dict[str, Any] = {"certificate": {"determined": bool, "ceiling": float}}
_ITEM: dict[str, Any] = {"label": str, "things": [str]}  # of a task whose answers are labels
_TASK: dict[str, Any] = {
    "id": str,
    "format": str,
    "world": {"name": str, "theme": str},
    "origin": {"suite": str, "seed": int, "index": int},
    "train": [_PAIR | {"counterfactuals": [_PAIR | _DO]} | _ITEM],
    "interventional": [_PAIR | _DO],
    "test": [_PAIR | _CERTIFICATE | _ITEM],
    "questions": [{"rung": str} | _PAIR | _DO | {"factual": _PAIR} | _CERTIFICATE],
}

# Parquet packs a run of equal values into a few bytes, so a small file could fill the memory.
MOST_IN_A_GROUP, MOST_IN_A_ROW = 2**29, 2**25  # values, or bytes before compression
_VALUES_AT_A_TIME = 2**19
_MOST_BUFFERED = 2**30  # bytes of a gzipped file, in which no reader can seek


def schema() -> "pa.Schema":
    import pyarrow as pa

    simple = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}

    def typed(shape: Any) -> "pa.DataType":
        if isinstance(shape, dict):
            return pa.struct({**{name: typed(part) for name, part in shape.items()}, REST: pa.string()})
        if isinstance(shape, list):
            return pa.list_(typed(shape[0]))
        return pa.list_(pa.list_(pa.int32())) if shape == _GRID else simple[shape]

    return pa.schema([*typed(_TASK), ("layout", pa.string())])


def row_of(record: dict[str, Any]) -> dict[str, Any]:
    return {**_packed(record, _TASK), "layout": LAYOUT}


def record_of(row: dict[str, Any]) -> Any:
    """Columns that a user has added are passed over. Raises ValueError if some `details` are not a JSON object."""
    return _unpacked(row, _TASK)


def _fits(value: Any, shape: Any) -> bool:
    if shape == _GRID:
        return isinstance(value, list) and all(-(2**31) <= min(row) <= max(row) < 2**31 for row in value if row)
    if isinstance(shape, list):
        return isinstance(value, list) and all(_fits(item, shape[0]) for item in value)
    if isinstance(shape, dict):
        return isinstance(value, dict)
    return type(value) is shape and (shape is not int or abs(value) < 2**63)


def _packed(value: Any, shape: Any) -> Any:
    if isinstance(shape, list):
        return [_packed(item, shape[0]) for item in value]
    if not isinstance(shape, dict):
        return value
    typed = {name: _packed(value[name], part) for name, part in shape.items() if _fits(value.get(name), part)}
    rest = {name: part for name, part in value.items() if name not in typed}
    return typed | {REST: orjson.dumps(rest).decode() if rest else None}


def _unpacked(value: Any, shape: Any) -> Any:
    """Whatever has the wrong shape is left as it is, for the task's own checks to name."""
    if isinstance(shape, list) and isinstance(value, list):
        return [_unpacked(item, shape[0]) for item in value]
    if not (isinstance(shape, dict) and isinstance(value, dict)):
        return value
    try:
        rest = orjson.loads(value.get(REST) or "{}")
    except orjson.JSONDecodeError:
        rest = None
    if not isinstance(rest, dict):
        raise ValueError(f"`{REST}` must be a JSON object, not {brief(value[REST])}")
    return {name: _unpacked(value[name], part) for name, part in shape.items() if value.get(name) is not None} | rest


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
