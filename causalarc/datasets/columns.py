"""A task record as a row of typed columns, and back. Nothing is lost, and nothing is stored twice.

What has one type in every task gets a column. The other keys of each object go, as JSON, into its field `details`.
"""

from typing import TYPE_CHECKING, Any, Final

import orjson

from causalarc.errors import brief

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
