"""What an ensemble's score must be read beside: its members, their union, and how well its reflector chose."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from causalarc.evaluators.estimates import share_of
from causalarc.evaluators.metrics import Metrics
from causalarc.evaluators.runs import Run
from causalarc.grids.checks import Array
from causalarc.methods.perception.sight import described_exactly

_ACCESS_MARKS = {"class": " †", "unit": " ‡"}
# For each problem: is the vote's answer right, and for a reflector that was asked: its first choice, the vote's
# first choice, and the share of the candidates that it was shown.
_VOTE, _CHOICE, _FAVOURITE, _CHANCE = range(4)


def summary_keys(run: Run, summary: dict[str, Any]) -> dict[str, Any]:
    return {"ensemble": _summarise(run, by_task=summary["arc_rules"] is not None)}


def _summarise(run: Run, by_task: bool) -> dict[str, Any] | None:
    """With `by_task`, members are compared on whole tasks, as is usual for ARC."""
    metrics, manifest = run.metrics, run.manifest
    settings = manifest.solver.settings
    if not {"ensemble", "members", "member_settings"} <= settings.keys():
        return None
    log = _Log(metrics, len(settings["members"]), manifest.attempts)
    for row, (_, result) in enumerate(run.records()):
        if record := result.evidence.get("ensemble"):
            log.add(row, record, [candidate.verdict == "correct" for candidate in result.candidates])
    if not log.seen:
        return None
    members = [
        {
            "name": name,
            "access": settings["member_access"][place],
            "exact": described_exactly(settings["member_settings"][place]),
            "weight": settings["weights"][place],
            "attempts": settings["member_attempts"][place] or manifest.attempts,
            **_scores(log.any[:, place], log.unanswered[:, place], metrics),
            "at_equal_attempts": _scores(log.early[:, place], log.unanswered[:, place], metrics),
            "lapses": dict(log.lapses[place]),
        }
        for place, name in enumerate(_names(settings))
    ]
    tasks = [whole_tasks(right, metrics.task) for right in log.any.T]
    by_none = np.where((log.unanswered != "").all(axis=1), log.unanswered[:, 0], "")
    union = _scores(log.any.sum(axis=1) > 0, by_none, metrics)
    union["tasks"] |= {"correct": int(np.any(tasks, axis=0).sum()), "within_reach": union["tasks"]["correct"]}
    names = list(map(marked_name, members))
    return {
        "method": settings["ensemble"],
        "best_member": max(members, key=lambda member: (member["tasks"]["correct"] * by_task, member["correct"])),
        "union": union,
        "vote": _scores(log.choices[:, _VOTE] > 0, by_none, metrics),
        "members": members,
        "same_prompts": len({own.get("prompts") for own in settings["member_settings"]}) == 1,
        "reflection": _reflection(log, metrics) if "reflector" in settings else None,
        "inner_fallbacks": log.inner_fallbacks,
        "overlap": overlap_and_gain(names, *((tasks, "tasks") if by_task else (list(log.any.T), "problems"))),
    }


def marked_name(member: Mapping[str, Any]) -> str:
    return f"{member['name']}{' ¶' * member['exact']}{_ACCESS_MARKS.get(member['access'], '')}"


class _Log:
    """A problem that was never solved stays wrong for everyone."""

    def __init__(self, metrics: Metrics, members: int, attempts: int) -> None:
        problems, causes = len(metrics), metrics.each(lambda row: row.unanswered or "", object)
        self.unanswered = np.tile(causes[:, None], members)  # why a member gave no answer; empty where it gave one
        self.attempts, self.seen, self.inner_fallbacks = attempts, 0, 0
        self.any, self.early = np.zeros((2, problems, members), bool)
        self.choices = np.zeros((problems, 4))
        self.lapses: list[Counter[str]] = [Counter() for _ in range(members)]
        self.outcomes: Counter[str] = Counter()

    def add(self, row: int, record: Mapping[str, Any], right: Sequence[bool]) -> None:
        self.seen += 1
        for place, member in enumerate(record["members"]):
            hits = [isinstance(pick, int) and right[pick] for pick in member["picks"]]
            self.any[row, place], self.early[row, place] = any(hits), any(hits[: self.attempts])
            self.unanswered[row, place] = _why_unanswered(member)
            self.lapses[place].update(pick for pick in member["picks"] if isinstance(pick, str))
            self.lapses[place].update(["error"] * ("error" in member))
        self.inner_fallbacks += sum(outcome in ("unusable", "failed") for outcome in _inner_outcomes(record))
        self.choices[row, _VOTE] = any(right[: self.attempts])
        if reflection := record.get("reflection"):
            shown, first = reflection.get("shown", []), reflection.get("chosen", [])[:1]
            self.outcomes[reflection["outcome"]] += 1
            self.outcomes.update(["first shown"] * (bool(first) and first == shown[:1]))
            self.outcomes.update(["truncated"] * (reflection.get("lapse") == "truncated"))
            if shown:
                chance = sum(right[place] for place in shown) / len(shown)
                self.choices[row, _CHOICE:] = any(right[place] for place in first), right[0], chance


def _why_unanswered(member: Mapping[str, Any]) -> str:
    if any(pick not in ("truncated", "refused") for pick in member["picks"]):
        return ""
    return "error" if "error" in member else next(iter(member["picks"]), "missing")


def _inner_outcomes(record: Mapping[str, Any]) -> Iterator[str]:
    for member in record["members"]:
        if inner := member.get("evidence", {}).get("ensemble"):
            yield inner.get("reflection", {}).get("outcome")
            yield from _inner_outcomes(inner)


def _reflection(log: _Log, metrics: Metrics) -> dict[str, Any]:
    """A fallback is not the reflector's choice, so it is no success, whatever the vote then made of it."""
    outcomes, could = log.outcomes, log.choices[:, _CHANCE] > 0
    choices, clusters = log.choices[could], metrics.cluster[could]
    fallbacks = outcomes["unusable"] + outcomes["failed"]
    return {
        "asked": outcomes["chose"] + fallbacks,
        "not_asked": outcomes["not asked"],
        "fallbacks": fallbacks,
        "failed_requests": outcomes["failed"],
        "truncated": outcomes["truncated"],
        "chose_first_shown": outcomes["first shown"],
        "chose_right": _share(choices[:, _CHOICE] > 0, clusters),
        "vote_chose_right": _share(choices[:, _FAVOURITE] > 0, clusters),
        "chance": float(choices[:, _CHANCE].mean()) if could.any() else None,
    }


