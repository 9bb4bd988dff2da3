"""The setting `open`: the output, with grey on each cell that the evidence does not settle.

Where the ground rules describe the rule space, demos are withheld until rules that disagree are left. Elsewhere every
demo is shown, and it is the case's hidden values that are in doubt.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from causalarc.errors import WorldError
from causalarc.grids.checks import Grid
from causalarc.grids.colors import GREY
from causalarc.problems.problem import Example, Problem, Query
from causalarc.problems.reasoning import Reasoner, demos_of, question_of
from causalarc.questions.interface import Context, Detail, Question, Score
from causalarc.questions.outputs import GridQuestion, offers_of
from causalarc.questions.registry import register
from causalarc.sandbox.runner import Runner
from causalarc.scms.domains import Finite
from causalarc.scms.inference.interface import Belief, Evidence
from causalarc.scms.keyed import key_of, subkeys
from causalarc.scms.model import SCM
from causalarc.tasks.record import Certificate

_TEMPLATE = """
{% include "intro.txt" %}

{% include "examples.txt" %}
{% if query.factual %}
Question, a new case as it really was
Input:
{{ query.factual.input | grid }}
Output:
{{ query.factual.output | grid }}

That same case, as it would have been under an intervention
{% else %}
Question, a new case{{ " under an intervention" if query.do else "" }}
{% endif %}
{% if query.do %}
Intervention: {{ query.do.description }}
{% endif %}
Input:
{{ query.input | grid }}

What {{ "would the output have been" if query.factual else "is the output" }}? The evidence may settle every cell of \
it, or only some. A cell is settled if it has the same colour under every rule and all hidden values that fit what \
you have been told and shown. \
{{ "" if described else "Each hidden part can take just the values that it takes somewhere in the examples. " }}\
Give each settled cell its colour, and write 5 (grey) in each cell that is not settled. {% include "answer.txt" %}
"""
_CASES = 48  # that are tried
_POOL = 2048  # of cases, among which a few have hidden values that cannot be told
_SETTLED_ONE_IN = 3  # so that where an output has two cells, no answer with a mark is common
_MOST_OPEN = 0.75  # of an answer's cells


def marked(belief: Belief, query: Query) -> Grid | None:
    """None where no grid can say what is settled: the size is in doubt, or grey is a colour that a cell may have."""
    outputs = [np.array(output) for output in belief.predict(question_of(query))]
    if len({output.shape for output in outputs}) != 1 or GREY in (stacked := np.stack(outputs)):
        return None
    grid: Grid = np.where((stacked == stacked[0]).all(0), stacked[0], GREY).tolist()
    return grid


@register
class Open(GridQuestion):
    name, template = "open", _TEMPLATE
    title, meaning = "open cells", "asks for the output, with a mark on each cell that the evidence does not settle"
    needs = "it needs unturned tasks of a certified world whose outputs have one size and no grey, such as circuit"
    plain_query = False
    details = {  # noqa: RUF012
        "false_certainty": Detail("false certainty: open cells given a colour"),
        "false_doubt": Detail("false doubt: settled cells marked"),
        "wrong_color": Detail("settled cells in a wrong colour"),
    }

    def draw(self, context: Context) -> list[Question]:
        inference, ground_rules = context.inference, context.evidence.ground_rules
        described = inference.states_rule_space()
        if not described and not _shows_every_hidden_value(context):
            return []
        withhold = described and inference.prior(ground_rules).only_rule() is None
        unsettle = context.pick.between(1, _SETTLED_ONE_IN) > 1
        search = unsettle and described and not withhold
        found = _chosen(context, withhold, unsettle, search) or _chosen(context, withhold, unsettle=False, search=False)
        if found is None:
            return []
        query, examples, answer = found
        return [
            Question(
                query=query,
                examples=examples,
                given={"certified": True, "settled": False, "ground_rules": ground_rules, "described": described},
                expected=answer,
                secret=True,  # the answer rests on the evidence, so the oracle needs no unit
                certificate=Certificate(determined=True),
                tags={"open_cells": "some" if _has_marks(answer) else "none"},
            )
        ]

    def score(self, expected: Grid, answer: Grid, runner: Runner) -> Score:
        if list(map(len, answer)) != list(map(len, expected)):
            return Score(0)
        right, given = np.array(expected), np.array(answer)
        unsettled, doubted = right == GREY, given == GREY
        faults = {
            "false_certainty": ~doubted[unsettled],
            "false_doubt": doubted[~unsettled],
            "wrong_color": ((given != right) & ~doubted)[~unsettled],
        }
        return Score(answer == expected, {name: float(cells.mean()) for name, cells in faults.items() if cells.size})

    def baselines(self, problem: Problem) -> Mapping[str, Any]:
        """The first marks each cell in which the examples' outputs differ."""
        shape = np.shape(problem.examples[0].output)
        outputs = np.array([example.output for example in problem.examples if np.shape(example.output) == shape])
        varying = np.where((outputs == outputs[0]).all(0), outputs[0], GREY).tolist()
        return {"mark-what-varies": varying, **super().baselines(problem)}

    def ideal(self, problem: Problem, reasoner: Reasoner, attempts: int) -> Grid | None:
        assert problem.query is not None
        return marked(reasoner.belief, problem.query)

    def oracle(self, problem: Problem, world: SCM) -> Grid | None:
        return self.ideal(problem, Reasoner("oracle", problem), 1)


