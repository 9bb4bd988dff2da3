import pytest
from hypothesis import given
from hypothesis import strategies as st

from causalarc.grids.render import as_digits
from causalarc.methods.attribution.transcripts import check_grids
from causalarc.problems.forms import LIGHT, GridForm
from causalarc.problems.reading.sections import sections_in
from causalarc.problems.solving import read_reply
from tests.attribution.support import sections, spoilt

A, B = [[1, 2], [3, 4]], [[5, 6], [7, 8]]
FORM = GridForm().in_sections()
DEMOS, TEST = sections(demos=f"Example 1 input: {B}\nExample 1 output: {B}"), sections(test=f"Question input: {B}")
PROGRAM = (
    f'```python\ndef transform(grid):\n    print("<answer>{B}</answer>")\n    return {B}\n\n# Answer\nx = {B}\n```'
)
WORKING = f"{DEMOS}\n{sections(rule=PROGRAM)}\n{TEST}\n"
grids = st.integers(1, 3).flatmap(
    lambda width: st.lists(st.lists(st.integers(0, 9), min_size=width, max_size=width), min_size=1, max_size=3)
)


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        (f"{WORKING}<answer>{A}</answer>", A),
        (f"<answer>{A}</answer>\n{WORKING}", A),
        (f"{WORKING}<ANSWER>\n{A}", A),
        (f"{WORKING}<answer>{B}</answer> Wait, no. <answer>{A}</answer>", A),
        (f"{WORKING}<answer>{A}</answer>\nThe <answer> above differs from {B}.", A),
        (f"I will use <demos>, <rule>, <test> and <answer>. Final answer: \\boxed{{{B}}}\n{WORKING}So it is\n{A}", A),
        (f"<test>\nQuestion input: {B}\n<answer>{A}</answer></test>", A),
        (f"<test>\nQuestion input: {B}\n\n**Answer:**\n{A}", A),
        (f"## Test\nQuestion input: {B}\n## Answer\n{A}", A),
        (f"{A}", A),
        (WORKING, None),
        (f"{WORKING}<answer>\n...\n</answer>", None),
        (f"{WORKING}<answer>[[1, 2], [3", None),
        (f"{DEMOS}\n<test>\n{B}", None),
        (f"{DEMOS}\n{sections(rule=PROGRAM)}", None),
        (f"Example 1 input: {B}\nQuestion input:\n{B}", None),
        (f"```python\ndef transform(grid):\n    return {B}\n\n# Answer\nx = {B}\n```", None),
        (f"I will end with an <answer> tag.\nQuestion input: {B}", None),
        (f"<think><answer>{B}</answer></think>{WORKING}", None),
    ],
)
def test_only_the_answer_is_read_as_the_answer(reply, answer):
    assert read_reply(FORM, reply).value == answer


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("<demos>Trial 1: red metal cube; on</demos><answer>off</answer>", "off"),
        ("<answer>on</answer><rule>Causes: none\nUndecided: none</rule>", "on"),
        ("<demos>Trial 1: red metal cube; light: on</demos>", None),
        ("Trial 1: red metal cube; the light is on", None),
    ],
)
def test_nor_is_the_light_of_a_trial(reply, answer):
    assert read_reply(LIGHT.in_sections(), reply).value == answer


@given(grids, grids, st.permutations(["demos", "rule", "test", "answer"]), st.booleans())
def test_in_any_order_of_sections(answer, other, order, answered):
    parts = {"demos": f"Example 1 input: {other}", "rule": f"transform = lambda grid: {other}", "test": other}
    reply = sections(**{name: parts.get(name, answer if answered else None) for name in order})
    assert read_reply(FORM, reply).value == (answer if answered else None)
    assert sections_in(reply)["test"].strip() == str(other)


TRUTH = {"Example 1 input": A, "Example 1 output": B, "Example 1 again input": B, "Example 1 again output": A}
STYLES = [
    "Example 1 input: {}\nExample 1 output: {}\nExample 1 again input: {}\nExample 1 again output: {}",
    "Example 1 again output: {3}\nExample 1 input: {0} Example 1 output: {1} Example 1 again input: {2}",
    "**Example 1**\n- Input: {}\n- Output:\n```json\n{}\n```\n### EXAMPLE 1 AGAIN, changed\nInput:\n{}\nOutput:\n{}",
    '{{"Example 1 input": {}, "example_1_output": {}, "Example 1 again input": {}, "Example 1 (again) output": {}}}',
    "{}\n\n{}\n\n{}\n\n{}",
]


@pytest.mark.parametrize(
    ("style", "write"),
    [*((style, str) for style in STYLES), *((STYLES[k], lambda grid: f"\n{as_digits(grid)}\n") for k in (0, 1, 2, 4))],
)
def test_a_transcript_is_read_in_any_usual_style(style, write):
    true = list(TRUTH.values())
    assert check_grids(style.format(*map(write, true)), TRUTH).right is True
    for place, name in enumerate(TRUTH):
        seen = [spoilt(grid) if k == place else grid for k, grid in enumerate(true)]
        finding = check_grids(style.format(*map(write, seen)), TRUTH)
        assert (finding.right, finding.note.partition(":")[0]) == (False, name)


@pytest.mark.parametrize(
    ("text", "right"),
    [
        (STYLES[0].format(A, A, B, A), False),  # the output is taken for a copy of the input
        (STYLES[0].format([[1, 2], [3]], B, B, A), False),
        (STYLES[0].format([[1, 2]], B, B, A), False),
        (f"Example 1 output: {spoilt(B)}", False),
        (f"Example 1 input: {A}\nExample 1 output: {B}", None),
        (STYLES[0].format("[[1, 2], ...]", B, B, A), None),
        (STYLES[0].format("[[1, 2]] * 2", B, B, A), None),
        (STYLES[0].format(f"{A[:1]} + {A[1:]}", B, B, A), None),
        (STYLES[0].format(A, "the same, but with [[3]] at the top left", B, A), None),
        (STYLES[0].format(A, f"{B}, like the input but mirrored", B, A), True),
        (STYLES[0].format("as shown", B, B, A), None),
        (STYLES[0].format(f"{spoilt(A)}, or rather {A}", B, B, A), None),
        (f"Example 1 input: {B}\nExample 1 output: {A}\nExample 0 input: {A}\nExample 0 output: {B}", None),
    ],
)
def test_a_misreading_is_told_from_a_transcript_that_shows_none(text, right):
    assert check_grids(text, TRUTH).right is right


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("[[0, 0, 0, 0], [0, 1, 1, 2]] ...", None),
        ("[[0, 0, 0, 0], [0, 1, 1, 2]] (the last row is black)", None),
        ("black, with the pattern [[1, 1, 2]] in row 1", None),
        ("cells at [[1, 1], [1, 2], [1, 3]]", None),
        ("[[0, 0, 0, 0], [0, 1, 1, 2]]", False),
        ("a 2 x 4 grid\n[[0, 0, 0, 0], [0, 1, 1, 3]] ...", False),
        ("2 rows and 4 columns\n```json\n[[0, 0, 0, 0], [0, 1, 1, 2]]\n```", False),
        ("[[0, 0, 0, 0], [0, 1, 2, 2], [0, 0, 0, 0]] (a bar in the middle)", False),
    ],
)
def test_a_piece_of_a_grid_is_a_miscount_only_if_it_is_given_as_the_whole(text, right):
    truth = {"Question input": [[0, 0, 0, 0], [0, 1, 1, 2], [0, 0, 0, 0]]}
    assert [check_grids(name + text, truth).right for name in ("Question input: ", "")] == [right, right]
