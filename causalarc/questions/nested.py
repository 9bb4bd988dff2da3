"""The setting `nested`: natural direct and indirect effects.

Direct: the output under an intervention, had a mediator kept the value that it really had. Indirect: the output with
no intervention, had the mediator taken the value that it would have had under one.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from causalarc.errors import InputError, WorldError
from causalarc.grids.checks import Grid
from causalarc.problems.problem import Example, Problem, Query
from causalarc.problems.reasoning import Reasoner
from causalarc.questions.interface import Context, Detail, Question
from causalarc.questions.outputs import GridQuestion, changed_cells, offers_of
from causalarc.questions.registry import register
from causalarc.scms.engine import Outcome
from causalarc.scms.inference.interface import Belief, Observation, Unit
from causalarc.scms.interventions import Intervention
from causalarc.scms.model import SCM
from causalarc.tasks.record import Certificate, CounterfactualQuestion, Task

if TYPE_CHECKING:
    from causalarc.evaluators.records import Asked, ProblemResult

_TEMPLATE = """
{% include "intro.txt" %}

{% include "examples.txt" %}
Question, a new case as it really was
Input:
{{ query.factual.input | grid }}
Output:
{{ query.factual.output | grid }}

That same case, as it would have been under an intervention
Intervention: {{ query.do.description }}
Input:
{{ query.input | grid }}

{{ supposition }} Whatever depends on {{ label }} follows that value. What would the output of this case have been? \
{% include "answer.txt" %}
"""
_SUPPOSITIONS = {
    "direct": "Suppose that this intervention had been made, but that {} had been held at the value that it really "
    "had.",
    "indirect": "Suppose that this intervention had not been made, so that the input stayed as it really was, but that "
    "{} had been set to the value that it would have had under the intervention.",
}
_TRIES = 64
_PROOFS = 4  # of the best tries


def _units(query: Query, effect: str) -> tuple[Unit, Unit]:
    """The case that the mediator's value is taken from, and the one that it is put into. Both start with the facts."""
    assert query.factual is not None
    facts = Observation(query.factual.input, query.factual.output)
    alone, changed = (facts, facts._replace(output=None)), (facts, Observation(query.input, None, query.do))
    return (alone, changed) if effect == "direct" else (changed, alone)


def _holding(unit: Unit, mediator: str, value: Any) -> Unit:
    *before, last = unit
    return (*before, last._replace(do=Intervention.of(last.do or Intervention(), **{mediator: value})))


def _settled(belief: Belief, query: Query, mediator: str, effect: str) -> Grid | None:
    """The answer, if the mediator's value and then the output have one possibility each."""
    source, target = _units(query, effect)
    values = belief.possible_values(source, mediator)
    outputs = belief.predict(_holding(target, mediator, values[0])) if len(values) == 1 else {}
    return list(map(list, next(iter(outputs)))) if len(outputs) == 1 else None


def _outputs(world: SCM, factual: Outcome, do: Intervention, mediator: str) -> dict[str, Grid]:
    """Of one unit, from the world itself."""
    total = world.counterfactual(factual, do)
    held, moved = ({mediator: outcome.one(mediator, 0)} for outcome in (factual, total))
    direct, indirect = (
        world.counterfactual(factual, i) for i in (Intervention.of(do, **held), Intervention.of(**moved))
    )
    outcomes = {"factual": factual, "total": total, "direct": direct, "indirect": indirect}
    return {name: outcome.pairs()[0][1] for name, outcome in outcomes.items()}


def _spreads(first: Grid, second: Grid) -> bool:
    """In more than one cell, which may be the mediator's own."""
    return np.shape(first) != np.shape(second) or np.not_equal(first, second).sum() > 1


@register
class Nested(GridQuestion):
    name, rung, template = "nested", "L3", _TEMPLATE
    title, meaning = "nested counterfactuals", "asks for the output under a natural direct or indirect effect"
    needs = "it needs unturned tasks of a certified world with mediators, such as circuit, and demos that settle it"
    plain_query = False
    details = {"changed_cells": Detail("cells right, of those that differ from the factual output")}  # noqa: RUF012

    def draw(self, context: Context) -> list[Question]:
        """It asks about the case of the task's own L3 question, whose factual output tells its hidden values."""
        stored = (pair.factual for pair in context.task.questions if isinstance(pair, CounterfactualQuestion))
        if (facts := next(stored, None)) is None or facts.unit is None:
            return []
        world, belief = context.world, context.inference.not_ruled_out(context.evidence)
        for _, (query, mediator, outputs) in zip(range(_PROOFS), _tries(context, facts.unit), strict=False):
            try:
                if any(_settled(belief, query, mediator, effect) != outputs[effect] for effect in _SUPPOSITIONS):
                    continue
            except WorldError:  # too many outputs are possible to list
                continue
            label = str(world.structure.variables[mediator].label)
            return [
                Question(
                    query=query,
                    given={"mediator": mediator, "effect": effect, "label": label, "supposition": words.format(label)},
                    unit=facts.unit,
                    expected=outputs[effect],
                    certificate=Certificate(determined=True),
                    tags={"effect": effect},
                )
                for effect, words in _SUPPOSITIONS.items()
            ]
        return []

    def logged(self, task: Task, question: Question, problem: Problem) -> dict[str, Any]:
        fields = super().logged(task, question, problem)
        return fields | {"intervention": f"{fields['intervention']} {question.given['supposition']}"}

    def measure(self, asked: "Asked", result: "ProblemResult") -> dict[str, float]:
        answers = [attempt.value for attempt in result.attempts] or [None]
        shares = [changed_cells(asked.factual_output or [[]], asked.expected, answer) for answer in answers]
        return {} if shares[0] is None else {"changed_cells": max(share or 0.0 for share in shares)}

    def ideal(self, problem: Problem, reasoner: Reasoner, attempts: int) -> Grid | None:
        assert problem.query is not None
        return _settled(reasoner.belief, problem.query, problem.given["mediator"], problem.given["effect"])

    def oracle(self, problem: Problem, world: SCM) -> Grid:
        query, privileged = problem.query, problem.privileged
        if not (query and query.do and privileged) or privileged.unit is None:
            raise InputError("its question does not record a unit to rerun")
        factual = world.run(world.draw_units([privileged.unit]))
        return _outputs(world, factual, query.do, problem.given["mediator"])[problem.given["effect"]]


def _tries(context: Context, unit: str) -> Iterator[tuple[Query, str, dict[str, Grid]]]:
    """The four outputs differ, so neither effect is none or all of the total. Those that spread further come first."""
    world, pick, later = context.world, context.pick, []
    mediators = context.inference.mediators(world.rule)
    factual = world.run(world.draw_units([int(unit, 16)]))
    for do in offers_of(world, pick, _TRIES if mediators else 0):
        if not do.in_force().keys().isdisjoint(mediators):
            continue
        total = world.counterfactual(factual, do)
        moved = [name for name in mediators if not np.array_equal(total[name], factual[name])]
        if not moved:
            continue
        outputs = _outputs(world, factual, do, mediator := pick.one(moved))
        if len(set(map(str, outputs.values()))) == len(outputs):
            found = Query(total.pairs()[0][0], do, Example("L1", *factual.pairs()[0])), mediator, outputs
            if _spreads(outputs["factual"], outputs["indirect"]) and _spreads(outputs["total"], outputs["direct"]):
                yield found
            else:
                later.append(found)
    yield from later
