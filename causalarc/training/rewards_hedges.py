"""Finds a reply that offers several answers. The evaluator reads its last; training should not teach the habit."""

import re
from itertools import pairwise

from causalarc.evaluators.answer_keys import AnswerKey
from causalarc.evaluators.scorers import form_of
from causalarc.problems.grid_reading import find_grid, offered_grids
from causalarc.problems.logic.form import LogicForm
from causalarc.problems.reading.reasoning import finished_part

_DEFINITION = re.compile(r"^[ \t]*+def[ \t]++transform[ \t]*+\(", re.MULTILINE)
_MOST_LINES = 200  # equations that are compared; a reply with more is a list by any measure


def hedges(reply: str, key: AnswerKey) -> bool:
    """Drafts in the reasoning are free, and so is saying the same answer twice."""
    said, form = finished_part(reply) or "", form_of(key.asked)
    if isinstance(form, LogicForm):
        return _rival_formulas(said, form)
    if form.name == "program":
        return _rival_programs(said)
    return form.name == "grid" and _rival_grids(said, key)


def _rival_grids(said: str, key: AnswerKey) -> bool:
    """A grid of the prompt is a quotation, and a lone row is any list of numbers unless the answer is one row too."""
    answer = find_grid(said)
    if answer is None:
        return False
    grids = (found.grid for found in offered_grids(said) if not found.doubtful or len(answer) == 1)
    return any(grid and grid != answer and not key.shows(grid) for grid in grids)


def _rival_programs(said: str) -> bool:
    starts = [match.start() for match in _DEFINITION.finditer(said)]
    bodies = (said[start:end].partition("```")[0] for start, end in pairwise([*starts, len(said)]))
    return len({" ".join(body.split()) for body in bodies}) > 1


def _rival_formulas(said: str, form: LogicForm) -> bool:
    lines = {line for line in said.splitlines() if "=" in line}
    if len(lines) > _MOST_LINES:
        return True
    for name in form.functions:
        alone = LogicForm(form.parents, [name])
        stated = (alone.read(line) for line in lines if re.search(rf"\b{name}[ *`]*+=", line, re.I))
        if len({tables[name] for tables in stated if tables}) > 1:
            return True
    return False
