"""Combines finished runs, if they can be combined."""

from collections.abc import Mapping, Sequence
from hashlib import file_digest
from pathlib import Path
from typing import Any

from causalarc.errors import InputError
from causalarc.evaluators.records import RESULTS
from causalarc.evaluators.rescoring import limits_of
from causalarc.evaluators.runs import Run
from causalarc.methods.ensembles.arbiter import Arbiter, Seat
from causalarc.methods.ensembles.combination import Combination
from causalarc.models.chat import Model
from causalarc.models.costs import Price
from causalarc.sandbox.runner import Runner

_DECIDE_THE_PROBLEMS = ("demos", "pairs", "replicates")


def combine(
    runs: Sequence[Run | Path | str], out: Path | str, *, workers: int = 1, overwrite: bool = False, **choices: Any
) -> Run:
    """An ensemble of finished runs, with no new calls to their solvers. `choices` are those of `combination_of`."""
    return combination_of(open_runs(runs), Path(out), **choices).run(Path(out), workers, overwrite)


def open_runs(runs: Sequence[Run | Path | str]) -> list[Run]:
    for run in runs:
        if not isinstance(run, Run) and Path(run).is_file():
            raise InputError(
                f"{run}: not a run, which is a folder; save a submission as one: score SOURCE --submission FILE -o RUN"
            )
    return [run if isinstance(run, Run) else Run(run) for run in runs]


def combination_of(
    runs: Sequence[Run],
    out: Path | None,
    *,
    reflector: Model | None = None,
    weights: Sequence[float] = (),
    evidence: bool = False,
    attempts: int | None = None,
    order_seed: int = 0,
    name: str | None = None,
    prices: Mapping[str, tuple[float, float]] | None = None,
    budget: float | None = None,
    runner: Runner | None = None,
) -> Combination:
    """By default it votes, and has as many attempts as the run with the fewest."""
    seats = _seats(runs, weights)
    if out and out.exists() and any(out.samefile(run.path) for run in runs):
        raise InputError(f"{out}: it is one of the runs that are being read; write to another folder")
    arbiter = Arbiter(seats, reflector, evidence, order_seed, runner or Runner(limits_of(runs[0])))
    allowed = min(run.manifest.attempts for run in runs) if attempts is None else attempts
    priced = {model: Price(*price) for model, price in (prices or {}).items()}
    return Combination(runs, arbiter, name or arbiter.name, allowed, priced, budget, arbiter.runner)


def _seats(runs: Sequence[Run], weights: Sequence[float]) -> list[Seat]:
    if len(runs) < 2:
        raise InputError("an ensemble needs two or more runs")
    if weights and len(weights) != len(runs):
        raise InputError(f"give one weight for each run: there are {len(runs)} runs and {len(weights)} weights")
    for place, run in enumerate(runs):
        if any(run.path.samefile(other.path) for other in runs[:place]):
            raise InputError(f"{run.path}: it is named twice; give it a higher weight instead")
        _refuse_other_data(runs[0], run)
    names = [run.manifest.solver.name for run in runs]
    return [
        Seat(
            name if names.count(name) == 1 else f"{name} ({run.path.resolve().name})",
            float(weight),
            run.manifest.attempts,
            run.manifest.solver.access,
            {**run.manifest.solver.settings, "prompts": run.manifest.digest, "results": _digest(run.path / RESULTS)},
        )
        for name, run, weight in zip(names, runs, weights or [1] * len(runs), strict=True)
    ]


def _refuse_other_data(first: Run, run: Run) -> None:
    ours, theirs = first.manifest, run.manifest
    if ours.fingerprint != theirs.fingerprint:
        data = [f"{manifest.source}, fingerprint {manifest.fingerprint}" for manifest in (theirs, ours)]
        hint = "; check --limit, and whether the source has changed" * (ours.source == theirs.source)
        raise InputError(f"{run.path}: it is on different data ({data[0]}) from {first.path} ({data[1]}){hint}")
    for name in _DECIDE_THE_PROBLEMS:
        if ours.prompts.get(name) != theirs.prompts.get(name):
            raise InputError(f"{run.path}: its problems differ from those of {first.path}, in --{name}")
    if ours.n != theirs.n:
        raise InputError(f"{run.path}: it has {theirs.n} problems, and {first.path} has {ours.n}; check --setting")


def _digest(path: Path) -> str:
    """So that an ensemble is not resumed after a member's answers have changed."""
    if not path.exists():
        return ""
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()[:16]
