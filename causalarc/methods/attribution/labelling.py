"""A run's labels, by each way of attribution that it has."""

from collections import Counter
from dataclasses import dataclass, field

from causalarc.evaluators.records import Asked, ProblemResult
from causalarc.evaluators.rows import row_of
from causalarc.evaluators.runs import Run
from causalarc.methods.attribution import store
from causalarc.methods.attribution.steps import METHODS, STEPS, Method, earliest
from causalarc.methods.attribution.traces import is_trace, settled_label, wrong_attempt
from causalarc.models.costs import cost_of


@dataclass(frozen=True, slots=True)
class Label:
    value: str  # one of LABELS, or of APART
    note: str = ""
    rung: str | None = None
    cluster: tuple[str, str] = ("", "")


@dataclass
class Labelling:
    """One label for each problem of the run, or of a sample of it."""

    method: Method
    labels: dict[str, Label] = field(default_factory=dict)
    by: dict[str, None] = field(default_factory=dict)  # the judge, or the files
    stale: int = 0  # stored labels that are left out
    usage: Counter[str] = field(default_factory=Counter)
    cost: float | None = None
    checks: Counter[tuple[str, str, bool | None]] = field(default_factory=Counter)  # by verdict, step and finding


def methods_of(run: Run) -> list[Method]:
    """From the manifest and the names of files alone."""
    checked = bool(run.manifest.prompts.get("checked"))
    return [method for method in METHODS if (checked if method == "checked" else store.path_of(run, method).exists())]


def labellings(run: Run) -> dict[Method, Labelling]:
    """One whose stored labels are all stale is there, but has no labels."""
    found = {method: Labelling(method) for method in methods_of(run)}
    stored = {method: kept for method in found if method != "checked" and (kept := store.load(run, method))}
    current: dict[Method, list[store.StoredLabel]] = {method: [] for method in stored}
    for asked, result in run.records() if found else ():
        settled, cluster = settled_label(run, asked, result), row_of(asked, result).cluster
        if "checked" in found:
            value, note = _checked(found["checked"], settled, run, result)
            found["checked"].labels[asked.id] = Label(value, note, asked.rung, cluster)
        for method, kept in stored.items():
            if entry := kept.entries.get(asked.id):
                value, note = _stored(entry, settled, asked, result, current[method])
                found[method].labels[asked.id] = Label(value, note, asked.rung, cluster)
    for method, kept in stored.items():
        _add_up(found[method], kept, current[method])
    return found


def _checked(labelling: Labelling, settled: str | None, run: Run, result: ProblemResult) -> tuple[str, str]:
    shown = next((attempt for attempt in result.attempts if attempt.verdict == result.verdict), None)
    if shown and "steps" in shown.findings and is_trace(run, result, shown):
        labelling.checks.update((shown.verdict, step, shown.findings["steps"][step]["right"]) for step in STEPS[:-1])
    if settled:
        return settled, ""
    findings = wrong_attempt(result).findings
    return earliest(findings["steps"]) if "steps" in findings else ("no_trace", "")


def _stored(
    entry: store.StoredLabel, settled: str | None, asked: Asked, result: ProblemResult, current: list[store.StoredLabel]
) -> tuple[str, str]:
    if entry.key != store.key_of(asked, result):
        return settled or ("stale" if entry.label else "unlabelled"), ""
    current.append(entry)
    return settled or entry.label or "unlabelled", entry.note


def _add_up(labelling: Labelling, stored: store.Stored, current: list[store.StoredLabel]) -> None:
    labelled = [entry for entry in current if entry.label]
    labelling.stale = sum(entry.label is not None for entry in stored.entries.values()) - len(labelled)
    if not current or (labelling.stale and not labelled):
        labelling.labels.clear()
    labelling.by = dict.fromkeys(entry.by for entry in labelled or current if entry.by)
    for entry in labelled:
        labelling.usage.update(entry.usage)
    if labelling.usage:
        labelling.cost = cost_of({str(stored.heading.judge.get("name")): labelling.usage}, stored.heading.prices)
