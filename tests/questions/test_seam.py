"""What keeps a kind of question to one file, and what its author is told of a mistake."""

import ast
from pathlib import Path

import numpy as np
import pytest

import causalarc
from causalarc.questions import Form, Question, QuestionType, register
from causalarc.questions.registry import built_in
from causalarc.training.streams import Stream
from tests.manual import follow, page_of

PACKAGE = Path(causalarc.__file__).parent
GENERAL = ("evaluators/**/*.py", "prompts/*.py", "solvers/*.py", "training/rewards.py")


def branches(source):
    """The lines that test for a certain setting or form, or import a certain kind."""
    names = {name for kind in built_in() for name in (kind.name, kind.form.name)} | {"side"}
    homes = {type(kind).__module__ for kind in built_in()}
    for node in ast.walk(ast.parse(source)):
        compared = isinstance(node, ast.Compare | ast.MatchValue) and any(
            isinstance(part, ast.Constant) and part.value in names for part in ast.walk(node)
        )
        is_instance = isinstance(node, ast.Call) and getattr(node.func, "id", "") == "isinstance"
        imported = isinstance(node, ast.ImportFrom) and node.module in homes
        if compared or imported or (is_instance and "Form" in ast.unparse(node.args[1])):
            yield node.lineno


def test_the_general_code_names_no_setting_and_no_form():
    planted = [
        "a = asked.setting in ('ar', 'cr')",
        "b = form.name != 'program'",
        "c = isinstance(form, GridForm)",
        "from causalarc.questions.programs import ProgramSynthesis",
    ]
    assert sorted(branches("\n".join(planted))) == [1, 2, 3, 4]
    files = [path for pattern in GENERAL for path in PACKAGE.glob(pattern)]
    assert [f"{path}:{line}" for path in files for line in branches(path.read_text("utf-8"))] == []


class Numbers(Form):
    def read(self, text):
        return [int(word) for word in text.split() if word.isdigit()] or None

    def write(self, value):
        return " ".join(map(str, value))


def asking(expected):
    @register
    class Own(QuestionType):
        name, form, template, options = "own", Numbers(), "Say {{ how_many }}.", {"how_many": 1}

        def draw(self, context):
            return [Question(expected=expected, given=dict(self.options))]

    return ["own"]


@pytest.mark.parametrize("expected", [(1, 2), np.array([1, 2]), [np.int8(1), 2]], ids=["tuple", "array", "scalar"])
def test_a_right_reply_is_right_however_python_holds_what_is_expected(circuits, expected):
    assert causalarc.evaluate(circuits[0], lambda problem: "1 2", settings=asking(expected)).summary["correct"] == 1


@pytest.mark.parametrize(("expected", "fault"), [({1}, "must be JSON data"), ([1, -2], r"reads '1 -2' as \[1\]")])
def test_a_question_that_no_reply_could_get_right_is_refused(circuits, expected, fault):
    with pytest.raises(causalarc.InputError, match=fault):
        causalarc.make_prompts(circuits[0], settings=asking(expected))


def test_its_options_are_set_on_the_command_line_and_in_a_stream(cli, circuits):
    causalarc.save(circuits[0], "task.jsonl")
    prompts = ("prompts", "task.jsonl", "--setting", *asking([1]), "-o", "own.jsonl", "--setting-option")
    cli(*prompts, "how_many=few").refused("how_many must be a whole number")
    cli(*prompts, "how_man=3").refused("did you mean 'how_many'")
    assert cli(*prompts, "how-many=3").status == 0
    assert "Say 3." in Path("own.jsonl").read_text()
    [row] = Stream("circuit", settings=["own"], setting_options={"how_many": 4}, options={"level": 1}).rows(1)
    assert row["prompt"][-1]["content"] == "Say 4."


@pytest.mark.slow
def test_the_manual_adds_a_kind_and_a_solver(cli, plugin):
    page = page_of("extending")
    follow(cli, page)
    assert "tally asks how many cells" in Path("tally.html").read_text("utf-8")
    assert "effect asks which cells" in Path("effect.html").read_text("utf-8")
    assert page.split("```toml\n")[1].partition("```")[0] in (plugin / "pyproject.toml").read_text()
