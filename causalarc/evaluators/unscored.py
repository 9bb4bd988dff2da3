"""A run on tasks whose answers are not known, such as Kaggle's test split. It has attempts, and never a score."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from causalarc.evaluators.records import Asked, Manifest, Result
from causalarc.evaluators.summary import SUMMARY_FORMAT
from causalarc.models.costs import cost_of

NO_SCORE = (
    "its tasks have no solutions, so it has no score; export its attempts with `causalarc export --format submission`"
)


def unscored_summary(records: Iterable[tuple[Asked, Result]], manifest: Manifest) -> dict[str, Any]:
    """The keys of a summary, with null for every score."""
    verdicts: Counter[str] = Counter()
    usage: Counter[str] = Counter()
    models: dict[str, Counter[str]] = {}
    tasks, unfinished, last = 0, 0, None
    for asked, result in records:
        verdicts[result.verdict] += 1
        unfinished += result.error is not None
        tasks, last = tasks + (asked.task_id != last), asked.task_id
        usage.update(result.usage)
        for model, used in result.models.items():
            models.setdefault(model, Counter()).update(used)
    return {
        "format": SUMMARY_FORMAT,
        "solver": manifest.solver.name,
        "attempts": manifest.attempts,
        "fingerprint": manifest.fingerprint,
        "scored": False,
        "n": manifest.n,
        "correct": None,
        "accuracy": None,
        "errors": verdicts["error"],
        "unfinished": unfinished,
        "verdicts": dict(verdicts),
        "tasks": {"n": tasks, "correct": None, "fraction": None},
        "by_rung": {},
        "by_setting": {},
        "by_theme": {},
        "usage": dict(usage),
        "models": {model: dict(used) for model, used in models.items()},
        "cost": cost_of(models, manifest.prices),
    }
