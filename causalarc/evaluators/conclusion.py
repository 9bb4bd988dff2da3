"""What a run shows about each rung, and one sentence that says so."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from math import ceil, sqrt
from typing import Any

import numpy as np
from scipy.special import ndtri

from causalarc.errors import listed
from causalarc.evaluators.metrics import Metrics
from causalarc.evaluators.mistakes import usual_mistakes
from causalarc.evaluators.rows import ResultRow
from causalarc.evaluators.significance import holm, p_above, p_gain, p_in_words
from causalarc.grids.checks import Array

LEVEL, POWER = 0.05, 0.8
MARGIN = 0.1  # "no better" needs evidence that the solver is less than this above the bar
BEATS, NO_BETTER, CANNOT_TELL = "beats", "no better", "cannot tell"
_BARS = {  # how to say that the bar is beaten, and that it is not
    "L1": ("every shortcut", "a shortcut"),
    "L2": ("what observation allows", "observation allows"),
    "L3": ("what is possible without the factual output", "without the factual output"),
}
_ANSWERS = ("correct", "wrong", "unreadable")
_NOT_CERTIFIED = "no claim about rungs, since no problem is certified to need its rung"


@dataclass(frozen=True)
class _RungTest:
    """One rung's certified problems against their bar: their own ceilings, or at L1 the shortcuts."""

    rung: str
    metrics: Metrics
    allowed: int  # attempts

    @cached_property
    def attempts(self) -> int:
        """All of them count, unless so many guesses could be sure of an answer. A shortcut has only one."""
        rows = [row for row, _ in self.metrics.counted()]
        return 1 if self.rung == "L1" or any(row.ceiling_with(self.allowed) == 1 for row in rows) else self.allowed

    def outcome(self, row: ResultRow) -> str:
        """Right or wrong; or why the attempts that count were never finished, which is no evidence either way."""
        counted = row.attempts[: self.attempts]
        if row.right and "correct" in counted:
            return "right"
        return row.unanswered or next((verdict for verdict in counted if verdict not in _ANSWERS), "wrong")

    @cached_property
    def right(self) -> Array:
        return self.metrics.each(lambda row: self.outcome(row) == "right")

    @cached_property
    def wrong(self) -> Array:
        return self.metrics.each(lambda row: self.outcome(row) == "wrong")

    @cached_property
    def bars(self) -> list[Array]:
        if self.rung != "L1":
            return [self.metrics.each(lambda row: row.ceiling_with(self.attempts))]
        names = self.metrics.count(lambda row: row.shortcuts)
        hits = [self.metrics.each(lambda row: row.shortcuts.get(name, False)) for name in names]  # noqa: B023
        return hits or [np.zeros(len(self.metrics))]

    @property
    def bar(self) -> float:
        return float(max(bar.mean() for bar in self.bars))

    def p(self) -> float:
        if self.rung == "L1":
            return max(p_gain(self.right - hits, self.metrics.cluster) for hits in self.bars)
        return p_above(self.right, self.bars[0], self.metrics.cluster)

    def is_below(self, margin: float) -> bool:
        """Whether it is wrong too often to be this far above the bar, even if all that is unanswered were right."""
        chances = np.full(len(self.wrong), 1 - self.bar - margin)
        return bool(chances[0] > 0 and p_above(self.wrong, chances, self.metrics.cluster) <= LEVEL)

    def needed(self, rungs: int) -> int:
        """About how many clusters would settle it one way or the other, if the answers so far are typical."""
        answered, sizes = self.right + self.wrong, np.unique(self.metrics.cluster, return_counts=True)[1]
        done = len(np.unique(self.metrics.cluster[answered > 0]))
        share = (done * self.right.sum() / max(1, answered.sum()) + self.bar) / (done + 1)
        share, slack = min(share, 0.99), 1 if sizes.max() == 1 else np.e  # what the bound for clusters costs

        def enough(gap: float, variance: float, level: float) -> float:
            spread = ndtri(1 - level / slack) * sqrt(variance) + ndtri(POWER) * sqrt(share * (1 - share))
            return float((spread / gap) ** 2 + 1 / gap) if gap > 0 else np.inf

        above = min(1.0, self.bar + MARGIN)
        variance = share + self.bar if self.rung == "L1" else self.bar * (1 - self.bar)
        least = min(
            enough(share - self.bar, variance, LEVEL / rungs), enough(above - share, above * (1 - above), LEVEL)
        )
        count = ceil(least * len(sizes) * (sizes**2).sum() / sizes.sum() ** 2)
        return max(count if count <= 20 else 10 * ceil(count / 10), len(sizes) + bool(answered.all()))

    def result(self, p: float, rungs: int) -> dict[str, Any]:
        finding = BEATS if p <= LEVEL else NO_BETTER if self.is_below(MARGIN) else CANNOT_TELL
        outcomes = self.metrics.count(lambda row: [self.outcome(row)])
        return {
            "finding": finding,
            "p": p,
            "margin": (0.0 if self.is_below(0) else MARGIN) if finding == NO_BETTER else None,
            "needed": self.needed(rungs) if finding == CANNOT_TELL else None,
            "n": len(self.metrics),
            "clusters": len(np.unique(self.metrics.cluster)),
            "attempts": self.attempts,
            "correct": int(self.right.sum()),
            "accuracy": float(self.right.mean()) if outcomes["right"] + outcomes["wrong"] else None,
            "bar": self.bar,
            "answered": outcomes["right"] + outcomes["wrong"],
            "unanswered": {cause: count for cause, count in outcomes.items() if cause not in ("right", "wrong")},
        }


