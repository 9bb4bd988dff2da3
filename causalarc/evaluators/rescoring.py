"""Scores a run again from its own log, with this release's readers and scorers, and with no calls."""

import shutil
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from causalarc.errors import InputError
from causalarc.evaluators.folder import held, install
from causalarc.evaluators.images import copy_images
from causalarc.evaluators.journal import Journal, journal_line
from causalarc.evaluators.programs import start_sandbox
from causalarc.evaluators.records import (
    CALLS,
    MANIFEST,
    NOT_RUN,
    PROBLEMS,
    RESULTS,
    SANDBOX_FAILED,
    Asked,
    Judged,
    Result,
)
from causalarc.evaluators.runs import Run
from causalarc.evaluators.scorers import form_of
from causalarc.evaluators.scoring import judge
from causalarc.evaluators.threads import map_unordered
from causalarc.files import atomic_write, beside, refuse_existing
from causalarc.problems.forms import Form
from causalarc.problems.solving import Attempt, Solution, read_reply
from causalarc.sandbox.limits import Limits
from causalarc.sandbox.runner import Runner
from causalarc.version import __version__


def limits_of(run: Run) -> Limits | None:
    """What the run's programs were held to, if it has any."""
    try:
        return Limits(**run.manifest.sandbox.limits) if run.manifest.sandbox else None
    except (InputError, TypeError) as error:
        raise InputError(f"{run.path / MANIFEST}: sandbox.limits: {error}") from None


def rescore(run: Run, out: Path, overwrite: bool = False, runner: Runner | None = None, workers: int = 1) -> Run:
    """The old run is left as it is. Programs are run again, and in the sandbox unless `runner` says otherwise."""
    if out.exists() and out.samefile(run.path):
        raise InputError(f"{out}: it is the run that is being read; write to another folder")
    if (out / MANIFEST).exists() and not overwrite:
        refuse_existing(out)
    changes: dict[str, Any] = {"rescored_by": __version__}
    with closing(runner or Runner(limits_of(run))) as programs:
        if run.manifest.sandbox:
            changes["sandbox"] = start_sandbox(programs, workers)
        answered = (record for record in run.records() if record[1].error != NOT_RUN)
        results = list(map_unordered(lambda record: _again(*record, run, programs), answered, workers))
    with held(out):
        problems = shutil.copyfile(run.path / PROBLEMS, beside(out / PROBLEMS))
        install(out, run.manifest.model_copy(update=changes), problems, fresh=True)
        copy_images(run.path, out)
        if (run.path / CALLS).exists():
            shutil.copyfile(run.path / CALLS, out / CALLS)
        with closing(Journal(out / RESULTS)) as log:
            for result in results:
                log.append(result.model_dump(exclude_defaults=True))
    return Run(out)


def rescore_in_place(run: Run, runner: Runner, workers: int) -> None:
    """Before another release resumes a run, so that all its replies are read by one reader."""
    with atomic_write(run.path / RESULTS, overwrite=True) as file:
        answered = (record for record in run.records() if record[1].error != NOT_RUN)
        for result in map_unordered(lambda record: _again(*record, run, runner), answered, workers):
            file.write(journal_line(result.model_dump(exclude_defaults=True)))


def _again(asked: Asked, result: Result, run: Run, runner: Runner) -> Result:
    try:
        form = form_of(asked)
    except InputError as error:
        raise InputError(f"{run.path / PROBLEMS}: {error}") from None
    as_they_came = run.manifest.solver.sampled or run.manifest.solver.reordered
    solvers_error = None if (result.error or "").startswith(SANDBOX_FAILED) else result.error
    attempts = [_attempt(form, old, as_they_came) for old in result.attempts]
    candidates = [_attempt(form, old, False) for old in result.candidates]
    solution = Solution(attempts, solvers_error, evidence=result.evidence, candidates=candidates)
    new = judge(asked.id, form, asked.expected, solution, run.manifest.attempts, result.models, runner, asked.truth)
    return new.model_copy(update={"usage": result.usage})


def _attempt(form: Form, old: Judged, as_it_came: bool) -> Attempt:
    """Only a sampled solver's replies are read again: another may have turned or chosen among them."""
    lapse = old.verdict if old.verdict == "truncated" or old.verdict == "refused" else None
    attempt = read_reply(form, old.reply, lapse) if as_it_came else Attempt(old.value, old.reply, lapse)
    return replace(attempt, evidence=old.evidence)
