"""Adds up a run. Every problem that was posed is in the denominator, whatever became of it."""

import re
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from causalarc.evaluators.accounts import parse_call
from causalarc.evaluators.comparisons import between_demos, between_rungs
from causalarc.evaluators.journal import read_journal
from causalarc.evaluators.marks import Mark
from causalarc.evaluators.program_summary import summarise_programs
from causalarc.evaluators.records import ALWAYS, Manifest
from causalarc.evaluators.statistics import pass_at
from causalarc.evaluators.tally import NameSet, Spending, Tally
from causalarc.models.costs import cost_of

SUMMARY_FORMAT = "causalarc-summary/1"
MOST_LABELS = 200  # a tag with more values than this is an id, not a group
_ALWAYS = ("setting", "demos", "theme")
_USUAL_K = (1, 2, 3, 4, 5, 8, 10, 16, 32, 64, 100, 128, 256, 1000)


def summarise(tally: Tally, manifest: Manifest) -> dict[str, Any]:
    counted, apart = tally.where(lambda mark: not mark.apart), tally.where(lambda mark: mark.apart)
    verdicts = tally.count(lambda mark: [mark.verdict])
    columns = _by_column(counted, manifest.attempts)
    return {
        "format": SUMMARY_FORMAT,
        **_about([mark for mark, _ in tally.counted()], manifest),
        **scores(tally),
        "errors": verdicts["error"],
        "unfinished": len(tally.where(lambda mark: mark.error is not None)),
        "verdicts": dict(verdicts),
        "attempt_verdicts": dict(tally.count(lambda mark: mark.attempts)),
        "tasks": _tasks(tally),
        "by_rung": {rung: columns[rung] for rung in counted.where(lambda mark: mark.rung).by_column()},
        "total": scores(counted) | {"split": columns} if counted else None,
        "apart": scores(apart) if apart else None,
        "uncertified": len(tally.where(lambda mark: mark.uncertified)),
        **_breakdowns(counted, manifest.attempts),
        "pass_at_k": _pass_at_k(counted, manifest),
        "changed_cells": _changed_cells(counted),
        "programs": summarise_programs(counted),
        "sandbox": manifest.sandbox and manifest.sandbox.model_dump(),
        "differences": {"rungs": between_rungs(counted), "demos": between_demos(counted)},
        **_usage(tally.spending, manifest),
    }


def origins(calls: Path) -> dict[str, Any]:
    """What the server said it was, for each model that was asked for, and how many replies another run had made."""
    served_by: dict[str, Counter[str]] = defaultdict(Counter)
    reused, shared = 0, NameSet()
    for _, call in read_journal(calls, parse_call):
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


def scores(tally: Tally) -> dict[str, Any]:
    return tally.share(lambda mark: mark.right)


def _by_column(tally: Tally, attempts: int) -> dict[str, Any]:
    return {column: _with_bounds(group, attempts) for column, group in tally.by_column().items()}


def _with_bounds(tally: Tally, attempts: int) -> dict[str, Any]:
    """With what could be scored without the rung's evidence, and without any rule."""
    found = scores(tally) | {"clusters": len(np.unique(tally.cluster))}
    if bounded := tally.where(lambda mark: mark.ceiling is not None):
        ceilings = bounded.each(lambda mark: mark.ceiling_with(attempts))
        found |= {"ceiling": fmean(ceilings), "ceiling_n": len(ceilings)}
    if uncertified := tally.where(lambda mark: mark.uncertified):
        found["uncertified"] = len(uncertified)
    if tried := tally.count(lambda mark: mark.shortcuts):
        hits = tally.count(lambda mark: [name for name, right in mark.shortcuts.items() if right])
        labelled = tally.count(lambda mark: mark.shortcuts if mark.labels["setting"] == "classify" else ())
        constants = sorted((name for name in labelled if name.startswith(ALWAYS)), key=hits.__getitem__, reverse=True)
        if attempts > 1 and len(constants) > 1:  # labels are few, so naming them in turn is a shortcut too
            in_turn = f"{min(attempts, len(constants))} labels in turn"
            hits[in_turn] = tried[in_turn] = sum(hits[name] for name in constants[:attempts])
        name = max(tried, key=hits.__getitem__)
        found["best_shortcut"] = {"name": name, "correct": hits[name], "accuracy": hits[name] / len(tally)}
    return found


def _about(marks: list[Mark], manifest: Manifest) -> dict[str, Any]:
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


def _tasks(tally: Tally) -> dict[str, Any]:
    members = np.unique(tally.task, return_inverse=True)[1]
    fraction = fmean(np.bincount(members, tally.right) / np.bincount(members))
    return tally.share_of_units(lambda mark: mark.right, tally.task) | {"fraction": fraction}


def _breakdowns(tally: Tally, attempts: int) -> dict[str, Any]:
    labels: dict[str, set[str]] = {name: set() for name in _ALWAYS}
    for name, label in tally.count(lambda mark: mark.labels.items()):
        labels.setdefault(name, set()).add(label)

    def entry(name: str, group: Tally) -> dict[str, Any]:
        found = scores(group) | {"split": _by_column(group, attempts)}
        if name == "demos":
            settings = group.grouped(lambda mark: mark.labels["setting"])
            found["settings"] = {key: _with_bounds(part, attempts) for key, part in settings.items()}
        return found

    def entries(name: str) -> dict[str, Any]:
        groups = tally.grouped(lambda mark: mark.labels.get(name))
        order = list(groups) if name in ("setting", "demos") else sorted(groups, key=natural_order)
        return {label: entry(name, groups[label]) for label in order}

    names = [name for name in labels if name != "rung" and (name in _ALWAYS or len(labels[name]) <= MOST_LABELS)]
    return {f"by_{name}": entries(name) for name in names}


def natural_order(label: str) -> list[str]:
    """9 before 10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", label)]


def _pass_at_k(tally: Tally, manifest: Manifest) -> dict[str, Any]:
    """Independent samples are pooled; ranked attempts are taken in their order. One that is missing is wrong."""

    def at(k: int, group: Tally) -> dict[str, Any]:
        if manifest.solver.sampled:
            return group.mean(lambda mark: pass_at(k, mark.attempts.count("correct"), manifest.attempts))
        return group.mean(lambda mark: "correct" in mark.attempts[:k])

    ks = [*(k for k in _USUAL_K if k < manifest.attempts), manifest.attempts] if tally else []
    columns = tally.by_column()
    return {str(k): at(k, tally) | {"split": {name: at(k, group) for name, group in columns.items()}} for k in ks}


def _changed_cells(tally: Tally) -> dict[str, Any] | None:
    changed = tally.where(lambda mark: mark.changed_cells is not None)
    return changed.mean(lambda mark: mark.changed_cells) if changed else None


def _usage(spending: Spending, manifest: Manifest) -> dict[str, Any]:
    by_model = {model: dict(used) for model, used in spending.models.items()}
    return {"usage": dict(spending.usage), "models": by_model, "cost": cost_of(spending.models, manifest.prices)}
