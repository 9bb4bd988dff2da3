"""A problem's examples and query, as inference sees them."""

from collections.abc import Iterable

from causalarc.problems.problem import Example, Query
from causalarc.scms.inference.interface import Observation, Unit


def demos_of(examples: Iterable[Example]) -> list[Unit]:
    units: list[Unit] = []
    for example in examples:
        seen = Observation(example.input, example.output, example.do)
        units.append((*units.pop(), seen) if example.rung == "L3" else (seen,))
    return units


def question_of(query: Query) -> Unit:
    factual = [Observation(query.factual.input, query.factual.output)] if query.factual else []
    return (*factual, Observation(query.input, None, query.do))
