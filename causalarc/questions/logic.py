"""The setting `lr`: name the logical functions from parent to child cells."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import product
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, Field, ValidationError

from causalarc.errors import InputError
from causalarc.grids.views import View
from causalarc.problems.forms import Form
from causalarc.problems.problem import Problem
from causalarc.problems.reading.formulas import find_functions
from causalarc.problems.reading.grammar import MOST_PARENTS, Algebra, plain_logic, tokens_of
from causalarc.questions.interface import Context, Question, QuestionType, Score
from causalarc.questions.registry import register
from causalarc.sandbox.runner import Runner
from causalarc.scms.glossary import Glossary
from causalarc.scms.model import SCM
from causalarc.scms.phrases import Phrase, Voice
from causalarc.tasks.record import Task
from causalarc.tasks.viewing import renamed

if TYPE_CHECKING:
    from causalarc.evaluators.answer_keys import AnswerKey

_NAME = "^[a-z][a-z0-9_]*$"
_LAYOUT = Phrase("<stacked> with no divider. From the <highest> to the <lowest>")
_SENTENCE_END = re.compile(r"[\n;]|\.(?= )")
_LEFT_OPEN = re.compile(r"=[ \t]*+\n\s*+(?![^\n]*=)")  # the formula is on the next line
_STATES = r"[ *`]*+[:=]"
_CALLED_THE_ANSWER = re.compile(rf"\banswer(?:{_STATES}| is\b)|\\boxed|<answer>", re.IGNORECASE)
_MOST_SENTENCES = 200  # that are compared; a reply with more is a list by any measure


class _Function(BaseModel):
    name: str = Field(pattern=_NAME)
    cells: str
    formula: str


class _Logic(BaseModel):
    """What `SCM.logic` gives. The parents are the panels of the input, from the top down."""

    parents: list[str] = Field(min_length=2, max_length=MOST_PARENTS)
    functions: list[_Function] = Field(min_length=1)


def _logic_of(task: Task) -> object:
    return (task.world and task.world.logic) or (task.published and task.published.logic)


class LogicForm(Form):
    """It knows what the prompt calls the parents and the functions.

    Its value is each function's truth table, such as {"output": "0110"}, with the panels in the same order in any view.
    """

    name = "logic"

    def __init__(self, parents: Sequence[str], functions: Sequence[str]) -> None:
        self.parents, self.functions = tuple(parents), tuple(functions)
        self.algebra = Algebra(parents)

    def read(self, text: str) -> Any:
        return find_functions(text, self.parents, self.functions)

    def accept(self, value: Any) -> Any:
        """A solver may give each function as a truth table, or as a formula."""
        if not isinstance(value, Mapping) or value.keys() != set(self.functions):
            return None
        tables = {name: self._table(value[name]) for name in self.functions}
        return tables if all(tables.values()) else None

    def _table(self, given: Any) -> str | None:
        if not isinstance(given, str):
            return None
        if len(given) == self.algebra.rows and not given.strip("01"):
            return given
        names = dict(zip(self.parents, self.algebra.parents, strict=True))
        table = self.algebra.parse(tokens_of(plain_logic(given)), names)
        return None if table is None else self.algebra.as_text(table)

    def write(self, value: Any) -> str:
        return "\n".join(f"{name} = {self._formula(value[name])}" for name in self.functions)

    def _formula(self, given: str) -> str:
        if given.strip("01"):
            return given
        rows = product(*((f"not {parent}", parent) for parent in self.parents))
        terms = [f"({' and '.join(row)})" for row, bit in zip(rows, given, strict=True) if bit == "1"]
        return " or ".join(terms) or f"{self.parents[0]} and not {self.parents[0]}"


@register
class LogicalReasoning(QuestionType):
    name, form = "lr", LogicForm(["top", "bottom"], ["output"])  # each question has its own
    title = "logical reasoning"
    meaning = "asks for the logical functions, and its shortcut always names the same operators"
    needs = "it needs tasks of a logical world, such as two-panel-gate"

    def applies(self, task: Task) -> bool:
        return bool(_logic_of(task))

    def draw(self, context: Context) -> list[Question]:
        try:
            logic = _Logic.model_validate(_logic_of(context.task))
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"world.logic.{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
        form = LogicForm(logic.parents, [function.name for function in logic.functions])
        formulas = {function.name: function.formula for function in logic.functions}
        answer, tables = form.write(formulas), form.accept(formulas)
        if tables is None or form.read(answer) != tables:
            raise InputError("world.logic: its formulas cannot be read as functions of its parents")
        # A template is given the cells of each function, and never its formula.
        given = {"parents": logic.parents, "functions": {f.name: f.cells for f in logic.functions}, "certified": False}
        return [Question(answer=answer, expected={"parents": logic.parents, "tables": tables}, form=form, given=given)]

    def worded(self, given: Mapping[str, Any], view: View, template: str) -> Mapping[str, Any]:
        layout = str(Voice(view).say(_LAYOUT))
        if layout != _LAYOUT and "layout" not in template:
            raise InputError("the template lr.txt does not use `layout`, so it would be false of turned grids")
        return {**given, "layout": layout}

    def turned(
        self, form: Form, given: Mapping[str, Any], glossary: Glossary, old: View, new: View
    ) -> tuple[Form, Mapping[str, Any]]:
        parents = [renamed(name, old.inverse.then(new)) for name in given["parents"]]
        functions = {name: glossary.reworded(cells, old, new) for name, cells in given["functions"].items()}
        return LogicForm(parents, list(functions)), {**given, "parents": parents, "functions": functions}

    def form_of(self, name: str, expected: Any) -> LogicForm:
        return LogicForm(expected["parents"], list(expected["tables"]))

    def score(self, expected: Any, answer: Any, runner: Runner) -> Score:
        """Formulas are equivalent when their truth tables are equal."""
        functions = {name: answer[name] == table for name, table in expected["tables"].items()}
        return Score(all(functions.values()), {"functions": functions})

    def baselines(self, problem: Problem) -> Mapping[str, Any]:
        assert isinstance(problem.form, LogicForm)
        return _constant_guesses(problem.form.parents, problem.form.functions)

    def oracle(self, problem: Problem, world: SCM) -> Any:
        assert isinstance(problem.form, LogicForm)
        if not (logic := world.logic(world.rule)):
            return None
        formulas = {function["name"]: function["formula"] for function in logic["functions"]}
        own = LogicForm(logic["parents"], list(formulas))
        # In a turned task the panels have other names, and a truth table needs none.
        return formulas if own.parents == problem.form.parents else own.accept(formulas)

    def hedges(self, said: str, key: "AnswerKey") -> bool:
        return _rival_formulas(said, self.form_of(key.asked.form, key.asked.expected))


@cache
def _constant_guesses(parents: tuple[str, ...], functions: tuple[str, ...]) -> Mapping[str, Mapping[str, str]]:
    """The answers of solvers that always name the same two operators, or the first of them where one is wanted."""
    wanted = (len(parents) - 1) * len(functions)
    pairs = product(("and", "or", "xor"), repeat=2)
    guesses = {f"always {'/'.join(p)}": find_functions(", ".join(p[:wanted]), parents, functions) for p in pairs}
    return {name: guess for name, guess in guesses.items() if guess}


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
