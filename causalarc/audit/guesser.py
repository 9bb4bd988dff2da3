"""A guesser that learns from a suite's answers what the rung below cannot tell it.

A ceiling assumes that the way questions are kept says nothing of their answers. If it does say something, some
kinds of answer, or of rule, are more frequent than the rung below expects, and counting them beats the ceiling.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from math import log, sqrt

from causalarc.scms.certified import CertifiedSCM
from causalarc.scms.inference.interface import Evidence, FrozenGrid, Inference, Rule, Unit, asked, frozen
from causalarc.tasks.certificates import evidence_of, unit_of
from causalarc.tasks.record import Task
from causalarc.tasks.rerun import world_of

# A sound world is failed by chance about once in 30,000 audits of one rung.
_STANDARD_ERRORS = 4


@dataclass(frozen=True)
class _GuessedQuestion:
    inference: Inference
    rule: Rule
    evidence: Evidence
    unit: Unit
    answer: FrozenGrid
    ceiling: float

    def guesses(self, traits: Counter[Hashable]) -> Iterator[tuple[FrozenGrid, float, list[Hashable]]]:
        """Each answer that the rung below allows, its chance, and its features."""
        for answer, chance in self.inference.guesses(self.rule, self.evidence, self.unit, traits).items():
            if chance:
                yield answer, chance, list(self.inference.features(self.unit, answer))


@dataclass(frozen=True)
class Guessed:
    n: int
    accuracy: float
    ceiling: float
    beats_ceiling: bool


def _questions(tasks: Sequence[Task], rung: str) -> Iterator[_GuessedQuestion]:
    for task in tasks:
        world = world_of(task)
        assert isinstance(world, CertifiedSCM)
        for question in task.questions:
            if question.rung == rung and question.certificate and question.certificate.ceiling:
                unit, answer = asked(unit_of(question)), frozen(question.output)
                yield _GuessedQuestion(
                    world.inference(), world.rule, evidence_of(task), unit, answer, question.certificate.ceiling
                )


def guess(train: Sequence[Task], fresh: Sequence[Task], rung: str) -> Guessed:
    seen: Counter[Hashable] = Counter()
    expected: dict[Hashable, float] = {}
    traits: Counter[Hashable] = Counter()
    for question in _questions(train, rung):
        traits.update(question.inference.traits(question.rule))
        seen.update(question.inference.features(question.unit, question.answer))
        for _, chance, features in question.guesses(Counter()):
            for feature in features:
                expected[feature] = expected.get(feature, 0) + chance

    def best(question: _GuessedQuestion) -> FrozenGrid | None:
        scores = {
            answer: log(chance) + sum(log((seen[f] + 1) / (expected.get(f, 0) + 1)) for f in features)
            for answer, chance, features in question.guesses(traits)
        }
        return max(scores, key=scores.__getitem__, default=None)

    posed = list(_questions(fresh, rung))
    right, allowed = sum(best(q) == q.answer for q in posed), sum(q.ceiling for q in posed)
    spread = sqrt(sum(q.ceiling * (1 - q.ceiling) for q in posed))
    return Guessed(len(posed), right / len(posed), allowed / len(posed), right > allowed + _STANDARD_ERRORS * spread)
