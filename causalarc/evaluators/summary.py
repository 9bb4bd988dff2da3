"""Adds up a run. Every problem that was posed is in the denominator, whatever became of it."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from causalarc.evaluators.comparisons import between_demos, between_rungs, by_column, grouped
from causalarc.evaluators.marks import Mark
from causalarc.evaluators.program_summary import summarise_programs
from causalarc.evaluators.records import Manifest
from causalarc.evaluators.statistics import pass_at, share_interval
from causalarc.models.costs import cost_of

SUMMARY_FORMAT = "causalarc-summary/1"
MOST_LABELS = 200  # a tag with more values than this is an id, not a group
_ALWAYS = ("setting", "demos", "theme")
_USUAL_K = (1, 2, 3, 4, 5, 8, 10, 16, 32, 64, 100, 128, 256, 1000)


def summarise(marks: Sequence[Mark], manifest: Manifest) -> dict[str, Any]:
    counted, apart = [mark for mark in marks if not mark.apart], [mark for mark in marks if mark.apart]
    verdicts = Counter(mark.verdict for mark in marks)
    columns = {column: _with_bounds(group, manifest.attempts) for column, group in by_column(counted).items()}
    return {
        "format": SUMMARY_FORMAT,
        **_about(marks, manifest),
        **scores(marks),
        "errors": verdicts["error"],
        "unfinished": sum(mark.error is not None for mark in marks),
        "verdicts": dict(verdicts),
        "attempt_verdicts": dict(Counter(verdict for mark in marks for verdict in mark.attempts)),
        "tasks": _tasks(marks),
        "by_rung": {rung: columns[rung] for rung in by_column(mark for mark in counted if mark.rung)},
        "total": scores(counted) | {"split": columns} if counted else None,
        "apart": scores(apart) if apart else None,
        "uncertified": sum(mark.uncertified for mark in marks),
        **_breakdowns(counted, manifest.attempts),
        "pass_at_k": _pass_at_k(counted, manifest),
        "changed_cells": _changed_cells(counted),
        "programs": summarise_programs(counted),
        "sandbox": manifest.sandbox and manifest.sandbox.model_dump(),
        "differences": {"rungs": between_rungs(counted), "demos": between_demos(counted)},
        **_usage(marks, manifest),
    }


def scores(marks: Sequence[Mark]) -> dict[str, Any]:
    right = [mark.right for mark in marks]
    return {"n": len(marks), "correct": sum(right)} | _mean(right, marks)


def _mean(values: Sequence[float], marks: Sequence[Mark]) -> dict[str, Any]:
    interval = share_interval(values, [mark.cluster for mark in marks])
    return {"n": len(marks), "accuracy": fmean(values), "interval": list(interval)}


def _with_bounds(marks: Sequence[Mark], attempts: int) -> dict[str, Any]:
    """With what could be scored without the rung's evidence, and without any rule."""
    found = scores(marks) | {"clusters": len({mark.cluster for mark in marks})}
    # Each further attempt is another guess, and can add no more than the best guess is worth.
    if ceilings := [min(1.0, attempts * mark.ceiling) for mark in marks if mark.ceiling is not None]:
        found |= {"ceiling": fmean(ceilings), "ceiling_n": len(ceilings)}
    if uncertified := sum(mark.uncertified for mark in marks):
        found["uncertified"] = uncertified
    hits: Counter[str] = Counter()
    for mark in marks:
        hits.update({name: int(right) for name, right in mark.shortcuts.items()})
    if hits:
        [(name, correct)] = hits.most_common(1)
        found["best_shortcut"] = {"name": name, "correct": correct, "accuracy": correct / len(marks)}
    return found


def _about(marks: Sequence[Mark], manifest: Manifest) -> dict[str, Any]:
    def distinct(tag: str) -> list[str]:
        return list(dict.fromkeys(str(mark.tags[tag]) for mark in marks if mark.tags.get(tag)))

    # Tasks from outside a release make it another benchmark, and the name must say so.
    releases, whole = distinct("release"), all(mark.tags.get("release") for mark in marks)
    return {
        "solver": manifest.solver.name,
        "access": manifest.solver.access,
        "settings": manifest.solver.settings,
        "attempts": manifest.attempts,
        "version": manifest.version,
        "fingerprint": manifest.fingerprint,
        "release": " + ".join(releases if whole else [*releases, "other tasks"]) if releases else None,
        "notes": distinct("note"),
    }


def _tasks(marks: Sequence[Mark]) -> dict[str, Any]:
    tasks = list(grouped(marks, lambda mark: mark.task).values())
    shares = [fmean(mark.right for mark in task) for task in tasks]
    interval = share_interval([share == 1 for share in shares], [task[0].cluster for task in tasks])
    return {"n": len(tasks), "correct": shares.count(1), "interval": list(interval), "fraction": fmean(shares)}


def _breakdowns(marks: Sequence[Mark], attempts: int) -> dict[str, Any]:
    groups: dict[str, dict[str, list[Mark]]] = {name: {} for name in _ALWAYS}
    for mark in marks:
        for name, label in mark.labels.items():
            groups.setdefault(name, {}).setdefault(label, []).append(mark)

    def entry(name: str, group: list[Mark]) -> dict[str, Any]:
        found = scores(group) | {"split": {key: _with_bounds(part, attempts) for key, part in by_column(group).items()}}
        if name == "demos":
            settings = grouped(group, lambda mark: mark.labels["setting"])
            found["settings"] = {key: _with_bounds(part, attempts) for key, part in settings.items()}
        return found

    def in_order(name: str) -> list[str]:
        return list(groups[name]) if name in ("setting", "demos") else sorted(groups[name], key=natural_order)

    names = [name for name in groups if name != "rung" and (name in _ALWAYS or len(groups[name]) <= MOST_LABELS)]
    return {f"by_{name}": {label: entry(name, groups[name][label]) for label in in_order(name)} for name in names}


def natural_order(label: str) -> list[str]:
    """9 before 10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", label)]


def _pass_at_k(marks: Sequence[Mark], manifest: Manifest) -> dict[str, Any]:
    """Independent samples are pooled; ranked attempts are taken in their order. One that is missing is wrong."""

    def at(k: int, group: Sequence[Mark]) -> dict[str, Any]:
        if manifest.solver.sampled:
            return _mean([pass_at(k, mark.attempts.count("correct"), manifest.attempts) for mark in group], group)
        return _mean(["correct" in mark.attempts[:k] for mark in group], group)

    ks = [*(k for k in _USUAL_K if k < manifest.attempts), manifest.attempts] if marks else []
    columns = by_column(marks)
    return {str(k): at(k, marks) | {"split": {name: at(k, group) for name, group in columns.items()}} for k in ks}


def _changed_cells(marks: Sequence[Mark]) -> dict[str, Any] | None:
    shares = [(mark.changed_cells, mark) for mark in marks if mark.changed_cells is not None]
    return _mean([share for share, _ in shares], [mark for _, mark in shares]) if shares else None


def _usage(marks: Sequence[Mark], manifest: Manifest) -> dict[str, Any]:
    usage: Counter[str] = Counter()
    models: dict[str, Counter[str]] = defaultdict(Counter)
    for mark in marks:
        usage.update(mark.usage)
        for model, used in mark.models.items():
            models[model].update(used)
    by_model = {model: dict(used) for model, used in models.items()}
    return {"usage": dict(usage), "models": by_model, "cost": cost_of(models, manifest.prices)}
