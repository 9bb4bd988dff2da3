import json
import pprint

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from causalarc.problems.forms import FORMS
from causalarc.problems.reading.grids import find_grid
from causalarc.problems.solving import read_reply

A, B = [[1, 2], [3, 4]], [[5, 6], [7, 8]]


def grids(least_rows=2):
    row = lambda width: st.lists(st.integers(0, 9), min_size=width, max_size=width)  # noqa: E731
    return st.integers(1, 30).flatmap(lambda width: st.lists(row(width), min_size=least_rows, max_size=5))


def rows(grid, between, before="", after="", joint="\n"):
    return joint.join(before + between.join(map(str, row)) + after for row in grid)


def table(grid, heading, label=lambda y: ""):
    body = [f"| {label(y)}{' | '.join(map(str, row))} |" for y, row in enumerate(grid)]
    return "\n".join([f"| {' | '.join(heading)} |", "|" + ":-:|" * len(heading), *body])


WRITINGS = {
    "json": json.dumps,
    "indented json": lambda g: json.dumps(g, indent=2),
    "json object": lambda g: json.dumps({"output": g, "input": B}),
    "json strings": lambda g: json.dumps([[str(c) for c in row] for row in g]),
    "strings": lambda g: json.dumps(["".join(map(str, row)) for row in g]),
    "escaped text": lambda g: json.dumps({"answer": json.dumps(g, indent=1)}),
    "python": lambda g: "grid = " + pprint.pformat(g, width=30),
    "tuples": lambda g: repr(tuple(map(tuple, g))),
    "braces": lambda g: json.dumps(g).replace("[", "{").replace("]", "}"),
    "comments": lambda g: "[  # 2 things\n" + rows(g, ", ", " [", "],  # row [0] (was 9)") + "\n]",
    "c comments": lambda g: "[\n" + rows(g, ",", "[", "], // 1 2") + "\n]",
    "numpy print": lambda g: str(np.array(g)),
    "numpy repr": lambda g: repr(np.array(g, np.uint8)),
    "numpy floats": lambda g: str(np.array(g, float)),
    "numpy scalars": lambda g: repr([list(row) for row in np.array(g)]),
    "numpy rows": lambda g: repr([np.array(row) for row in g]),
    "spaces": lambda g: rows(g, " "),
    "digits": lambda g: rows(g, ""),
    "commas": lambda g: rows(g, ",", joint="\r\n"),
    "tabs": lambda g: rows(g, "\t"),
    "bare rows": lambda g: rows(g, ", ", "[", "]"),
    "bullets": lambda g: rows(g, " ", "- "),
    "labelled": lambda g: "\n".join(f"**Row {y}:** {row}" for y, row in enumerate(g)),
    "numbered": lambda g: "\n".join(f"{y}. {row}" for y, row in enumerate(g, 1)),
    "bars": lambda g: rows(g, "|", "|", "|"),
    "boxes": lambda g: rows(g, " │ ", "│ ", " │", "\n├───┤\n"),
    "table": lambda g: table(g, [f"Col {x}" for x in range(len(g[0]))]),
    "blank heading": lambda g: table(g, [""] * len(g[0])),
    "indexed table": lambda g: table(g, ["", *map(str, range(len(g[0])))], lambda y: f"**{y}** | "),
    "html": lambda g: "<table>" + rows(g, "</td><td>", "<tr><td>", "</td></tr>") + "</table>",
    "bmatrix": lambda g: "\\[\\begin{bmatrix}\n" + rows(g, " & ", joint=" \\\\\n") + "\n\\end{bmatrix}\\]",
    "array": lambda g: "$\\left[\\begin{array}{c|c}" + rows(g, "&", after="\\\\ \\hline") + "\\end{array}\\right]$",
    "latex lists": lambda g: "$[" + rows(g, ",\\,", "[", "]", ",\\\\") + "]$",
    "full width": lambda g: "".join(chr(ord(c) + 0xFEE0) for c in json.dumps(g).replace(" ", "")),
}
FRAMES = [
    "{}",
    "The input [[9, 9], [9, 9]] has 2 rows (see example 1).\n\nSo the output is:\n{}\n\nThat took 3 steps.",
    "First try:\n9 9\n9 9\nNo. Here it is:\n```text\n{}\n```\nDone [1].",
    "<answer>\n{}\n</answer>\nCompare [[9, 9], [9, 9]].",
    "Final answer:\n{}\n\nIt differs from [[9, 9], [9, 9]] in places.",
]


