"""Turns the members' solutions into one, whether they were made just now or read from finished runs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any, get_args

from causalarc.errors import InputError, brief
from causalarc.methods.ensembles.reflection import Reflector
from causalarc.methods.ensembles.vote import Count, count_votes
from causalarc.models.chat import Model
from causalarc.problems.problem import Problem
from causalarc.problems.solving import Access, Solution
from causalarc.sandbox.results import SandboxError
from causalarc.sandbox.runner import Runner

MOST_WEIGHT = 1_000_000


@dataclass(frozen=True)
class Seat:
    """What a run records of a member. Without `attempts`, it has as many as the ensemble."""

    name: str
    weight: float = 1.0
    attempts: int | None = None
    access: Access = "problem"
    settings: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not 0 < self.weight <= MOST_WEIGHT:
            raise InputError(f"a weight must be above 0 and at most {MOST_WEIGHT}, not {brief(self.weight)}")


class Arbiter:
    def __init__(
        self, seats: Sequence[Seat], reflector: Model | None, evidence: bool, seed: int, runner: Runner
    ) -> None:
        if not (reflector is None or isinstance(reflector, Model)):
            raise InputError("a reflector must be a model, such as Endpoint(name) or LocalModel(name)")
        self.seats, self.evidence, self.runner = seats, evidence, runner
        self.reflector = Reflector(reflector, seed, evidence) if reflector else None
        self.name = (f"reflection by {reflector.name}" if reflector else "vote") + ", with evidence" * evidence
        self.access: Access = max((seat.access for seat in seats), key=get_args(Access).index)

    def settings(self) -> dict[str, Any]:
        seats, reflector = self.seats, self.reflector
        settings: dict[str, Any] = {
            "ensemble": "reflection" if reflector else "vote",
            "members": [seat.name for seat in seats],
            "weights": [seat.weight for seat in seats],
            "member_attempts": [seat.attempts for seat in seats],
            "member_access": [seat.access for seat in seats],
            "member_settings": [dict(seat.settings) for seat in seats],
            "evidence": self.evidence,
        }
        if reflector:
            model = reflector.model
            settings |= {"reflector": model.name, "reflector_settings": model.settings(), "order_seed": reflector.seed}
        return settings

    def close(self) -> None:
        self.runner.close()
        if self.reflector:
            self.reflector.model.close()

    def combine(self, problem: Problem, solutions: Sequence[Solution], attempts: int) -> Solution:
        """If the sandbox or the reflector fails it still answers, and says so, so that a resume tries again."""
        ballots = [(seat.weight, solution.attempts) for seat, solution in zip(self.seats, solutions, strict=True)]
        given = [attempt for solution in solutions for attempt in solution.attempts]
        errors: list[str] = []
        try:
            count = count_votes(problem, ballots, partial(self._examine, problem) if self.evidence else None)
        except SandboxError as error:
            count = count_votes(problem, ballots)
            errors.append(f"the programs could not be tried on the demos: {error}")
        record: dict[str, Any] = {"members": _accounts(solutions, count)}
        chosen: list[int] = []
        if self.reflector:
            reflection = self.reflector.reflect(problem, count.candidates, attempts)
            if reflection.outcome == "not asked" and any(attempt.reply == "" for attempt in given):
                self.reflector.foresee(problem, count.candidates, attempts)
            if reflection.error is not None:
                errors.append(f"reflector {self.reflector.model.name}: {reflection.error}")
            record["reflection"] = {name: value for name, value in asdict(reflection).items() if value}
            chosen = reflection.chosen
        candidates = [candidate.attempt() for candidate in count.candidates]
        ranked = [candidates[place] for place in dict.fromkeys([*chosen, *range(len(candidates))])]
        usage: Counter[str] = Counter()
        for solution in solutions:
            usage.update(solution.usage)
        # Where no member has an answer, the first lapse says why.
        return Solution(
            ranked[:attempts] or given[:1], "; ".join(errors) or None, usage, {"ensemble": record}, candidates
        )

    def _examine(self, problem: Problem, value: Any) -> Mapping[str, Any]:
        """A program is tried on the demos, and not taken at its member's word."""
        review = problem.question_type.review(problem, value, self.runner) if problem.checks else None
        return {"fit": review.fit, "demos": len(problem.checks)} if review else {}


def _accounts(solutions: Sequence[Solution], count: Count) -> list[dict[str, Any]]:
    return [
        {"picks": picks}
        | ({} if solution.error is None else {"error": solution.error})
        | ({"evidence": dict(solution.evidence)} if solution.evidence else {})
        for solution, picks in zip(solutions, count.picks, strict=True)
    ]