def _has_marks(answer: Grid) -> bool:
    return any(GREY in row for row in answer)


def _chosen(
    context: Context, withhold: bool, unsettle: bool, search: bool
) -> tuple[Query, tuple[Example, ...], Grid] | None:
    """The first fair question that has open cells, or has none, as is wanted; or else any that is fair."""
    found = None
    for query in _queries(context, withhold, search):
        examples = _fewer(context, query, unsettle) if withhold else context.examples
        if answer := _answer(context, examples, query, withhold):
            found = query, examples, answer
            if _has_marks(answer) == unsettle:
                break
    return found


def _queries(context: Context, withhold: bool, search: bool) -> Iterator[Query]:
    """About new cases. Where there is a subtler doubt to be had, a case that grey covers is asked with its output."""
    world, pick = context.world, context.pick
    units = world.draw_units(subkeys(key_of("open", context.task.id), np.arange(_POOL if search else _CASES)))
    doubtful = context.inference.in_doubt(world.rule, units) if search else np.zeros(len(units), bool)
    rows = np.argsort(~doubtful, kind="stable")[:_CASES]
    factual = world.run(units.take(rows))
    tests = world.structure.tests("every pair", "factual pairs")
    fit = np.all([np.ones(_CASES, bool), *(world.passes(test, factual) for test in tests)], axis=0)
    taken = [example.input for example in context.examples]
    for row, do in zip(np.flatnonzero(fit).tolist(), offers_of(world, pick, _CASES), strict=False):
        unit = factual.take([row])
        [before], changed = unit.pairs(), world.counterfactual(unit, do)
        [(after, _)] = changed.pairs()
        if before[0] in taken or after in taken:
            continue
        l1, l2, l3 = Query(before[0]), Query(after, do), Query(after, do, Example("L1", *before))
        telling = [l3] if _has_marks(before[0]) else [l2] if withhold else [l1, l2]
        query = pick.one(telling if withhold or doubtful[rows[row]] else [l1, l2, l3])
        if query is l1 or all(world.passes(test, changed)[0] for test in world.structure.tests("every pair")):
            yield query


def _evidence(context: Context, examples: tuple[Example, ...]) -> Evidence:
    return context.evidence._replace(demos=demos_of(examples))


def _fewer(context: Context, query: Query, unsettle: bool) -> tuple[Example, ...]:
    """Just enough interventions to settle the answer, or just too few. So their number is little clue to which."""
    examples = context.examples
    lessons = [place for place, example in enumerate(examples) if example.do]
    order = context.pick.several(lessons, len(lessons))

    def first(count: int) -> tuple[Example, ...]:
        return tuple(example for place, example in enumerate(examples) if place not in order[count:])

    def settles(count: int) -> bool:
        return len(context.inference.learn(_evidence(context, first(count))).predict(question_of(query), 2)) == 1

    enough = bisect_left(range(len(order)), True, key=settles)
    return first(max(enough - unsettle, 0))


def _answer(context: Context, examples: tuple[Example, ...], query: Query, withhold: bool) -> Grid | None:
    """None if the question would not be fair."""
    inference, evidence = context.inference, _evidence(context, examples)
    try:
        answer = marked(inference.not_ruled_out(evidence), query)
    except WorldError:  # too many outputs are possible to list
        return None
    if answer is None or np.equal(answer, GREY).mean() > _MOST_OPEN:
        return None
    # A doubt about the rule counts only where the reader is told which rules there are.
    fair = inference.states_rule_space() if withhold else answer == marked(inference.knowing(context.world.rule), query)
    return answer if fair else None


def _shows_every_hidden_value(context: Context) -> bool:
    """Of the noise that reaches the output behind the input. No words give its range, so the examples must."""
    world, inputs = context.world, [example.input for example in context.examples]
    demos = [pair for pair in (*context.task.train, *context.task.interventional) if pair.input in inputs]
    if not all(pair.unit for pair in demos):
        return False
    drawn, graph, waiting = world.units_of(*demos).values, world.graph, ["output"]
    for name in waiting:
        variable = world.structure.variables[name]
        if variable.role == "exogenous" and isinstance(variable.domain, Finite):
            members, prior = variable.domain.members()
            entries = (values.reshape(len(values), -1).T.tolist() for values in (members[prior > 0], drawn[name]))
            if any(set(possible) != set(seen) for possible, seen in zip(*entries, strict=True)):
                return False
        waiting += [p for p in graph.predecessors(name) if p not in waiting and not graph.nodes[p]["visible"]]
    return True
