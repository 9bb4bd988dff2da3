"""A kind of question from outside the package: which cells of the output would an intervention have changed?"""

import re

import numpy as np

from causalarc.questions import Certificate, Detail, Example, Form, Observation, Query, Question, QuestionType, Score

TEMPLATE = """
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

Which cells of the output would have had another colour? End your reply with one line: "Changed:" and then each
such cell as (row, column), or "Changed: none".
"""


class Cells(Form):
    """The answer is a sorted list of [row, column]."""

    def read(self, text):
        lines = re.findall(r"changed:(.*)", text, re.IGNORECASE)
        last = lines[-1] if lines else ""
        cells = {(int(row), int(column)) for row, column in re.findall(r"\((\d\d?), *(\d\d?)\)", last)}
        return sorted(map(list, cells)) if cells or "none" in last.lower() else None

    def write(self, cells):
        return "Changed: " + (", ".join(f"({row}, {column})" for row, column in cells) or "none")


def changed(query, output):
    return np.argwhere(np.array(query.factual.output) != output).tolist()


def shown(query):
    """The question as inference takes it: the case as it was, and the case whose output is wanted."""
    return [Observation(query.factual.input, query.factual.output), Observation(query.input, None, query.do)]


class Effect(QuestionType):
    name = "effect"
    rung = "L3"
    meaning = "asks which cells an intervention would have changed"
    form = Cells()
    template = TEMPLATE
    details = {  # noqa: RUF012
        "recall": Detail("changes found", unanswered=0),
        "invented": Detail("cells wrongly named", share=False),
    }

    def draw(self, context):
        for pair in context.task.questions:
            if pair.rung == "L3" and np.shape(pair.output) == np.shape(pair.factual.output):
                query = Query(pair.input, pair.do, Example("L1", pair.factual.input, pair.factual.output))
                if cells := changed(query, pair.output):
                    yield Question(query=query, expected=cells, unit=pair.unit)

    def certify(self, context, question):
        return Certificate(determined=context.belief.determines(shown(question.query)))

    def score(self, expected, answer, runner):
        hits = sum(cell in expected for cell in answer)
        overlap = hits / (len(expected) + len(answer) - hits)
        return Score(overlap, {"recall": hits / len(expected), "invented": len(answer) - hits})

    def baselines(self, problem):
        return {"every cell": changed(problem.query, -1), "first cell": [[0, 0]]}

    def ideal(self, problem, reasoner, attempts):
        [likeliest] = reasoner.predict(shown(problem.query), most=1)
        return changed(problem.query, likeliest)

    def oracle(self, problem, world):
        altered = world.do(problem.query.do)
        [(_, output)] = altered.run(altered.draw_units([problem.privileged.unit])).pairs()
        return changed(problem.query, output)
