"""One problem's result as a row: cut down to what statistics need, or flat, for a data frame."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from causalarc.evaluators.records import NOT_RUN, Asked, Result, Usage, Verdict
from causalarc.grids.checks import Grid

# These tags have a meaning of their own. Every other tag with a simple value gives a breakdown.
_CEILING_ROUNDING = 5e-7  # a certificate keeps six digits, and three of its thirds must still make one
_NOT_LABELS = ("rule", "ceiling", "apart", "note", "release")


@dataclass(frozen=True, slots=True)
class ProgramOutcome:
    outcome: str
    has_fresh: bool
    passed: Mapping[str, bool]  # for each group of inputs that the first attempt ran on, whether it got them all


@dataclass(frozen=True, slots=True)
class ResultRow:
    id: str
    task: str
    cluster: tuple[str, str]  # problems in one cluster are not independent
    rung: str | None
    column: str  # the rung, or the setting where there is none
    context: str  # the choice of demos and the replicate: a task's problems with the same one show the same demos
    labels: Mapping[str, Any]
    tags: Mapping[str, Any]
    verdict: Verdict
    attempts: tuple[Verdict, ...]
    error: str | None
    shortcuts: Mapping[str, bool]
    changed_cells: float | None
    usage: Usage
    models: Mapping[str, Usage]
    program: ProgramOutcome | None = None

    @property
    def right(self) -> bool:
        return self.verdict == "correct"

    @property
    def unanswered(self) -> str | None:
        """Why the solver never finished an answer, if it did not. A reply that cannot be read is still an answer."""
        if self.verdict == "error":
            return "not_run" if self.error == NOT_RUN else "error"
        if self.verdict in ("truncated", "refused", "missing") and "unreadable" not in self.attempts:
            return self.verdict
        return None

    @property
    def apart(self) -> bool:
        return bool(self.tags.get("apart"))

    @property
    def uncertified(self) -> bool:
        return self.tags.get("certified") is False

    @property
    def ceiling(self) -> float | None:
        """A ceiling holds only for the evidence that it was computed on."""
        return None if self.uncertified else self.tags.get("ceiling")

    def ceiling_with(self, attempts: int) -> float | None:
        """Each further attempt is another guess, and can add no more than the best guess is worth."""
        if self.ceiling is None:
            return None
        certain = attempts * (self.ceiling + _CEILING_ROUNDING) >= 1
        return 1.0 if certain else attempts * self.ceiling


def labels_of(asked: Asked) -> dict[str, str]:
    simple = {name: value for name, value in asked.tags.items() if isinstance(value, str | int | float)}
    labels: dict[str, object] = {"rung": asked.rung, "setting": asked.setting, "demos": asked.demos}
    labels |= {name: value for name, value in simple.items() if name not in (*_NOT_LABELS, *labels)}
    return {name: label_text(value) for name, value in labels.items() if value is not None}


def label_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def natural_order(label: str) -> tuple[float, list[str]]:
    """Numbers by their value, and then words, with x9 before x10."""
    value = float(label) if re.fullmatch(r"-?\d+(\.\d+)?(e[-+]\d+)?", label) else float("inf")
    return value, [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", label)]


def row_of(asked: Asked, result: Result) -> ResultRow:
    rule = asked.tags.get("rule")
    first = result.attempts[0].value if result.attempts else None
    return ResultRow(
        id=asked.id,
        task=asked.task_id,
        cluster=("task", asked.task_id) if rule is None else ("rule", str(rule)),
        rung=asked.rung,
        column=asked.rung or asked.setting,
        context=asked.id.removeprefix(f"{asked.task_id}:").partition(":")[2],
        labels=labels_of(asked),
        tags=asked.tags,
        verdict=result.verdict,
        attempts=tuple(attempt.verdict for attempt in result.attempts),
        error=result.error,
        shortcuts=asked.shortcuts,
        changed_cells=changed_cells(asked.factual_output, asked.expected, first) if asked.factual_output else None,
        usage=result.usage,
        models=result.models,
        program=_program_outcome(asked, result) if asked.form == "program" and "fresh" in asked.expected else None,
    )


def _program_outcome(asked: Asked, result: Result) -> ProgramOutcome:
    """Unless some attempt is right, a problem's outcome is that of the program that was ranked first."""
    findings = result.attempts[0].findings if result.attempts else {}
    outcome = {"correct": "right", "error": "error"}.get(result.verdict) or findings.get("outcome", result.verdict)
    passed = {name: findings[name]["correct"] == findings[name]["n"] for name in asked.expected if name in findings}
    return ProgramOutcome(outcome, bool(asked.expected["fresh"]), passed)


def changed_cells(factual: Grid, expected: Grid, predicted: Grid | None) -> float | None:
    """The share that is right of the cells that the intervention changed; None if it changed none, or the size."""
    if _size(factual) != _size(expected):
        return None
    changed = [(y, x) for y, row in enumerate(expected) for x, cell in enumerate(row) if cell != factual[y][x]]
    if not changed:
        return None
    if predicted is None or _size(predicted) != _size(expected):
        return 0.0
    return sum(predicted[y][x] == expected[y][x] for y, x in changed) / len(changed)


def _size(grid: Grid) -> tuple[int, int]:
    return len(grid), len(grid[0])


def table_of(records: Iterable[tuple[Asked, Result]], solver: str) -> list[dict[str, Any]]:
    """Every row has the same keys."""
    rows = [_flat(asked, result, solver) for asked, result in records]
    blank = dict.fromkeys(name for row in rows for name in row)
    return [blank | row for row in rows]


def _flat(asked: Asked, result: Result, solver: str) -> dict[str, Any]:
    scored = row_of(asked, result)
    deciding = next((a for a in result.attempts if a.verdict == result.verdict), None)
    row = {
        "id": asked.id,
        "task_id": asked.task_id,
        "solver": solver,
        "setting": asked.setting,
        "rung": asked.rung,
        "demos": asked.demos,
        "correct": None if asked.expected is None else scored.right,
        "verdict": result.verdict,
        "unanswered": scored.unanswered,
        "apart": scored.apart,
        "ceiling": scored.ceiling,
        "attempts": len(result.attempts),
        "prediction": deciding and deciding.value,
        "expected": None if asked.form == "program" else asked.expected,
        "reply": deciding and deciding.reply,
        "error": result.error,
    }
    shortcuts = {f"shortcut_{name.replace('-', '_')}": right for name, right in asked.shortcuts.items()}
    # A tag is foreign, so it never takes the place of a column of ours.
    return row | {name: value for name, value in (asked.tags | shortcuts | result.usage).items() if name not in row}