def _scores(right: Array, unanswered: Array, metrics: Metrics) -> dict[str, Any]:
    """As in a run's own summary, `total` leaves out the questions that are counted apart."""

    def among(chosen: Array) -> dict[str, Any] | None:
        return _share(right[chosen], metrics.cluster[chosen], unanswered[chosen])

    columns = metrics.each(lambda row: None if row.apart else row.column, object)
    split = {name: among(columns == name) for name in metrics.where(lambda row: not row.apart).by_column()}
    total, tasks = among(~metrics.each(lambda row: row.apart, bool)), whole_tasks(right, metrics.task)
    return {
        **(among(np.ones(len(right), bool)) or {}),
        "tasks": {"n": len(tasks), "correct": int(tasks.sum())},
        "total": total and total | {"split": split},
    }


def _share(right: Array, clusters: Array, causes: Array | None = None) -> dict[str, Any] | None:
    return share_of(right, clusters, causes) if len(right) else None


def _names(settings: Mapping[str, Any]) -> list[str]:
    """A member that had its pictures described has its reasoner's name, which would hide that help."""
    names = [
        f"{name}, described by {own['perceiver']}" if "perceiver" in own else name
        for name, own in zip(settings["members"], settings["member_settings"], strict=True)
    ]
    return [name if names.count(name) == 1 else f"{name} #{place}" for place, name in enumerate(names, 1)]


def whole_tasks(right: Array, task: Array) -> Array:
    """For each task, whether all its problems are right."""
    solved: Array = np.bincount(np.unique(task, return_inverse=True)[1], ~right) == 0
    return solved


def overlap_and_gain(names: Sequence[str], solved: Sequence[Array], unit: str) -> dict[str, Any]:
    """`gain[a][b]` is what b solves and a does not. Overlap is what both solve, over the smaller of their counts.

    Those that add most to the others come first.
    """
    sets = np.array(solved, dtype=np.int64)
    both = sets @ sets.T
    counts = both.diagonal()
    order = np.argsort(-(counts - both).sum(axis=0), kind="stable")
    both, counts = both[np.ix_(order, order)], counts[order]
    smaller = np.minimum.outer(counts, counts)
    return {
        "unit": unit,
        "n": sets.shape[1],
        "names": [names[place] for place in order],
        "solved": counts.tolist(),
        "union": int(sets.any(axis=0).sum()),
        "both": both.tolist(),
        "overlap": [
            [shared / least if least else None for shared, least in zip(*rows, strict=True)]
            for rows in zip(both.tolist(), smaller.tolist(), strict=True)
        ],
        "gain": (counts - both).tolist(),
    }
