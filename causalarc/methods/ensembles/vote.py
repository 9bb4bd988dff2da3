"""Merges the members' attempts into distinct candidates, and orders them by a weighted vote."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import orjson

from causalarc.grids.checks import grid_fault
from causalarc.methods.ensembles.evidence import Support
from causalarc.problems.problem import Problem
from causalarc.problems.solving import Attempt

# Further evidence for a candidate's value, which takes the place of what its backers claim.
Examiner: TypeAlias = Callable[[Any], Mapping[str, Any]]
Pick: TypeAlias = int | str  # an attempt's place among the candidates, or the lapse that left it none


@dataclass(eq=False)
class Candidate:
    value: Any
    key: bytes
    regular: bool  # it is not a grid that breaks ARC's limits where the task keeps them
    findings: Mapping[str, Any]
    backers: list[Attempt] = field(default_factory=list)
    shares: list[float] = field(default_factory=list)

    @property
    def votes(self) -> float:
        """Rounded, so that 0.1 + 0.2 ties with 0.3."""
        return float(f"{math.fsum(self.shares):.12g}")

    @property
    def support(self) -> Support | None:
        stated = filter(None, (Support.of(backer.evidence) for backer in self.backers))
        return max(stated, key=lambda support: support.strength, default=None)

    def attempt(self) -> Attempt:
        """It has the reply and evidence of its strongest backer, for an outer ensemble and for the report."""
        best = max(self.backers, key=_strength)
        return Attempt(self.value, best.reply, evidence={**best.evidence, "votes": self.votes})


@dataclass(frozen=True)
class Count:
    candidates: list[Candidate]  # best first
    picks: list[list[Pick]]  # for each member, in the order of its attempts


def count_votes(
    problem: Problem, ballots: Sequence[tuple[float, Sequence[Attempt]]], examine: Examiner | None = None
) -> Count:
    """Each ballot is a member's weight and attempts. Evidence counts only when `examine` is given.

    Ties go to the earlier member, and then to its earlier attempt.
    """
    found: dict[bytes, Candidate] = {}
    lawful = problem.form.name == "grid" and _keeps_the_limits(problem)

    def cast(weight: float, attempt: Attempt) -> Candidate | str:
        value = None if attempt.lapse else problem.form.accept(attempt.value)
        if value is None:
            return attempt.lapse or "unreadable"
        key = _key(value)
        if key not in found:
            found[key] = Candidate(value, key, not (lawful and grid_fault(value)), examine(value) if examine else {})
        candidate = found[key]
        backer = replace(attempt, evidence={**attempt.evidence, **candidate.findings})
        candidate.backers.append(backer)
        candidate.shares.append(weight * _strength(backer) if examine else weight)
        return candidate

    picks = [[cast(weight, attempt) for attempt in attempts] for weight, attempts in ballots]
    ranked = sorted(found.values(), key=lambda candidate: (not candidate.regular, -candidate.votes))
    places = {candidate: place for place, candidate in enumerate(ranked)}
    return Count(ranked, [[pick if isinstance(pick, str) else places[pick] for pick in own] for own in picks])


def _strength(attempt: Attempt) -> float:
    support = Support.of(attempt.evidence)
    return support.strength if support else 1.0


def _key(value: Any) -> bytes:
    """Programs that do the same on the demos may differ on the test, so only the same text is the same program."""
    same = value.replace("\r\n", "\n").rstrip() if isinstance(value, str) else value
    return orjson.dumps(same, option=orjson.OPT_SORT_KEYS)


def _keeps_the_limits(problem: Problem) -> bool:
    grids = [grid for example in problem.examples for grid in (example.input, example.output)]
    return not any(map(grid_fault, [*grids, *([problem.query.input] if problem.query else [])]))
