"""A table of scores, whichever medium shows it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from causalarc.errors import printable
from causalarc.evaluators.estimates import INTERRUPTED
from causalarc.evaluators.significance import p_in_words
from causalarc.problems.problem import RUNGS

_UNANSWERED = {
    "error": "failed",
    "not_run": "not run",
    "truncated": "cut off",
    "refused": "refused",
    "missing": "missing",
    "pairs": "with a side unanswered",
}


@dataclass(frozen=True)
class Cell:
    value: float | None  # None where nothing was answered, so that there is no score
    kind: Literal["share", "difference", "count", "money", "number"] = "share"
    interval: Sequence[float] | None = None
    n: int | None = None
    correct: int | None = None
    remark: str = ""
    p: float | None = None
    at_least: bool = False  # some problems were interrupted, and might have been right

    @property
    def text(self) -> str:
        if self.value is None:
            return "no score"
        if self.kind == "share":
            return f"{'≥' * self.at_least}{_percent(self.value)}%"
        if self.kind == "number":
            return f"{self.value:z.2f}"
        if self.kind == "difference":
            return f"{100 * self.value:+z.1f}"
        return f"{self.value:,.0f}" if self.kind == "count" else f"{self.value:,.{2 if self.value >= 1 else 4}f}"

    @property
    def span(self) -> str:
        if self.interval is None:
            return ""
        low, high = (_percent(end) if self.kind == "share" else f"{100 * end:+z.1f}" for end in self.interval)
        return f"[{low}, {high}]"

    @property
    def count(self) -> str:
        return "" if self.n is None else f"n={self.n}" if self.correct is None else f"{self.correct}/{self.n}"

    @property
    def aside(self) -> str:
        return ", ".join(filter(None, ["" if self.p is None else p_in_words(self.p), self.remark]))

    @property
    def words(self) -> str:
        return " ".join(filter(None, [self.text, self.count, self.span, self.aside]))

    def lines(self, counts: bool = True) -> list[str]:
        """For a narrow column."""
        return list(filter(None, [f"{self.text} {self.count * counts}".strip(), self.span, *self.aside.split(", ")]))


def _percent(share: float) -> str:
    """Only none is 0, and only all is 100."""
    return f"{100 * share:.1f}" if share in (0, 1) else f"{min(99.9, max(0.1, 100 * share)):.1f}"


@dataclass(frozen=True)
class TableRow:
    label: str
    cells: list[Cell | None]
    reference: bool = False  # a ceiling or a shortcut, not a solver's score


@dataclass(frozen=True)
class Table:
    title: str
    corner: str
    columns: list[str]
    rows: list[TableRow]
    run: str = ""  # the label of the run that it is about, if it is about one
    name: str = ""  # what a user picks it by; the title gives one
    caption: str = ""  # one short sentence

    @property
    def heading(self) -> str:
        return f"{self.title}: {self.run}" if self.run else self.title


def unanswered_in(scores: Mapping[str, Any]) -> str:
    """Such as "3 cut off, 1 failed"."""
    return ", ".join(f"{count} {_UNANSWERED[cause]}" for cause, count in scores.get("unanswered", {}).items())


def cell_of(scores: Mapping[str, Any] | None) -> Cell | None:
    """From an accuracy or a difference in a summary."""
    if not scores:
        return None
    remark = " ".join(filter(None, ["§" * bool(scores.get("uncertified")), unanswered_in(scores)]))
    if scores.get("answered") == 0:
        return Cell(None, n=scores["n"], remark=remark)
    if "difference" in scores:
        return Cell(scores["difference"], "difference", scores["interval"], scores["n"], None, remark, scores.get("p"))
    cell = Cell(scores["accuracy"], "share", scores.get("interval"), scores["n"], scores.get("correct"), remark)
    return replace(cell, at_least=any(cause in INTERRUPTED for cause in scores.get("unanswered", ())))


def split_columns(splits: Iterable[Mapping[str, Any]]) -> list[str]:
    """Every column that any of them has, with the rungs first."""
    found = dict.fromkeys(column for split in splits for column in split)
    return [*(rung for rung in RUNGS if rung in found), *(column for column in found if column not in RUNGS)]


def split_table(
    title: str,
    corner: str,
    rows: Iterable[tuple[str, Mapping[str, Any]]],
    run: str = "",
    name: str = "",
    caption: str = "",
) -> Table:
    """Each row comes with its total, and under `split` with its scores for each rung, or setting that has none."""
    rows = list(rows)
    columns = split_columns(scores["split"] for _, scores in rows)
    several = len(columns) > 1

    def cells(scores: Mapping[str, Any]) -> list[Cell | None]:
        return [cell_of(scores["split"].get(column)) for column in columns] + [cell_of(scores)] * several

    shown = [printable(column) for column in columns] + ["all"] * several
    body = [TableRow(printable(label), cells(scores)) for label, scores in rows]
    return Table(printable(title), printable(corner), shown, body, run, name, caption)


def reference_rows(split: Mapping[str, Any], columns: Sequence[str], suffix: str = "") -> list[TableRow]:
    """The ceiling and the best shortcut in each column, where there are any."""
    scores = [split.get(column, {}) for column in columns]
    rows = [
        TableRow(f"ceiling{suffix}", [_ceiling(one) for one in scores], reference=True),
        TableRow(f"best shortcut{suffix}", [_shortcut(one) for one in scores], reference=True),
    ]
    return [row for row in rows if any(row.cells)]


def _ceiling(scores: Mapping[str, Any]) -> Cell | None:
    if "ceiling" not in scores:
        return None
    partly = f"on {scores['ceiling_n']} of {scores['n']}" if scores["ceiling_n"] < scores["n"] else ""
    return Cell(scores["ceiling"], remark=partly)


def _shortcut(scores: Mapping[str, Any]) -> Cell | None:
    best = scores.get("best_shortcut")
    return Cell(best["accuracy"], remark=printable(best["name"]) if best["correct"] else "") if best else None
