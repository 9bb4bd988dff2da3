"""`causalarc.attribute`: gives runs their labels, and says what the labels show."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from causalarc import interrupts
from causalarc.errors import InputError, notices, unknown, whole_number
from causalarc.evaluators.runs import Run
from causalarc.files import atomic_write, refuse_existing
from causalarc.methods.attribution.judging import Judging
from causalarc.methods.attribution.overview import overview
from causalarc.methods.attribution.report import flow_figure
from causalarc.methods.attribution.spreadsheets import export_sample, import_labels
from causalarc.methods.attribution.steps import METHODS
from causalarc.models.chat import Model
from causalarc.models.costs import priced
from causalarc.reports import captions

SAMPLE = 50  # as in the paper
_PICTURES = (".svg", ".png", ".pdf")


@interrupts.listening()
def attribute(
    runs: Run | Path | str | Iterable[Run | Path | str],
    *,
    method: str | None = None,
    judge: Model | None = None,
    export: Path | str | None = None,
    labels: Path | str | None = None,
    sample: int | None = None,
    seed: int = 0,
    flow: Path | str | None = None,
    workers: int = 1,
    prices: Mapping[str, tuple[float, float]] | None = None,
    budget: float | None = None,
    dry_run: bool = False,
    progress: bool = True,
    overwrite: bool = False,
) -> dict[str, Any]:
    """The error tables of some runs, and the transitions from each to the next, as `attribute --json` prints them.

    A `judge` first labels the wrong answers that it has not labelled yet, of all the problems or of a `sample`. If it
    fails on some, `unjudged` counts them. With `dry_run` its requests are only counted. `export` names a CSV file for
    a sample to label, and nothing else is done; `labels` names such a file to read back. `flow` names a picture of
    the transitions.
    """
    given = [runs] if isinstance(runs, Run | Path | str) else runs
    listed = [run if isinstance(run, Run) else Run(run) for run in given]
    sources = {"--export": export, "--import": labels, "--judge": judge}
    doing = [flag for flag, source in sources.items() if source is not None]
    if len(doing) > 1:
        raise InputError(f"{' and '.join(doing)} do not go together")
    if len(listed) != 1 and doing and judge is None:
        raise InputError(f"{doing[0]} takes one run")
    if sample is not None and judge is None and export is None:
        raise InputError("--sample goes with --judge or --export")
    if judge is None and (dry_run or budget is not None):
        raise InputError(f"{'--dry-run' if dry_run else '--budget'} goes with --judge")
    if method is not None and method not in METHODS:
        raise InputError(unknown("method", method, METHODS))
    if flow and (len(listed) < 2 or Path(flow).suffix.lower() not in _PICTURES):
        raise InputError(f"{flow}: --flow needs two runs or more, and a name that ends in {', '.join(_PICTURES)}")
    if flow and not overwrite:
        refuse_existing(Path(flow))

    if export is not None:
        return export_sample(listed[0], Path(export), SAMPLE if sample is None else sample, seed, overwrite)
    if labels is not None:
        notices.info(f"Read {import_labels(listed[0], Path(labels), overwrite)} labels from {labels}")
    unjudged = 0
    if judge is not None:
        _refuse_other_items(listed)
        judgings = [Judging(run, judge, sample, seed, priced(prices), budget, overwrite) for run in listed]
        if dry_run:
            return {"runs": [{"path": str(judging.run.path), **judging.dry_run()} for judging in judgings]}
        unjudged = sum(judging.label(whole_number("--workers", workers, 1), progress) for judging in judgings)
    if unjudged:
        notices.warning(f"{unjudged} wrong answers are not judged yet. The same command judges only those.")
    # A judge that failed may have left a run with no labels, which is no fault of usage.
    found = overview(listed, method, strict=not unjudged)
    if flow and found["transitions"]:
        with atomic_write(Path(flow), overwrite) as file:
            file.write(flow_figure(found["transitions"], captions.labels(listed), Path(flow).suffix.lower()))
        notices.info(f"Wrote {flow}")
    return found | ({"unjudged": unjudged} if unjudged else {})


def _refuse_other_items(runs: Sequence[Run]) -> None:
    """Before a judge is paid."""
    for first, second in pairwise(runs):
        ids = [{asked.id for asked in run.problems()} for run in (first, second)]
        if first.manifest.fingerprint != second.manifest.fingerprint or ids[0] != ids[1]:
            raise InputError(f"no transitions from {first.path} to {second.path}: their items differ")
