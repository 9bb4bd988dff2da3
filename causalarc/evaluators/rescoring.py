"""Scores a run again from its own log, with this release's readers and scorers, and with no calls."""

import shutil
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from causalarc.errors import InputError, unknown
from causalarc.evaluators.folder import held, install
from causalarc.evaluators.journal import Journal
from causalarc.evaluators.records import CALLS, MANIFEST, NOT_RUN, PROBLEMS, RESULTS, Asked, Judged, Result
from causalarc.evaluators.runs import Run
from causalarc.evaluators.scoring import judge
from causalarc.files import beside, refuse_existing
from causalarc.problems.forms import FORMS, Form
from causalarc.problems.solving import Attempt, Solution, read_reply
from causalarc.version import __version__


def rescore(run: Run, out: Path, overwrite: bool = False) -> Run:
    """The old run is left as it is."""
    if out.exists() and out.samefile(run.path):
        raise InputError(f"{out}: it is the run that is being read; write to another folder")
    if (out / MANIFEST).exists() and not overwrite:
        refuse_existing(out)
    results = [_again(asked, result, run) for asked, result in run.records() if result.error != NOT_RUN]
    with held(out):
        problems = shutil.copyfile(run.path / PROBLEMS, beside(out / PROBLEMS))
        install(out, run.manifest.model_copy(update={"rescored_by": __version__}), problems, fresh=True)
        if (run.path / CALLS).exists():
            shutil.copyfile(run.path / CALLS, out / CALLS)
        with closing(Journal(out / RESULTS)) as log:
            for result in results:
                log.append(result.model_dump(exclude_defaults=True))
    return Run(out)


def _again(asked: Asked, result: Result, run: Run) -> Result:
    if asked.form not in FORMS:
        raise InputError(f"{run.path / PROBLEMS}: {unknown('form of answer', asked.form, FORMS)}")
    form = FORMS[asked.form]
    solution = Solution([_attempt(form, old, run.manifest.solver.sampled) for old in result.attempts], result.error)
    new = judge(asked.id, form, asked.expected, solution, run.manifest.attempts, result.models)
    return new.model_copy(update={"usage": result.usage})


def _attempt(form: Form, old: Judged, sampled: bool) -> Attempt:
    """Only a sampled solver's replies are read again: another may have turned or chosen among them."""
    lapse = old.verdict if old.verdict == "truncated" or old.verdict == "refused" else None
    attempt = read_reply(form, old.reply, lapse) if sampled else Attempt(old.value, old.reply, lapse)
    return replace(attempt, evidence=old.evidence)
