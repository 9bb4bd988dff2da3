"""A run's scores as tables and sentences, which the terminal and the page both show."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from causalarc.errors import printable
from causalarc.evaluators.runs import Run
from causalarc.problems.problem import RUNGS

_MARKS = {"problem": "", "class": " †", "unit": " ‡"}
_MARK_NOTES = {
    "class": "† Handed the world's class, though not its rule or noise.",
    "unit": "‡ Reruns the world from its rule and noise. It checks the pipeline, and is no measure of reasoning.",
}


@dataclass(frozen=True)
class Cell:
    correct: int
    n: int

    @property
    def percent(self) -> str:
        return f"{100 * self.correct / self.n:.1f}%"

    @property
    def count(self) -> str:
        return f"{self.correct}/{self.n}"


@dataclass(frozen=True)
class ScoreTable:
    corner: str
    columns: list[str]
    rows: list[tuple[str, list[Cell | None]]]


def _table(corner: str, rows: Sequence[tuple[str, Mapping[str, Any]]]) -> ScoreTable:
    """Each row comes with its total scores, and with those per rung or setting under `split`."""
    found = dict.fromkeys(column for _, scores in rows for column in scores["split"])
    columns = [*(rung for rung in RUNGS if rung in found), *(column for column in found if column not in RUNGS)]
    columns += ["all"] if len(columns) > 1 else []

    def cells(scores: Mapping[str, Any]) -> list[Cell | None]:
        each = [scores if column == "all" else scores["split"].get(column) for column in columns]
        return [Cell(one["correct"], one["n"]) if one else None for one in each]

    return ScoreTable(corner, columns, [(printable(label), cells(scores)) for label, scores in rows])


def _total(run: Run) -> dict[str, Any]:
    summary = run.summary
    without_rung = {name: s for name, s in summary["by_setting"].items() if name not in ("ar", "ir", "cr")}
    return summary | {"split": summary["by_rung"] | without_rung}


def labels(runs: Sequence[Run]) -> list[str]:
    """Each run's solver, with its folder where two share a solver."""
    uses = Counter(run.manifest.solver.name for run in runs)
    return [
        printable(s.name + (f" ({run.path.name})" if uses[s.name] > 1 else "")) + _MARKS[s.access]
        for run, s in ((run, run.manifest.solver) for run in runs)
    ]


def overview(runs: Sequence[Run]) -> ScoreTable:
    return _table("solver", [(label, _total(run)) for label, run in zip(labels(runs), runs, strict=True)])


def run_tables(run: Run) -> list[ScoreTable]:
    """By theme; and by demos, and by size, where the run varies them on purpose."""
    summary = run.summary
    tables = [_table("theme", [*summary["by_theme"].items(), ("all", _total(run))])]
    if len(summary["by_demos"]) > 1:
        tables.append(_table("demos", list(summary["by_demos"].items())))
    if len(summary["by_size"]) > len(summary["by_world"]):
        tables.append(_table("size", list(summary["by_size"].items())))
    return tables


def about(run: Run) -> str:
    manifest, tasks = run.manifest, run.summary["tasks"]
    attempts = f"{manifest.attempts} attempt{'s' * (manifest.attempts > 1)}"
    facts = f"{manifest.n} problems from {tasks['n']} tasks; demos {', '.join(manifest.prompts['demos'])}; {attempts}"
    return printable(f"{manifest.source} (fingerprint {manifest.fingerprint}): {facts}.")


def outcomes(run: Run) -> str:
    summary = run.summary
    verdicts = ", ".join(f"{count} {verdict}" for verdict, count in sorted(summary["verdicts"].items()))
    return (
        f"Problems: {verdicts}. Tasks with every problem right: {summary['tasks']['correct']}/{summary['tasks']['n']}."
    )


def notes(runs: Sequence[Run]) -> list[str]:
    """What a reader must know before comparing these scores."""
    found = [note for access, note in _MARK_NOTES.items() if any(r.manifest.solver.access == access for r in runs)]
    if len({run.manifest.fingerprint for run in runs}) > 1:
        found.append("These runs are on different tasks, so their scores cannot be compared directly.")
    elif len({(str(run.manifest.prompts), run.manifest.attempts) for run in runs}) > 1:
        found.append("These runs differ in their prompts or their number of attempts.")
    for label, run in zip(labels(runs), runs, strict=True):
        if errors := run.summary["errors"]:
            found.append(f"{label}: {errors} problems were left unanswered by errors, and count as wrong.")
    return found
