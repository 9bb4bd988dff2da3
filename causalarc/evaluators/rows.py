"""One problem's result as a row: cut down to what statistics need, or flat, for a data frame."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from causalarc.evaluators.estimates import INTERRUPTED
from causalarc.evaluators.records import NOT_RUN, Asked, Mistake, ProblemResult, Usage, Verdict
from causalarc.questions.interface import QuestionType
from causalarc.questions.registry import logged_type

# These tags have a meaning of their own. Every other tag with a simple value gives a breakdown.
_CEILING_ROUNDING = 5e-7  # a certificate keeps six digits, and three of its thirds must still make one
_NOT_LABELS = ("rule", "ceiling", "apart", "note", "release")


@dataclass(frozen=True, slots=True)
class ResultRow:
    id: str
    task: str
    cluster: tuple[str, str]  # problems in one cluster are not independent
    rung: str | None
    column: str  # the heading of its scores: the rung, the setting, or both
    context: str  # the choice of demos and the replicate: a task's problems with the same one show the same demos
    labels: Mapping[str, Any]
    tags: Mapping[str, Any]
    verdict: Verdict
    attempts: tuple[Verdict, ...]
    error: str | None
    shortcuts: Mapping[str, bool]
    usage: Usage
    models: Mapping[str, Usage]
    score: float  # of its best attempt
    details: Mapping[str, float]
    outcome: Any  # what its kind of question keeps for a summary of its own
    mistake: Mistake | None

    @property
    def question_type(self) -> QuestionType:
        return logged_type(self.labels["setting"])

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


def row_of(asked: Asked, result: ProblemResult) -> ResultRow:
    rule, kind = asked.tags.get("rule"), logged_type(asked.setting)
    row = ResultRow(
        id=asked.id,
        task=asked.task_id,
        cluster=("task", asked.task_id) if rule is None else ("rule", str(rule)),
        rung=asked.rung,
        column=kind.column(asked.rung),
        context=asked.id.removeprefix(f"{asked.task_id}:").partition(":")[2],
        labels=labels_of(asked),
        tags=asked.tags,
        verdict=result.verdict,
        attempts=tuple(attempt.verdict for attempt in result.attempts),
        error=result.error,
        shortcuts=asked.shortcuts,
        usage=result.usage,
        models=result.models,
        score=max((attempt.points for attempt in result.attempts), default=0.0),
        details={},
        outcome=None if asked.expected is None else kind.outcome(asked, result),
        mistake=result.mistake,
    )
    measured = kind.details and row.unanswered not in INTERRUPTED
    return replace(row, details=kind.measure(asked, result)) if measured else row


def table_of(
    records: Iterable[tuple[Asked, ProblemResult]], solver: str, options: Sequence[str]
) -> list[dict[str, Any]]:
    """Every row has the same keys. Rows are in the order of the numbers that were swept, and then as they came."""
    rows = [_flat(asked, result, solver) for asked, result in records]
    blank = dict.fromkeys(name for row in rows for name in row)
    rows = [blank | row for row in rows]
    swept = [name for name in options if _is_swept(name, rows)]
    return sorted(rows, key=lambda row: [natural_order(str(row[name])) for name in swept])


def _is_swept(name: str, rows: Sequence[dict[str, Any]]) -> bool:
    """Whether some world has several numbers for this option."""
    pairs = {(str(row.get("world")), row[name]) for row in rows if type(row.get(name)) in (int, float)}
    return len(pairs) > len({world for world, _ in pairs})


def _flat(asked: Asked, result: ProblemResult, solver: str) -> dict[str, Any]:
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
        "mistake": result.mistake and " ".join(result.mistake.kinds),
        "apart": scored.apart,
        "ceiling": scored.ceiling,
        "attempts": len(result.attempts),
        "prediction": deciding and deciding.value,
        "expected": None if scored.question_type.runs_programs else asked.expected,
        "reply": deciding and deciding.reply,
        "error": result.error,
    }
    row["score"] = None if asked.expected is None else scored.score
    row |= {name: value for name, value in scored.details.items() if name not in row}
    shortcuts = {f"shortcut_{name.replace('-', '_')}": right for name, right in asked.shortcuts.items()}
    # A tag is foreign, so it never takes the place of a column of ours.
    return row | {name: value for name, value in (asked.tags | shortcuts | result.usage).items() if name not in row}
