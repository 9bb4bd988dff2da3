"""What the labels of some runs show: error tables, the agreement of two labellings, and transitions."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations, pairwise
from typing import Any

from causalarc.errors import InputError, brief
from causalarc.evaluators.runs import Run
from causalarc.evaluators.statistics import share_interval
from causalarc.methods.attribution.labelling import Label, Labelling, labellings
from causalarc.methods.attribution.steps import APART, CORRECT, LABELS, STEPS, Method
from causalarc.problems.problem import RUNGS

_HOW = "evaluate with --checked, or attribute with --judge or --import"


def overview(runs: Sequence[Run], method: str | None = None, strict: bool = True) -> dict[str, Any]:
    """Unless `strict`, a run with no labels is passed over, and two that cannot be compared are listed as refused."""
    entries, flows, refused = [], [], []
    labelled: list[tuple[int, dict[Method, Labelling]]] = []
    for place, run in enumerate(runs):
        found = {name: one for name, one in labellings(run).items() if method in (None, name)}
        usable = {name: one for name, one in found.items() if one.labels}
        stale = {name: one.stale for name, one in found.items() if one.stale}
        if usable:
            labelled.append((place, usable))
        elif strict:
            lack = (
                "its labels were made on other results"
                if stale
                else f"it has no {f'{method} ' if method else ''}labels"
            )
            raise InputError(f"{run.path}: {lack}; {_HOW}")
        methods = {name: summary_of(one) for name, one in usable.items()}
        about = {"path": str(run.path), "solver": run.manifest.solver.name, "n": run.manifest.n}
        entries.append(about | {"methods": methods, "agreement": agreements(usable), "stale": stale})
    for (first, before), (second, after) in pairwise(labelled):
        try:
            flows.append({"from": first, "to": second, **transitions((runs[first], runs[second]), before, after)})
        except InputError as error:
            if strict:
                raise
            refused.append(str(error))
    return {"runs": entries, "transitions": flows} | ({} if strict else {"refused": refused})


def error_table(labels: Sequence[Label]) -> dict[str, Any]:
    """Shares are of all the errors, those counted apart too, so that setting some aside cannot swell a step."""
    errors, counts = [label for label in labels if label.value != CORRECT], Counter(label.value for label in labels)

    def share(values: Iterable[str]) -> dict[str, Any]:
        hits = [label.value in values for label in errors]
        if not errors:
            return {"n": 0, "share": None, "interval": None}
        interval = share_interval(hits, [label.cluster for label in errors])
        return {"n": sum(hits), "share": sum(hits) / len(errors), "interval": list(interval)}

    return {
        "n": len(labels),
        "correct": counts[CORRECT],
        "errors": len(errors),
        "steps": {step: share([step]) for step in STEPS},
        "perceptual": share(["demo", "test"]),
        "apart": share(APART) | {"reasons": {reason: counts[reason] for reason in APART if counts[reason]}},
    }


def summary_of(labelling: Labelling) -> dict[str, Any]:
    labels = list(labelling.labels.values())
    rungs = {rung: [label for label in labels if label.rung == rung] for rung in RUNGS}
    found = {
        "by": list(labelling.by),
        **error_table(labels),
        "by_rung": {rung: error_table(some) for rung, some in rungs.items() if some},
    }
    if labelling.method == "checked":
        found["checks"] = {verdict: _checks(labelling, verdict) for verdict in ("correct", "wrong")}
    if labelling.method == "judged":
        found |= {"usage": dict(labelling.usage), "cost": labelling.cost}
    return found | {"labels": {name: {"label": it.value, "note": it.note} for name, it in labelling.labels.items()}}


def _checks(labelling: Labelling, verdict: str) -> dict[str, dict[str, int]]:
    findings = {"right": True, "wrong": False, "not_shown": None}
    return {s: {name: labelling.checks[verdict, s, it] for name, it in findings.items()} for s in STEPS[:-1]}


def agreements(labellings: Mapping[Method, Labelling]) -> list[dict[str, Any]]:
    """Over the errors that both gave a step. Every way agrees on a right answer, so those would only flatter."""
    found = []
    for first, second in combinations(labellings.values(), 2):
        pairs = [pair for pair in _joined(first, second) if pair[0].value != CORRECT]
        both = [(a, b) for a, b in pairs if a.value in STEPS and b.value in STEPS]
        same, matrix = [a.value == b.value for a, b in both], _matrix(both, STEPS)
        interval = list(share_interval(same, [a.cluster for a, _ in both])) if both else None
        counts = {"n": len(both), "agreed": sum(same), "left_out": len(pairs) - len(both)}
        scores = {"share": sum(same) / len(both) if both else None, "interval": interval, "kappa": kappa(matrix)}
        found.append({"between": [first.method, second.method], **counts, **scores, "matrix": matrix})
    return found


def kappa(matrix: Sequence[Sequence[int]]) -> float | None:
    """Cohen's. None where chance alone gives full agreement, as when both use one label only."""
    n, agreed = sum(map(sum, matrix)), sum(row[k] for k, row in enumerate(matrix))
    chance = sum(sum(row) * sum(column) for row, column in zip(matrix, zip(*matrix, strict=True), strict=True))
    return (n * agreed - chance) / (n * n - chance) if chance < n * n else None


def transitions(
    runs: tuple[Run, Run], first: Mapping[Method, Labelling], second: Mapping[Method, Labelling]
) -> dict[str, Any]:
    """Rows are the first run's labels. Both must be labelled in one way, or a flow could be that of the labeller."""
    refusal = f"no transitions from {runs[0].path} to {runs[1].path}"
    if runs[0].manifest.fingerprint != runs[1].manifest.fingerprint:
        raise InputError(f"{refusal}: they are on different tasks")
    shared = [method for method in first if method in second]
    if not shared:
        raise InputError(f"{refusal}: one is {' and '.join(first)}, and the other {' and '.join(second)}")
    method = next((method for method in shared if first[method].labels.keys() == second[method].labels.keys()), None)
    if method is None:
        odd = sorted(first[shared[0]].labels.keys() ^ second[shared[0]].labels.keys())
        raise InputError(f"{refusal}: their items differ; only one has {brief(odd[0], 100)}, of {len(odd)} such")
    pairs = _joined(first[method], second[method])
    matrix = _matrix([(a, b) for a, b in pairs if a.value in LABELS and b.value in LABELS], LABELS)
    n = sum(map(sum, matrix))
    return {"method": method, "labels": list(LABELS), "matrix": matrix, "n": n, "left_out": len(pairs) - n}


def _joined(first: Labelling, second: Labelling) -> list[tuple[Label, Label]]:
    return [(label, second.labels[name]) for name, label in first.labels.items() if name in second.labels]


def _matrix(pairs: Iterable[tuple[Label, Label]], order: Sequence[str]) -> list[list[int]]:
    counts = Counter((a.value, b.value) for a, b in pairs)
    return [[counts[row, column] for column in order] for row in order]
