"""A run as flat records, for a data frame."""

from collections.abc import Iterable
from typing import Any

from causalarc.evaluators.marks import mark_of
from causalarc.evaluators.records import Asked, Result


def table_of(records: Iterable[tuple[Asked, Result]], solver: str) -> list[dict[str, Any]]:
    """Every row has the same keys."""
    rows = [_row(asked, result, solver) for asked, result in records]
    blank = dict.fromkeys(name for row in rows for name in row)
    return [blank | row for row in rows]


def _row(asked: Asked, result: Result, solver: str) -> dict[str, Any]:
    mark = mark_of(asked, result)
    deciding = next((a for a in result.attempts if a.verdict == result.verdict), None)
    row = {
        "id": asked.id,
        "task_id": asked.task_id,
        "solver": solver,
        "setting": asked.setting,
        "rung": asked.rung,
        "demos": asked.demos,
        "correct": None if asked.expected is None else mark.right,
        "verdict": result.verdict,
        "unanswered": mark.unanswered,
        "apart": mark.apart,
        "ceiling": mark.ceiling,
        "attempts": len(result.attempts),
        "prediction": deciding and deciding.value,
        "expected": None if asked.form == "program" else asked.expected,
        "reply": deciding and deciding.reply,
        "error": result.error,
    }
    shortcuts = {f"shortcut_{name.replace('-', '_')}": right for name, right in asked.shortcuts.items()}
    # A tag is foreign, so it never takes the place of a column of ours.
    return row | {name: value for name, value in (asked.tags | shortcuts | result.usage).items() if name not in row}
