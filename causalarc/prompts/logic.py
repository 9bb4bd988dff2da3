"""The setting `lr`: name the logical functions from parent to child cells."""

from pydantic import BaseModel, Field, ValidationError

from causalarc.errors import InputError
from causalarc.problems.logic.form import LogicForm
from causalarc.problems.logic.grammar import MOST_PARENTS
from causalarc.problems.problem import Example
from causalarc.prompts.setting import Question, Setting
from causalarc.tasks.record import Task

_NAME = "^[a-z][a-z0-9_]*$"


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


class LogicSetting(Setting):
    name = "lr"
    needs = "it needs tasks of a logical world, such as two-panel-gate"

    def applies(self, task: Task) -> bool:
        return bool(_logic_of(task))

    def questions(self, task: Task, examples: tuple[Example, ...]) -> list[Question]:
        try:
            logic = _Logic.model_validate(_logic_of(task))
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"world.logic.{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
        form = LogicForm(logic.parents, [function.name for function in logic.functions])
        formulas = {function.name: function.formula for function in logic.functions}
        answer, tables = form.write(formulas), form.accept(formulas)
        if tables is None or form.read(answer) != tables:
            raise InputError("world.logic: its formulas cannot be read as functions of its parents")
        # A template is given the cells of each function, and never its formula.
        wording = {"parents": logic.parents, "functions": {f.name: f.cells for f in logic.functions}}
        return [Question(None, answer, {"parents": logic.parents, "tables": tables}, form, wording=wording)]
