"""What `evaluate` does as one job of an array."""

from pathlib import Path

from causalarc.commands.output import conclude, notice, print_json
from causalarc.commands.watching import LiveWatcher
from causalarc.errors import InputError
from causalarc.evaluators.evaluator import Evaluation
from causalarc.evaluators.records import NOT_RUN
from causalarc.evaluators.shares import Share


def do_share(evaluation: Evaluation, out: Path, text: str, workers: int, overwrite: bool, as_json: bool) -> int:
    """Scores are printed only by a job that finds the run whole."""
    if overwrite:
        raise InputError("--overwrite does not go with --shard, since each job would wipe the others' work")
    share = Share.parse(text)
    try:
        with LiveWatcher() as watcher:
            run = evaluation.run_share(out, share, workers, watcher)
    except InputError as error:  # the usual advice would only be refused
        error.args = (str(error).replace("or pass --overwrite", "or remove that run"),)
        raise
    if not (left := len(run.tally.where(lambda mark: mark.error == NOT_RUN))):
        return conclude(run, as_json)
    failed = run.tally.each(lambda mark: mark.error is not None, bool)[share.index :: share.jobs]
    if as_json:
        print_json({"shard": text, "n": len(failed), "unfinished": int(failed.sum()), "not_run": left})
    notice(f"Finished {(~failed).sum()} of this shard's {len(failed)} problems; the run has {left} still to do.")
    return int(failed.any())
