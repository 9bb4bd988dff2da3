"""Adds up a run's mistakes by kind, and says whether one kind stands out above chance."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from math import exp, log
from typing import Any

import numpy as np

from causalarc.evaluators.logs import number_of
from causalarc.evaluators.records import Mistake
from causalarc.evaluators.rows import ResultRow
from causalarc.evaluators.statistics import numbered
from causalarc.problems.problem import RUNGS
from causalarc.scms.inference.mistakes import KINDS, OTHER

# Each completes "most L3 mistakes ...".
WORDS = {
    "ignored_intervention": "ignore the intervention",
    "observed_instead": "treat what was set as seen",
    "wrong_cause": "follow a wrong cause",
    "copied_factual": "copy the factual output",
    "no_abduction": "ignore what the factual output tells",
}
KINDS_AT: dict[str, tuple[str, ...]] = {"L1": (), "L2": KINDS[:3], "L3": KINDS}  # those that can be told on each rung
LEVEL = 0.05
_TESTS = sum(map(len, KINDS_AT.values()))
_AT_L1 = Mistake(chance={OTHER: 1})  # left alone, every faulty reasoner is right
_RATES = (0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 0.95)


class _RungTally:
    def __init__(self) -> None:
        self.n: Counter[str] = Counter()
        self.alone: Counter[str] = Counter()
        self.expected: dict[str, float] = defaultdict(float)
        self.clusters, self.ratios = array("Q"), array("f")

    def add(self, mistake: Mistake, cluster: int) -> None:
        self.n.update(mistake.kinds)
        self.alone.update(mistake.kinds if len(mistake.kinds) == 1 else ())
        for kind, chance in mistake.chance.items():
            self.expected[kind] += chance
        self.clusters.append(cluster)
        self.ratios.extend([1 / mistake.fits[kind] if kind in mistake.fits else 0 for kind in KINDS])

    def evidence(self) -> dict[str, float]:
        """For each kind, the log of a likelihood ratio: that some share of the answers are of it, against chance.

        Under chance an answer's ratio has a mean of at most 1. So has a cluster's mean ratio, however its answers hang
        together, and so has the product over clusters. The inverse of that product is therefore a p-value.
        """
        clusters, ratios = numbered(np.array(self.clusters)), np.reshape(self.ratios, (-1, len(KINDS)))
        found = {}
        for kind, own in zip(KINDS, ratios.T, strict=True):
            means = np.bincount(clusters, own) / np.bincount(clusters)
            logs = [np.log1p(rate * (means - 1)).sum() for rate in _RATES]
            found[kind] = float(np.logaddexp.reduce(logs)) - log(len(_RATES))
        return found

    def profile(self) -> dict[str, Any]:
        evidence = self.evidence()
        p = {kind: exp(min(0, log(_TESTS) - own)) for kind, own in evidence.items()}
        best = max(evidence, key=evidence.__getitem__)
        # The factual output fits both of these, and is plainer to call a copy.
        copies = self.n["copied_factual"] >= self.n[best] and p["copied_factual"] <= LEVEL
        best = "copied_factual" if best == "ignored_intervention" and copies else best
        return {
            kind: {
                "n": self.n[kind],
                "expected": round(self.expected[kind], 2),
                "of": len(self.clusters),
                "alone": self.alone[kind],
                "p": p.get(kind),
                "stands_out": kind == best and p[kind] <= LEVEL,
            }
            for kind in (*KINDS, OTHER)
        }


class MistakeTally:
    """Takes a run's rows one by one, and keeps 28 bytes for each wrong answer."""

    def __init__(self) -> None:
        self._rungs: dict[str, _RungTally] = defaultdict(_RungTally)
        self.undiagnosed = 0

    def add(self, row: ResultRow) -> None:
        if "certified" not in row.tags or not row.question_type.names_mistakes or row.apart or not row.rung:
            return
        rung, mistake = self._rungs[row.rung], _AT_L1 if row.rung == "L1" else row.mistake
        if row.verdict == "wrong" and mistake:
            rung.add(mistake, number_of(":".join(row.cluster)))
        elif row.verdict == "wrong":
            self.undiagnosed += 1

    def summary(self) -> dict[str, Any]:
        profiles = {rung: self._rungs[rung].profile() for rung in RUNGS if rung in self._rungs}
        return {"mistakes": profiles, "undiagnosed": self.undiagnosed}


def standing_out(profile: Mapping[str, Mapping[str, Any]]) -> str | None:
    """Of one rung of a summary's `mistakes`: the kind that is above chance and best explains its answers, if any is."""
    return next((kind for kind, entry in profile.items() if entry["stands_out"]), None)


def usual_mistakes(mistakes: Mapping[str, Mapping[str, Any]]) -> Iterator[str]:
    """A conclusion's clause for each rung where a kind stands out, and fits most of the wrong answers."""
    for rung, profile in mistakes.items():
        if (kind := standing_out(profile)) and 2 * profile[kind]["n"] > profile[kind]["of"]:
            yield f"most {rung} mistakes {WORDS[kind]}"