def _is_on_the_ladder(row: ResultRow) -> bool:
    """A task's own questions need their rung after a lab as much as after demos."""
    kind = row.question_type
    return not row.apart and not kind.runs_programs and (kind.by_default or bool(kind.follow_ups))


def _is_certified(row: ResultRow) -> bool:
    return bool(row.tags.get("certified")) if row.rung == "L1" else row.ceiling is not None


def conclude(metrics: Metrics, attempts: int, mistakes: Mapping[str, Any]) -> dict[str, Any]:
    asked = metrics.where(_is_on_the_ladder).by_rung()
    certified = {rung: kept for rung, own in asked.items() if (kept := own.where(_is_certified))}
    tests = {rung: _RungTest(rung, own, attempts) for rung, own in certified.items()}
    corrected = holm({rung: test.p() for rung, test in tests.items()})
    rungs = {rung: test.result(corrected[rung], len(tests)) for rung, test in tests.items()}
    clauses = (
        [*_findings(rungs), *usual_mistakes(mistakes), *_limits(rungs, asked, attempts)] if rungs else [_NOT_CERTIFIED]
    )
    return {
        "highest_rung": max((rung for rung, found in rungs.items() if found["finding"] == BEATS), default=None),
        "text": "; ".join(clauses) + ".",
        "rungs": rungs,
    }


def _findings(rungs: Mapping[str, Mapping[str, Any]]) -> Iterator[str]:
    def kind(item: tuple[str, Mapping[str, Any]]) -> str:
        return "silent" if item[1]["unanswered"] == {"missing": item[1]["n"]} else str(item[1]["finding"])

    for finding, group in groupby(rungs.items(), kind):
        if finding == BEATS:
            yield "beats " + listed([f"{_BARS[r][0]} at {r} ({p_in_words(found['p'])})" for r, found in group])
        elif finding == "silent":
            yield f"cannot tell at {listed([rung for rung, _ in group], 'or')}, where it gave no answer"
        elif finding == CANNOT_TELL:
            yield "cannot tell " + listed([f"at {rung} ({_lack(found)})" for rung, found in group], "or")
        else:
            for rung, found in group:
                within = f", to within {100 * MARGIN:.0f} points" * bool(found["margin"])
                yield f"at {rung} it does no better than {_BARS[rung][1]}{within}"


def _lack(found: Mapping[str, Any]) -> str:
    if lacking := found["n"] - found["answered"]:
        return f"{lacking} of {found['n']} never answered; needs about {found['needed']} tasks, all answered"
    return f"needs about {found['needed']} tasks, and has {found['clusters']}"


def _limits(rungs: Mapping[str, Mapping[str, Any]], asked: Mapping[str, Metrics], attempts: int) -> Iterator[str]:
    """What the findings leave out."""
    for rung, found in rungs.items():
        if found["finding"] != CANNOT_TELL and (lacking := found["n"] - found["answered"]):
            yield f"{lacking} of {found['n']} problems at {rung} were never answered"
        unreadable = len(asked[rung].where(lambda row: row.verdict == "unreadable"))
        if found["finding"] != BEATS and unreadable > MARGIN * found["n"]:
            yield f"no answer could be read in {unreadable} of the replies at {rung}"
    if first := [rung for rung, found in rungs.items() if found["attempts"] < attempts]:
        yield f"only the first attempt is tested at {listed(first)}"
    if unclaimed := [rung for rung in asked if rung not in rungs]:
        yield f"no claim at {listed(unclaimed, 'or')}, where no problem is certified"
    if left_out := sum(len(asked[rung]) - found["n"] for rung, found in rungs.items()):
        yield f"the tests leave out what is not certified: {left_out} of the problems"
