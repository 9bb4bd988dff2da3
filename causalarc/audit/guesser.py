"""A guesser that learns from a suite's answers what the rung below cannot tell it.

A ceiling assumes that the way questions are kept says nothing of their answers. If it does say something, some
kinds of answer, or of rule, are more frequent than the rung below expects, and counting them beats the ceiling.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import starmap
from math import log, prod, sqrt

from causalarc.scms.certified import CertifiedSCM
from causalarc.scms.inference.beliefs import belief_in, hypotheses
from causalarc.scms.inference.ceilings import from_below, look_alikes, without_outputs
from causalarc.scms.inference.skeleton import Masks, Values
from causalarc.tasks.certificates import unit_of
from causalarc.tasks.record import Task
from causalarc.tasks.rerun import world_of

# A sound world is failed by chance about once in 30,000 audits of one rung.
_STANDARD_ERRORS = 4


@dataclass(frozen=True)
class _Question:
    answer: Values
    ceiling: float
    chances: dict[Values, float]  # of each answer, as the rung below sees it
    features: dict[Values, list[Hashable]]
    rule: Masks
    hypotheses: list[tuple[float, Masks, Values, Values]]


@dataclass(frozen=True)
class Guessed:
    n: int
    accuracy: float
    ceiling: float
    beats_ceiling: bool


def _questions(tasks: Sequence[Task], rung: str) -> Iterator[_Question]:
    for task in tasks:
        world = world_of(task)
        assert isinstance(world, CertifiedSCM)
        skeleton = world.skeleton()
        rule = skeleton.rule_masks(world.rule)
        for question in task.questions:
            if question.rung == rung and question.certificate and question.certificate.ceiling:
                unit = unit_of(world, question)
                asked = unit[-1]
                chances = from_below(skeleton, belief_in(rule), rule, unit)
                features: dict[Values, list[Hashable]] = {
                    effect: [
                        (asked.action, asked.shown, effect),
                        *enumerate(effect),
                        *(
                            (k, j, value == shown)
                            for k, value in enumerate(effect)
                            for j, shown in enumerate(asked.shown)
                        ),
                    ]
                    for effect in chances
                }
                assert asked.effect is not None
                known = look_alikes(skeleton, rule) if rung == "L2" else belief_in(rule)
                ways = hypotheses(skeleton, known, without_outputs(unit))
                yield _Question(asked.effect, question.certificate.ceiling, chances, features, rule, ways)


def guess(train: Sequence[Task], fresh: Sequence[Task], rung: str) -> Guessed:
    seen: Counter[Hashable] = Counter()
    expected: dict[Hashable, float] = {}
    rules: Counter[tuple[int, int]] = Counter()  # how often each candidate of each factor was the true one
    for question in _questions(train, rung):
        rules.update(enumerate(question.rule))
        seen.update(question.features.get(question.answer, ()))
        for effect, chance in question.chances.items():
            for feature in question.features[effect]:
                expected[feature] = expected.get(feature, 0) + chance

    @cache
    def frequency(factor: int, candidates: int) -> int:
        return sum(1 + rules[factor, 1 << bit] for bit in range(candidates.bit_length()) if candidates >> bit & 1)

    def best(question: _Question) -> Values:
        weights = dict.fromkeys(question.chances, 0.0)
        for weight, masks, _, effect in question.hypotheses:
            weights[effect] += weight * prod(starmap(frequency, enumerate(masks)))

        def score(effect: Values) -> float:
            surprise = sum(log((seen[f] + 1) / (expected.get(f, 0) + 1)) for f in question.features[effect])
            return log(weights[effect]) + surprise

        return max(sorted(question.chances), key=score)

    asked = list(_questions(fresh, rung))
    right, allowed = sum(best(q) == q.answer for q in asked), sum(q.ceiling for q in asked)
    spread = sqrt(sum(q.ceiling * (1 - q.ceiling) for q in asked))
    return Guessed(len(asked), right / len(asked), allowed / len(asked), right > allowed + _STANDARD_ERRORS * spread)
