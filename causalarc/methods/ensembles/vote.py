"""Merges the members' attempts into distinct candidates, and orders them by a weighted vote."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import orjson

from causalarc.errors import printable
from causalarc.grids.checks import grid_fault
from causalarc.problems.problem import Problem
from causalarc.problems.solving import Attempt

# The chance that the search is right, against its doubt, as a logistic curve through its scores on ARC-1 training.
_EVEN_DOUBT, _SPREAD = 8.5, 1.5
_CERTAIN = 4.0  # a sure answer outvotes a member that gives one answer three times
_FULL_FIT, _PART_FIT = 2.0, 0.2
_LONGEST_ACCOUNT = 300


@dataclass(frozen=True)
class AnswerEvidence:
    """What a solver can say for an answer: a `program` gives `fit` of its `demos`, with some `doubt`."""

    fit: int
    demos: int
    doubt: float | None = None
    program: str | None = None

    @classmethod
    def of(cls, evidence: Mapping[str, Any]) -> "AnswerEvidence | None":
        """Nothing but these four keys is ever read."""
        fit, demos, doubt, program = (evidence.get(key) for key in ("fit", "demos", "doubt", "program"))
        if not (isinstance(fit, int) and isinstance(demos, int) and 0 <= fit <= demos and demos):
            return None
        doubt = doubt if isinstance(doubt, int | float) and abs(doubt) < 1e9 else None
        return cls(fit, demos, doubt, program if isinstance(program, str) else None)

    @property
    def strength(self) -> float:
        """What a vote is multiplied by. A long enough table fits any demos, so a stated doubt outranks the fit."""
        if self.doubt is not None:
            return _CERTAIN / (1 + math.exp(min(100, (self.doubt - _EVEN_DOUBT) / _SPREAD)))
        return _FULL_FIT if self.fit == self.demos else _PART_FIT * (1 + self.fit) / (1 + self.demos)

    def in_words(self, is_program: bool) -> str:
        """For a reflector."""
        fits = f"reproduces {self.fit} of the {self.demos} examples"
        if is_program:
            return f"It was run, and {fits}."
        account = f" ({printable(self.program[:_LONGEST_ACCOUNT])})" if self.program else ""
        text = f"It comes from a program{account} that {fits}."
        if self.doubt is None:
            return text
        if self.strength < 1:
            return f"{text} Programs as long or as ill-fitting as this one are seldom right on a new case."
        return f"{text} Programs this short are {'usually' if self.strength > 3 else 'sometimes'} right on a new case."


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
    def support(self) -> AnswerEvidence | None:
        stated = filter(None, (AnswerEvidence.of(backer.evidence) for backer in self.backers))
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
    support = AnswerEvidence.of(attempt.evidence)
    return support.strength if support else 1.0


def _key(value: Any) -> bytes:
    """Programs that do the same on the demos may differ on the test, so only the same text is the same program."""
    same = value.replace("\r\n", "\n").rstrip() if isinstance(value, str) else value
    return orjson.dumps(same, option=orjson.OPT_SORT_KEYS)


def _keeps_the_limits(problem: Problem) -> bool:
    grids = [grid for example in problem.examples for grid in (example.input, example.output)]
    return not any(map(grid_fault, [*grids, *([problem.query.input] if problem.query else [])]))