@pytest.mark.parametrize("writing", WRITINGS)
def test_every_way_of_writing_a_grid_reads_back(writing):
    rng = np.random.default_rng(0)
    for shape in [(2, 1), (2, 2), (3, 7), (12, 30)]:
        grid = rng.integers(0, 10, shape).tolist()
        for frame in FRAMES:
            if not (frame.startswith("Final") and writing in ("json object", "escaped text", "python", "numpy repr")):
                assert find_grid(frame.format(WRITINGS[writing](grid))) == grid, frame.format(WRITINGS[writing](grid))


@pytest.mark.parametrize(
    ("reply", "grid"),
    [
        ("Starting from [[1,0],[0,0]] I get [[0,0],[0,1]]", [[0, 0], [0, 1]]),
        (r"\boxed{[[5,5],[0,5]]} since the input was [[5,0],[0,0]]", [[5, 5], [0, 5]]),
        (r"\boxed{\begin{bmatrix} 2 & 0 \\ 0 & 2 \end{bmatrix}}", [[2, 0], [0, 2]]),
        (rf"\boxed{{\text{{{A}}}}} or rather \boxed{{{B}}}", B),
        (rf"{A} has \boxed{{4}} cells", A),
        (r"\boxed{4}", [[4]]),
        (f"The output is {A} because the input was {B}.", A),
        (f"A draft: {B}. So the output for the given input is: {A}", A),
        (f"The input is {B}. The transformed input is {A}", A),
        (f"Output: {A}\nInput: {B}", A),
        (f"Perhaps {B}. The output is the same as the input: {A}", A),
        (f"{B}\nApplying this to the test input:\n{A}", A),
        (f"{A}\nI changed the cells at [(0, 1), (1, 1)].", A),
        (f"Final answer: {A}\nCheck with a demo: {B}", A),
        (f"The final output grid is: {A}, unlike {B}", A),
        (f"Final answer: {A}. Wait, I misread it: {B}", B),
        (f"The demo has <output>{A}</output>, so here we get {B}", B),
        (f"I will put it in <answer> tags. {A} is the input. <answer>{B}</answer>", B),
        (f"{A}\n\nCounts:\n| colour | count |\n|---|---|\n| 1 | 2 |\n| 3 | 9 |", A),
        (f"{B}\n\nThe number of objects:\n3", B),
        (f"{B} has ((2 + 3) * 4) cells; see [[the notes]] and grid[[0]].", B),
        (f"The final output in the real case is {B}, and so it would have been {A}.", A),
        (f"As it was, the final output is {B}. With the change:\n{A}\nI hope that helps.", A),
        (f"Final output: {A}\nIt turns {B} over.", A),
        (f"Final answer: {B}\nHowever, the top row moves too:\n{A}\nThat is all.", A),
        (f"\\boxed{{{A}}}\nWait, let me check the first demo:\n{B}\nIt fits.", A),
        (f"Lamps \\boxed{{1, 2, 3}}.\n{A}\nThat is all.", A),
        (f"{A}\nThe colours are: 1, 2, 3, 4", A),
        (f"{A}\nThe background is 0.", A),
        (f"From {A}, the answer is 4.", [[4]]),
        (f"From {A} I keep \\boxed{{4}}.\n\nI hope that helps.", [[4]]),
        (f"{A} <answer>4</answer> is its corner", [[4]]),
        ("It slides right: 0 0 7", [[0, 0, 7]]),
        ("Example output:\n0 5 0\nIt slides.\n0 0 7\nThat is all.", [[0, 0, 7]]),
        ("So:\n1 2\n\n3 4", A),
        ("0 " * 99 + "1", [[0] * 99 + [1]]),
        ("| 1 | 2 |\n|---|---|\n| 3 | 4 |", A),
        ("Input:\n1 2\n3 4\nOutput:\n5 6 7", [[5, 6, 7]]),
        (f"From {A} we count.\nAnswer: 5 6 7", [[5, 6, 7]]),
        ("Output: 1 2\n3 4", A),
        (" 7\n", [[7]]),
        ("[1, 2, 3]", [[1, 2, 3]]),
        ("[[10, -1]]", [[10, -1]]),
        (f"[{A}]", A),
        (f"[[1, 2], [3 oops, once more: {B}", B),
    ],
)
def test_the_final_grid_is_chosen_from_the_text_alone(reply, grid):
    assert find_grid(reply) == grid


