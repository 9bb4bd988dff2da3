"""Whatever comes before it, the answer that ends a reply is the one that is read."""

import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from causalarc.problems.forms import FORMS, LIGHT
from causalarc.problems.programs import ProgramForm
from causalarc.problems.solving import read_reply
from causalarc.questions.logic import LogicForm
from tests.problems.test_grid_reading import WRITINGS, grids, rows

GRID = FORMS["grid"]
REASONING = [
    "<think>{}</think>",
    "{}</think>\n\n",
    "[THINK]{}[/THINK]",
    "<|channel>thought\n{}<channel|>",
    "analysisSo {}assistantfinal",
    "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>",
    "<|START_THINKING|>{}<|END_THINKING|><|START_RESPONSE|>",
]
ENDS = [
    "[EOS]",
    "<seed:eos>",
    "",
    "\n",
    "<|return|>",
    "<|im_end|>\n",
    "<end_of_turn>",
    "<turn|>",
    "</s>",
    "<\uff5cend\u2581of\uff5c>",
]
DRAFTS = [
    "{}", "Final answer: {}", "\\boxed{{{}}}", "<answer>{}</answer>", "The final output in the real case is {}.",
    "Input:\n{}", "```\n{}\n```", "Example 2 gives\n{}\nas its output.",
]  # fmt: skip
FRAMES = [
    "{}",
    "So it would have been:\n{}",
    "```\n{}\n```",
    "<answer>{}</answer>",
    "\\boxed{{{}}}",
    "**Output:**\n{}\n",
]
SHORT_WRITINGS = ["json", "spaces", "commas", "bare rows", "bmatrix"]

prose = st.text("abc XYZ,.!?'\n", max_size=40)
drafts = st.builds(str.format, st.sampled_from(DRAFTS), grids(least_rows=1).map(json.dumps) | st.just("1, 2, 3"))
working = st.lists(prose | drafts, max_size=4).map("\n".join)


@given(working, working, grids(least_rows=1), st.data())
def test_the_grid_that_ends_a_reply_is_its_answer(thought, said, grid, data):
    writing = WRITINGS[data.draw(st.sampled_from(list(WRITINGS) if len(grid) > 1 else SHORT_WRITINGS))]
    reasoning, frame, end = (data.draw(st.sampled_from(each)) for each in (["", *REASONING], FRAMES, ENDS))
    reply = f"{reasoning.format(thought)}{said}\nI have it now.\n{frame.format(writing(grid))}{end}"
    assert read_reply(GRID, reply).value == grid


def test_an_object_that_ends_a_reply_outweighs_a_draft_in_either_order_of_its_keys():
    for pair in ({"input": [[1]], "output": [[2], [3]]}, {"output": [[2], [3]], "input": [[1]]}):
        assert read_reply(GRID, f"Final answer: [[5, 5]]\nI have it now.\n{json.dumps(pair)}").value == [[2], [3]]


@pytest.mark.parametrize(
    ("form", "draft", "answer"),
    [
        (GRID, [[6]], [[8]]),
        (GRID.in_sections(), [[6]], [[8]]),
        (LIGHT, "off", "on"),
        (LogicForm(["top", "bottom"], ["output"]), {"output": "0001"}, {"output": "0110"}),
        (ProgramForm(), "def transform(grid):\n    return 1\n", "def solve(grid):\n    return grid\n"),
    ],
    ids=["grid", "sections", "label", "logic", "program"],
)
def test_no_form_reads_reasoning_or_stumbles_on_an_end_token(form, draft, answer):
    for reasoning in REASONING:
        thought = reasoning.format(f"Final answer:\n{form.write(draft)}\n")
        assert read_reply(form, thought).value is None
        assert [read_reply(form, thought + form.write(answer) + end).value for end in ENDS] == [answer] * len(ENDS)
    for opening, closing in ["[]", "()", "{}", ("\\boxed{", "}")]:
        assert read_reply(form, opening * 1010 + closing * 1010).lapse == "unreadable"


def test_a_value_that_is_nested_too_deeply_is_no_grid(cli, task_file, tmp_path):
    value = [1]
    for _ in range(1010):
        value = [value]
    assert GRID.accept(value) is None
    (tmp_path / "replies.jsonl").write_text('{"id": "a", "reply": ' + "[" * 1010 + "]" * 1010 + "}")
    done = cli("score", task_file, "--replies", "replies.jsonl")
    if sys.version_info < (3, 12):  # later versions write deeper JSON, and the reply is then only unreadable
        done.refused("line 1", "deep")


def real_rows(data):
    """The published pairs whose output is one row."""
    for path in [*data.glob("arc1/training/*.json"), *data.glob("conceptarc/*/*.json")]:
        task = json.loads(path.read_bytes())
        yield from (pair for pair in task["train"] + task["test"] if len(pair["output"]) == 1)


def test_real_answers_of_one_row_are_read_after_their_input(data):
    pairs = list(real_rows(data))
    assert any(len(pair["output"][0]) == 1 for pair in pairs)
    for pair in pairs:
        for frame in [*FRAMES, "The answer is {}.", "The output grid should be: {}"]:
            answer = frame.format(rows(pair["output"], " "))
            reply = f"The question has\n{rows(pair['input'], ' ')}\nand the rule is plain.\n\n{answer}"
            assert GRID.read(reply) == pair["output"], reply
