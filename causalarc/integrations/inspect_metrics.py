"""Adds up Inspect's scores as a run's summary does."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import nan
from statistics import fmean
from typing import Any

from inspect_ai.scorer import SampleScore, Score, stderr, value_to_float

from causalarc.evaluators.estimates import INTERRUPTED
from causalarc.evaluators.statistics import share_interval
from causalarc.questions.interface import ALWAYS
from causalarc.questions.registry import logged_type


def metrics_of(scores: Sequence[SampleScore]) -> dict[str, float]:
    """Questions that are set apart have a figure of their own, and are in no other."""
    groups: dict[str, list[SampleScore]] = defaultdict(list)
    for score in (part for whole in scores for part in _parts(whole)):
        groups["apart" if _about(score)["apart"] else _about(score)["rung"]].append(score)
    apart = groups.pop("apart", [])
    counted = [score for group in groups.values() for score in group]
    found = {"accuracy": _accuracy(counted), "stderr": _stderr(counted)} | _unanswered(counted) if counted else {}
    for rung in sorted(groups):
        found[rung] = _accuracy(groups[rung])
        found |= {f"{rung}_{name}": value for name, value in _bounds(groups[rung]).items()}
    return found | ({"apart": _accuracy(apart)} | _unanswered(apart, "apart_unanswered") if apart else {})


def _accuracy(scores: Sequence[SampleScore]) -> float:
    """NaN, which Inspect shows as "n/a", if nothing was answered."""
    return nan if all(map(_was_interrupted, scores)) else fmean(_values(scores))


def _unanswered(scores: Sequence[SampleScore], name: str = "unanswered") -> dict[str, float]:
    return {name: count} if (count := sum(map(_was_interrupted, scores))) else {}


def _parts(whole: SampleScore) -> list[SampleScore]:
    if not (parts := _about(whole).get("parts")):
        return [whole]
    values: Any = whole.score.value
    found = whole.score.metadata or {}
    return [
        SampleScore(score=Score(value=values[name], metadata=found.get(name)), sample_metadata=about)
        for name, about in parts.items()
    ]


def _bounds(scores: list[SampleScore]) -> dict[str, float]:
    about = [_about(score) for score in scores]
    values, clusters = _values(scores), [each["cluster"] for each in about]
    at_most = [1.0 if _was_interrupted(score) else value for score, value in zip(scores, values, strict=True)]
    low, high = share_interval(values, clusters)
    high = max(high, share_interval(at_most, clusters)[1])
    if all(map(_was_interrupted, scores)):
        low = high = nan
    found = {"stderr": _stderr(scores), "low": low, "high": high} | _unanswered(scores)
    if ceilings := [each["ceiling"] for each in about if each["ceiling"] is not None]:
        found["ceiling"] = fmean(ceilings)
    if any(each["shortcuts"] for each in about):
        found["shortcut"] = _best_shortcut(about) / len(scores)
    return found


def _was_interrupted(score: SampleScore) -> bool:
    """It might have been answered rightly. Here a reply is `missing` only if its request never ended."""
    verdict = (score.score.metadata or {}).get("verdict")  # of the first epoch, while a later one may be right
    return verdict in (*INTERRUPTED, "missing") and not _values([score])[0]


def _best_shortcut(about: list[dict[str, Any]]) -> int:
    """Labels are few, so naming one at each attempt is a shortcut too."""
    hits = Counter(name for each in about for name, right in each["shortcuts"].items() if right)
    labels = {name for each in about if logged_type(each["setting"]).few_answers for name in each["shortcuts"]}
    constants = sorted((hits[name] for name in labels if name.startswith(ALWAYS)), reverse=True)
    return max([*hits.values(), sum(constants[: about[0]["attempts"]])])


def _about(score: SampleScore) -> dict[str, Any]:
    return score.sample_metadata or {}


def _values(scores: Sequence[SampleScore]) -> list[float]:
    to_float = value_to_float()
    return [to_float(score.score.value) for score in scores]


def _stderr(scores: list[SampleScore]) -> float:
    clustered: Any = stderr(cluster="cluster")
    return nan if all(map(_was_interrupted, scores)) else float(clustered(scores))