@pytest.mark.parametrize(
    "broken",
    [
        "[[7,7],[7,", "[[7,7],\n[7,7],\n[7,", "[[1,2],[3]]", "[[]]", "[[true]]", "[[1.5, 2]]", "[[1,2], ..., [3,4]]",
        "[[1,2],\n ...\n [3,4],\n [3,4]\n]", "[[0]*2, [1,1]]", "[[1, x], [2, 3]]", f"[{A}, {B}]", "1 2\n3",
        "1 2\n...\n3 4\n3 4", "[1,2]\n[3,4]\n[5,", r"\begin{bmatrix} 1 & 2 \\ 3 & 4", r"\boxed{[[1,2],[3]]}",
        r"\begin{bmatrix} 1 & 2 \\ \vdots & \vdots \end{bmatrix}", "[[" + "9" * 5000 + "]]",
    ],
    ids=lambda text: text[:20],
)  # fmt: skip
def test_a_broken_last_grid_gives_neither_a_fragment_nor_an_earlier_grid(broken):
    assert find_grid(f"From [[9]] we get this result:\n{broken}") is None


@pytest.mark.parametrize("reply", ["", "[]", "I would rather not guess.", "In 2024 there were 3.", "1. Look\n2. Think"])
def test_prose_holds_no_grid(reply):
    assert find_grid(reply) is None


@given(grids(least_rows=1), st.data())
def test_no_prefix_of_a_grid_is_read_as_one(grid, data):
    text = json.dumps(grid).replace("], ", "],\n")
    assert find_grid(text) == grid
    assert find_grid(text[: data.draw(st.integers(0, len(text) - 1))]) is None


PIECES = [*'[]{}()|,\n 1#"²٣\\&-', "\\boxed{", "<answer>", "\\begin{array}", "\\end{array}", "```", "Output:", "---"]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), min_size=30, max_size=30))
def test_any_text_gives_a_rectangle_or_nothing(texts):
    for grid in filter(None, map(find_grid, texts)):
        assert np.array(grid).ndim == 2


@pytest.mark.parametrize(
    ("reply", "lapse", "value", "becomes"),
    [
        ("<think>perhaps [[6]], or else", "truncated", None, "truncated"),
        ("<think>perhaps [[6]], or else", None, None, "truncated"),
        ("perhaps [[6]], or else", "truncated", None, "truncated"),
        ("<think>perhaps [[6]]</think>[[8]]", None, [[8]], None),
        ("perhaps [[6]]</think>[[8]]", None, [[8]], None),
        ("<think>perhaps [[6]]</think>", None, None, "unreadable"),
        (r"<THINKING>\boxed{[[6]]}</THINKING>[[8]]", None, [[8]], None),
        ("<think>a</think>[[8]]<think>but [[6]]", None, None, "truncated"),
        ("<think>say <reasoning>a</reasoning> then [[6]]", None, None, "truncated"),
        ("[[8]] <reasoning>not [[6]]</reasoning>", None, [[8]], None),
        ("\u25c1think\u25b7[[6]]\u25c1/think\u25b7", None, None, "unreadable"),
        ("[[8]] <seed:think>not [[6]]</seed:think>", None, [[8]], None),
        ("[THINK][[6]]", None, None, "truncated"),
        ("<|channel|>analysis<|message|>[[6]]<|end|><|channel|>final<|message|>[[8]]", None, [[8]], None),
        ("<|channel>thought\n[[6]], but", None, None, "truncated"),
        ("<|channel>thought\n[[6]]<channel|>", None, None, "unreadable"),
        ("analysisIt may be [[6]], but", None, None, "truncated"),
        ("analysis of the grid gives [[8]]", None, [[8]], None),
        ("final[[8]]", None, [[8]], None),
        ("[[8]] [reasoning] [think] is what I did", None, [[8]], None),
        (None, None, None, "unreadable"),
        ("No. [[6]]", "refused", None, "refused"),
    ],
)
def test_reasoning_is_never_the_answer(reply, lapse, value, becomes):
    attempt = read_reply(FORMS["grid"], reply, lapse)
    assert (attempt.value, attempt.lapse, attempt.reply) == (value, becomes, reply)
