"""Adds up a run. Every problem that was asked is in the denominator, whatever became of it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from causalarc.evaluators.accounts import parse_call
from causalarc.evaluators.comparisons import between_demos, between_rungs
from causalarc.evaluators.estimates import interrupted
from causalarc.evaluators.horizon.summary import horizons
from causalarc.evaluators.logs import NameSet, read_log
from causalarc.evaluators.metrics import Metrics, Spending
from causalarc.evaluators.records import Manifest
from causalarc.evaluators.rows import ResultRow, natural_order
from causalarc.evaluators.statistics import pass_at, share_interval
from causalarc.models.costs import cost_of
from causalarc.questions.interface import ALWAYS, Detail
from causalarc.questions.registry import built_in, logged_type

SUMMARY_FORMAT = "causalarc-summary/1"
MOST_LABELS = 200  # a tag with more values than this is an id, not a group
NO_SCORE = (
    "its tasks have no solutions, so it has no score; export its attempts with `causalarc export --format submission`"
)
_ALWAYS = ("setting", "demos", "theme")
_USUAL_K = (1, 2, 3, 4, 5, 8, 10, 16, 32, 64, 100, 128, 256, 1000)


def summarise(metrics: Metrics, manifest: Manifest) -> dict[str, Any]:
    counted, apart = metrics.where(lambda row: not row.apart), metrics.where(lambda row: row.apart)
    columns = _by_column(counted, manifest.attempts)
    return {
        "format": SUMMARY_FORMAT,
        **_about([row for row, _ in metrics.counted()], manifest),
        **scores(metrics),
        **_outcomes(metrics),
        "attempt_verdicts": dict(metrics.count(lambda row: row.attempts)),
        "tasks": _tasks(metrics),
        "by_rung": {rung: columns[group.first.column] for rung, group in counted.by_rung().items()},
        "total": scores(counted) | {"split": columns} if counted else None,
        "apart": scores(apart) if apart else None,
        "uncertified": len(metrics.where(lambda row: row.uncertified)),
        "horizon": horizons(counted, manifest),
        **_breakdowns(counted, manifest.attempts),
        "pass_at_k": _pass_at_k(counted, manifest),
        "details": _details(counted),
        **_of_kinds(counted),
        **metrics.mistakes.summary(),
        "sandbox": manifest.sandbox and manifest.sandbox.model_dump(),
        "differences": {"rungs": between_rungs(counted), "demos": between_demos(counted)},
        **_usage(metrics.spending, manifest),
    }


def origins(calls: Path) -> dict[str, Any]:
    """What the server said it was, for each model that was asked for, and how many replies another run had made."""
    served_by: dict[str, Counter[str]] = defaultdict(Counter)
    reused, shared = 0, NameSet()
    for _, call in read_log(calls, parse_call):
        if call is None or call.key in shared:  # several problems log one description of a picture
            continue
        if call.shared:
            shared.add(call.key)
        reused += call.cached
        if call.reply.served_by:
            served_by[call.model][call.reply.served_by] += 1
    changed = any(len(names) > 1 for names in served_by.values())
    return {
        "served_by": {model: dict(names) for model, names in served_by.items()},
        "model_changed": changed,
        "reused": reused,
    }


def scores(metrics: Metrics) -> dict[str, Any]:
    return metrics.share(lambda row: row.right)


def _outcomes(metrics: Metrics) -> dict[str, Any]:
    verdicts = metrics.count(lambda row: [row.verdict])
    return {
        "errors": verdicts["error"],
        "unfinished": len(metrics.where(lambda row: row.error is not None)),
        "verdicts": dict(verdicts),
    }


def _by_column(metrics: Metrics, attempts: int) -> dict[str, Any]:
    return {column: _with_bounds(group, attempts) for column, group in metrics.by_column().items()}


def _with_bounds(metrics: Metrics, attempts: int) -> dict[str, Any]:
    """With what could be scored without the rung's evidence, and without any rule."""
    found = scores(metrics) | {"clusters": len(np.unique(metrics.cluster))}
    if bounded := metrics.where(lambda row: row.ceiling is not None):
        ceilings = bounded.each(lambda row: row.ceiling_with(attempts))
        found |= {"ceiling": fmean(ceilings), "ceiling_n": len(ceilings)}
    if uncertified := metrics.where(lambda row: row.uncertified):
        found["uncertified"] = len(uncertified)
    if tried := metrics.count(lambda row: row.shortcuts):
        hits = metrics.count(lambda row: [name for name, right in row.shortcuts.items() if right])
        labelled = metrics.count(lambda row: row.shortcuts if row.question_type.few_answers else ())
        constants = sorted((name for name in labelled if name.startswith(ALWAYS)), key=hits.__getitem__, reverse=True)
        if attempts > 1 and len(constants) > 1:  # labels are few, so naming them in turn is a shortcut too
            in_turn = f"{min(attempts, len(constants))} labels in turn"
            hits[in_turn] = tried[in_turn] = sum(hits[name] for name in constants[:attempts])
        name = max(tried, key=hits.__getitem__)
        found["best_shortcut"] = {"name": name, "correct": hits[name], "accuracy": hits[name] / len(metrics)}
    return found


def _about(rows: list[ResultRow], manifest: Manifest) -> dict[str, Any]:
    def distinct(tag: str) -> list[str]:
        return list(dict.fromkeys(str(row.tags[tag]) for row in rows if row.tags.get(tag)))

    # Tasks from outside a release make it another benchmark, and the name must say so.
    releases, whole = distinct("release"), all(row.tags.get("release") for row in rows)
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


