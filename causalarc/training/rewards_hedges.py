"""Finds a reply that offers several answers. The evaluator reads its last; training should not teach the habit."""

import re
from itertools import pairwise

from causalarc.evaluators.answer_keys import AnswerKey
from causalarc.evaluators.scorers import form_of
from causalarc.problems.grid_reading import find_grid, offered_grids
from causalarc.problems.logic.form import LogicForm
from causalarc.problems.reading.reasoning import finished_part
from causalarc.sandbox.extraction import extract_program

_DEFINITION = re.compile(r"^(?:[ \t]*+def[ \t]++transform[ \t]*+\(|transform[ \t]*+=[ \t]*+lambda\b)", re.MULTILINE)
_OUTPUT_TAG = re.compile("</?output>", re.IGNORECASE)
_SENTENCE_END = re.compile(r"[\n;]|\.(?= )")
_LEFT_OPEN = re.compile(r"=[ \t]*+\n\s*+(?![^\n]*=)")  # the formula is on the next line
_STATES = r"[ *`]*+[:=]"
_CALLED_THE_ANSWER = re.compile(rf"\banswer(?:{_STATES}| is\b)|\\boxed|<answer>", re.IGNORECASE)
_MOST_SENTENCES = 200  # that are compared; a reply with more is a list by any measure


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
    if len(_OUTPUT_TAG.findall(said)) > 2:  # the evaluator sees only the last, as the others may quote demos
        said = _OUTPUT_TAG.sub("\n\n", said)
    grids = (found.grid for found in offered_grids(said) if not found.doubtful or len(answer) == 1)
    return any(grid and grid != answer and not key.shows(grid) for grid in grids)


def _rival_programs(said: str) -> bool:
    starts = [match.start() for match in _DEFINITION.finditer(said)]
    bodies = [said[start:end].partition("```")[0] for start, end in pairwise([*starts, len(said)])]
    if not starts:  # a function of any name is then run
        bodies = [program for block in said.split("```")[1::2] if (program := extract_program(f"```{block}```"))]
    return len({" ".join(body.split()) for body in bodies}) > 1


def _rival_formulas(said: str, form: LogicForm) -> bool:
    """Only what is given as a function's formula, or as the answer, counts: other formulas may be steps."""
    sentences = set(_SENTENCE_END.split(_LEFT_OPEN.sub("= ", said)))
    answers = set(filter(_CALLED_THE_ANSWER.search, sentences))
    named = {name: set(filter(re.compile(rf"\b{name}{_STATES}", re.I).search, sentences)) for name in form.functions}
    if len(answers.union(*named.values())) > _MOST_SENTENCES:
        return True
    whole = list(map(form.read, answers))
    for name in form.functions:
        alone = LogicForm(form.parents, [name])
        # A sentence may give every function, and reading it for one alone would mix them up.
        stated = [*whole, *(form.read(sentence) or alone.read(sentence) for sentence in named[name])]
        if len({tables[name] for tables in stated if tables}) > 1:
            return True
    return False
