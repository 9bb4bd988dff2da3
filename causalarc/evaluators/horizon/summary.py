"""A run's horizons, as its summary holds them."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from causalarc.evaluators.estimates import share_of
from causalarc.evaluators.horizon.curve import Curve, Tally
from causalarc.evaluators.metrics import Metrics
from causalarc.evaluators.records import Manifest
from causalarc.evaluators.rows import ResultRow, natural_order
from causalarc.evaluators.statistics import effective_size

_MOST_LEVELS = 200
_NONE: dict[str, Any] = {"level": None, "interval": None, "bound": None, "open": []}


def horizons(metrics: Metrics, manifest: Manifest) -> dict[str, Any] | None:
    """For each column that was asked at several levels. The one that stands for a rung goes under the rung's name.

    A level means one thing only under one world and choice of demos and options, so these are never pooled.
    A column's entry is that of the first such series, `where` says which it is, and `others` holds the rest.
    """
    found, levelled = {}, metrics.where(lambda row: type(row.tags.get("level")) is int)
    rungs = {own.first.column: rung for rung, own in metrics.by_rung().items()}
    for column, own in levelled.by_column().items():
        series = _series(own, manifest.options)
        entries = [_entry(part, where, manifest.attempts) for where, part in series if _has_levels(part)]
        if entries:
            found[rungs.get(column, column)] = entries[0] | {"others": entries[1:]}
    return found or None


def series_in(horizon: dict[str, Any]) -> list[dict[str, Any]]:
    """Every entry of a rung."""
    return [horizon, *horizon["others"]]


def curve_of(levels: Sequence[dict[str, Any]]) -> Curve | None:
    """From the `levels` of an entry. Where guessing is always right, as with many attempts, a level tells nothing."""
    telling = [one for one in levels if one["n"] and one["floor"] < 1]
    tallies = [Tally(one["level"], one["accuracy"], one["effective_n"], one["floor"]) for one in telling]
    return Curve(tallies) if tallies else None


def floor_of(metrics: Metrics, attempts: int) -> float:
    """What guessing can score: the mean ceiling, with 0 for a problem that has none."""
    return float(metrics.each(lambda row: row.ceiling_with(attempts) or 0).mean())


def by_level(metrics: Metrics) -> dict[int, Metrics]:
    return dict(sorted(metrics.grouped(lambda row: row.tags["level"]).items()))


def _has_levels(metrics: Metrics) -> bool:
    return 1 < len(metrics.count(lambda row: [row.tags["level"]])) <= _MOST_LEVELS


def _series(metrics: Metrics, options: Collection[str]) -> list[tuple[dict[str, Any], Metrics]]:
    names = ["demos", "world", *(name for name in options if name != "level")]

    def text(row: ResultRow, name: str) -> str:
        return str(row.labels.get(name, row.tags.get(name)))

    def texts(row: ResultRow) -> tuple[str, ...]:
        return tuple(text(row, name) for name in names)

    groups = metrics.grouped(texts)
    varied = [name for place, name in enumerate(names) if len({key[place] for key in groups}) > 1]

    def where(row: ResultRow) -> dict[str, Any]:
        return {name: (row.labels if name == "demos" else row.tags).get(name) for name in varied}

    order = sorted(groups, key=lambda key: [natural_order(label) for label in key])
    return [(where(groups[key].counted()[0][0]), groups[key]) for key in order]


def _entry(metrics: Metrics, where: dict[str, Any], attempts: int) -> dict[str, Any]:
    levels = _levels(metrics, attempts)
    curve, cut_off = curve_of(levels), metrics.count(lambda row: row.attempts)["truncated"]
    for one in levels:
        fitted = curve and curve.lowest <= one["level"] <= curve.highest
        one["fit"] = float(curve.accuracy(np.array([one["level"]]))[0]) if curve and fitted else None
    # Replies are cut off where they are long, which is where the solver struggles, so leaving them out may flatter it.
    limited = curve_of(_levels(metrics, attempts, cut_off_is_wrong=True)) if cut_off else None
    return {
        **(curve.horizon() if curve else _NONE),
        "where": where,
        "n": sum(one["n"] for one in levels),
        "unanswered": metrics.answers()["unanswered"],
        "cut_off": cut_off,
        "within_token_limit": limited and limited.horizon(),
        "levels": levels,
    }


def _levels(metrics: Metrics, attempts: int, cut_off_is_wrong: bool = False) -> list[dict[str, Any]]:
    def counts(row: ResultRow) -> bool:
        # An error beside a right attempt is left out too, since beside a wrong one it would be.
        return row.error is None and row.unanswered in (None, "truncated" if cut_off_is_wrong else None)

    found = []
    for level, asked in by_level(metrics).items():
        own = asked.where(counts)
        scores = share_of(own.right, own.cluster) if own else {"n": 0, "correct": 0, "accuracy": None, "interval": None}
        found.append(
            {
                "level": level,
                **{key: scores[key] for key in ("n", "correct", "accuracy", "interval")},
                "effective_n": effective_size(own.right, own.cluster) if own else 0,
                "floor": floor_of(own or asked, attempts),
                "unanswered": asked.answers()["unanswered"],
            }
        )
    return found