def _tasks(metrics: Metrics) -> dict[str, Any]:
    members = np.unique(metrics.task, return_inverse=True)[1]
    fraction = fmean(np.bincount(members, metrics.right) / np.bincount(members))
    whole = metrics.share_of_units(lambda row: row.right, metrics.task)
    return whole | {"fraction": fraction if whole["answered"] else None}


def _breakdowns(metrics: Metrics, attempts: int) -> dict[str, Any]:
    labels: dict[str, set[str]] = {name: set() for name in _ALWAYS}
    for name, label in metrics.count(lambda row: row.labels.items()):
        labels.setdefault(name, set()).add(label)

    def entry(name: str, group: Metrics) -> dict[str, Any]:
        found = scores(group) | {"split": _by_column(group, attempts)}
        if name == "demos":
            settings = group.grouped(lambda row: row.labels["setting"])
            found["settings"] = {key: _with_bounds(part, attempts) for key, part in settings.items()}
        return found

    def entries(name: str) -> dict[str, Any]:
        groups = metrics.grouped(lambda row: row.labels.get(name))
        order = list(groups) if name in ("setting", "demos") else sorted(groups, key=natural_order)
        return {label: entry(name, groups[label]) for label in order}

    names = [name for name in labels if name != "rung" and (name in _ALWAYS or len(labels[name]) <= MOST_LABELS)]
    return {f"by_{name}": entries(name) for name in names}


def _pass_at_k(metrics: Metrics, manifest: Manifest) -> dict[str, Any]:
    """Independent samples are pooled; ranked attempts are taken in their order. One that is missing is wrong."""

    def at(k: int, group: Metrics) -> dict[str, Any]:
        if manifest.solver.sampled:
            return group.mean(lambda row: pass_at(k, row.attempts.count("correct"), manifest.attempts))
        return group.mean(lambda row: "correct" in row.attempts[:k])

    ks = [*(k for k in _USUAL_K if k < manifest.attempts), manifest.attempts] if metrics else []
    columns = metrics.by_column()
    return {str(k): at(k, metrics) | {"split": {name: at(k, group) for name, group in columns.items()}} for k in ks}


def _details(metrics: Metrics) -> dict[str, Any]:
    """The mean of each detail that a column's kind declares, and of the score itself where it has degrees."""

    def mean(group: Metrics, detail: Detail, value: Callable[[ResultRow], float]) -> dict[str, Any]:
        values = group.each(value)
        interval = list(share_interval(values, group.cluster)) if detail.share else None
        return {"title": detail.title, "n": len(group), "mean": fmean(values), "interval": interval}

    def of_column(group: Metrics) -> dict[str, Any]:
        found, finished = {}, group.part(~interrupted(group.causes))
        if finished.where(lambda row: 0 < row.score < 1):
            found["score"] = mean(finished, Detail("mean score"), lambda row: row.score)
        for name, detail in group.first.question_type.details.items():
            value = partial(_detail_of, name)
            if measured := group.part(~np.isnan(group.each(value))):
                found[name] = mean(measured, detail, value)
        return found

    return {column: found for column, group in metrics.by_column().items() if (found := of_column(group))}


def _detail_of(name: str, row: ResultRow) -> float:
    return row.details.get(name, np.nan)


def _of_kinds(metrics: Metrics) -> dict[str, Any]:
    """What kinds of question add up for themselves. A built-in kind's key is always there."""
    groups = metrics.grouped(lambda row: row.question_type.summary_key)
    absent = {kind.summary_key: None for kind in built_in() if kind.summary_key}
    return absent | {key: group.first.question_type.summarise(group) for key, group in groups.items()}


def _usage(spending: Spending, manifest: Manifest) -> dict[str, Any]:
    by_model = {model: dict(used) for model, used in spending.models.items()}
    return {"usage": dict(spending.usage), "models": by_model, "cost": cost_of(spending.models, manifest.prices)}


def unscored_summary(metrics: Metrics, manifest: Manifest) -> dict[str, Any]:
    """For tasks whose answers are not known, such as Kaggle's test split: a summary with null for every score."""
    return {
        "format": SUMMARY_FORMAT,
        "solver": manifest.solver.name,
        "attempts": manifest.attempts,
        "fingerprint": manifest.fingerprint,
        "scored": False,
        "n": manifest.n,
        "correct": None,
        "accuracy": None,
        **_outcomes(metrics),
        "tasks": {"n": len(np.unique(metrics.task)), "correct": None, "fraction": None},
        "by_rung": {},
        "by_setting": {},
        "by_theme": {},
        **_usage(metrics.spending, manifest),
    }


def is_arc_style(summary: Mapping[str, Any], manifest: Manifest) -> bool:
    """Whether the run's problems are its tasks' test inputs, each asked once."""
    once = len(summary["by_demos"]) == 1 and manifest.prompts.get("replicates", 1) == 1
    return [logged_type(name).arc_test for name in summary["by_setting"]] == [True] and once and not summary["apart"]


def arc_rules(summary: Mapping[str, Any], manifest: Manifest) -> dict[str, Any] | None:
    """The three ways in which ARC scores are added up. They differ wherever a task has several test inputs."""
    if not is_arc_style(summary, manifest):
        return None
    tasks = summary["tasks"]
    points = round((tasks["fraction"] or 0) * tasks["n"], 9)
    return {
        "whole_task": {key: tasks[key] for key in ("n", "correct", "accuracy")},
        "task_fraction": {"n": tasks["n"], "correct": points, "accuracy": tasks["fraction"]},
        "per_grid": {key: summary[key] for key in ("n", "correct", "accuracy")},
    }
