"""All that attribution has to say of some runs, as JSON data."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from causalarc.errors import InputError, unknown
from causalarc.evaluators.runs import Run
from causalarc.methods.attribution.judging import Judging
from causalarc.methods.attribution.labelling import Labelling, labellings
from causalarc.methods.attribution.statistics import agreements, summary_of, transitions
from causalarc.methods.attribution.steps import METHODS, Method
from causalarc.models.chat import Model
from causalarc.models.costs import Price

_HOW = "evaluate with --checked, or attribute with --judge or --import"


def attribute(
    runs: Run | Path | str | Iterable[Run | Path | str],
    *,
    method: str | None = None,
    judge: Model | None = None,
    sample: int | None = None,
    seed: int = 0,
    workers: int = 1,
    prices: Mapping[str, tuple[float, float]] | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """The error tables of some runs, and the transitions from each to the next, as `attribute --json` prints them.

    A `judge` first labels the wrong answers that it has not labelled yet, of all the problems or of a `sample`.
    """
    listed = [
        run if isinstance(run, Run) else Run(run) for run in ([runs] if isinstance(runs, Run | Path | str) else runs)
    ]
    if sample is not None and judge is None:
        raise InputError("sample goes with a judge")
    if judge is not None:
        refuse_other_items(listed)
        priced = {model: Price(*price) for model, price in (prices or {}).items()}
        for run in listed:
            Judging(run, judge, sample, seed, priced, overwrite=overwrite).label(workers)
    return overview(listed, method)


def refuse_other_items(runs: Sequence[Run]) -> None:
    """Before a judge is paid."""
    for first, second in pairwise(runs):
        ids = [{asked.id for asked in run.problems()} for run in (first, second)]
        if first.manifest.fingerprint != second.manifest.fingerprint or ids[0] != ids[1]:
            raise InputError(f"no transitions from {first.path} to {second.path}: their items differ")


def overview(runs: Sequence[Run], method: str | None = None, strict: bool = True) -> dict[str, Any]:
    """Unless `strict`, a run with no labels is passed over, and two that cannot be compared are listed as refused."""
    if method is not None and method not in METHODS:
        raise InputError(unknown("method", method, METHODS))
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
