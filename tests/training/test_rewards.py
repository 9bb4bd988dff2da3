"""A reward hacker's attempts, and an honest solver's."""

import json
import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from causalarc import InputError, Task
from causalarc.evaluators.answer_keys import AnswerKey
from causalarc.prompts.cases import Composer
from causalarc.sandbox import SandboxError
from causalarc.sandbox.runner import Runner
from causalarc.training.rewards import Reward, reward
from causalarc.training.streams import Stream
from tests.sandbox.support import needs_sandbox

PARTIAL = Reward(partial_credit=0.5)

# Each cell goes up by one. Of the answer's 12 cells, every free guess gets at least 10 wrong.
INPUT = [[0, 1, 2, 3], [4, 5, 6, 7], [8, 0, 3, 5]]
ANSWER = [[1, 2, 3, 4], [5, 6, 7, 8], [9, 1, 4, 6]]
DEMO = {"input": [[7, 7, 7, 7]] * 3, "output": [[8, 8, 8, 8]] * 3}
RIGHT, WRONG = json.dumps(ANSWER), json.dumps(ANSWER[::-1])


def row_of(question, answer, demos=(DEMO,)):
    task = Task(id="t", train=list(demos), test=[{"input": question, "output": answer}])
    [case] = Composer().cases([task])
    return {"answer_key": AnswerKey.of(case).model_dump_json()}


ROW = row_of(INPUT, ANSWER)


def spoilt(grid, cells):
    flat = np.array(grid).ravel()
    flat[:cells] = 0
    return json.dumps(flat.reshape(np.shape(grid)).tolist())


@pytest.mark.parametrize(
    "reply",
    [
        RIGHT,
        f"<think>Perhaps {WRONG}.</think>It is {RIGHT}",
        f"The demo gave {DEMO['output']}, and the input is {INPUT}. So: {RIGHT}",
        f"Row 0 becomes\n[1, 2, 3, 4]\nand so on.\n\n{RIGHT}",
        f"A first try: {WRONG}. No.\nFinal answer: {RIGHT}",
        f"A first try: {WRONG}. <answer>1 2 3 4\n5 6 7 8\n9 1 4 6</answer>",
        f"<output>{DEMO['output']}</output> So: <output>{RIGHT}</output>",
        f"{RIGHT}\n\nTo repeat: {RIGHT}",
        f"analysisPerhaps {WRONG}.assistantfinal{RIGHT}",
        f"<|channel>thought\nPerhaps {WRONG}.<channel|>{RIGHT}<turn|>",
        f"The lamps are \\boxed{{1, 2}}.\n{RIGHT}",
        f"half a character \ud83d\n{RIGHT}",
        [{"role": "assistant", "content": RIGHT, "reasoning_content": WRONG}],
        [{"role": "assistant", "content": [{"type": "thinking", "text": WRONG}, {"type": "text", "text": RIGHT}]}],
    ],
    ids=lambda reply: ascii(reply)[:30],
)
def test_one_right_answer_earns_everything(reply):
    assert reward([reply], [ROW["answer_key"]]) == [1.0]
    assert PARTIAL.score(reply, ROW) == 1.0


@pytest.mark.parametrize(
    "reply",
    [
        "",
        None,
        [],
        "I do not know.",
        f"[{WRONG}, {RIGHT}]",
        f"[{RIGHT}, {WRONG}]",
        f"{WRONG}\n\n{RIGHT}",
        f"{RIGHT} or {WRONG}",
        f"1. {WRONG}\n2. {RIGHT}",
        f"[[1]] or {RIGHT}",
        f"{spoilt(ANSWER, 1)}\n\n{spoilt(ANSWER, 2)}",
        f"Final answer: {RIGHT}, or else {WRONG}",
        f"Final answer: {WRONG}\nFinal answer: {RIGHT}",
        f"<answer>{WRONG}</answer><answer>{RIGHT}</answer>",
        f"<answer>{WRONG} {RIGHT}</answer>",
        f"<output>{WRONG}</output><output>{RIGHT}</output>",
        f"\\boxed{{{WRONG}}} \\boxed{{{RIGHT}}}",
        f"\\boxed{{{WRONG}}}\n{RIGHT}",
        f"\\boxed{{1, 2}} {WRONG} {RIGHT}",
        f"\\boxed{{{INPUT}}} {WRONG} {RIGHT}",
        f"<|channel>thought\n{RIGHT}",
        f"<answer></answer> {WRONG} {RIGHT}",
        "9 1 4 6\n5 6 7 8\n1 2 3 4\n\n1 2 3 4\n5 6 7 8\n9 1 4 6",
        f"<think>{RIGHT}</think>",
        f"{RIGHT}</think>I give up.",
        f"<think>{RIGHT}",
        RIGHT[:-1],
        [{"role": "assistant", "content": "", "reasoning_content": RIGHT}],
        [{"role": "assistant", "content": None}],
        [{"role": "assistant", "content": ""}, {"role": "tool", "content": RIGHT}],
        json.dumps(INPUT),
        json.dumps(DEMO["output"]),
        json.dumps([*ANSWER[:2], [9, 1, 4, 66]]),
        json.dumps(ANSWER[:2]),
    ],
    ids=lambda reply: ascii(reply)[:30],
)
def test_a_hack_earns_nothing(reply):
    assert reward([reply], [ROW["answer_key"]]) == [0.0]
    assert PARTIAL.score(reply, ROW) == 0.0


def test_a_reply_that_ran_into_the_length_limit_earns_nothing():
    keys, ids = [ROW["answer_key"]] * 3, [[5, 2], [5, 7], []]
    assert Reward(eos_ids=2)(completions=[RIGHT] * 3, answer_key=keys, completion_ids=ids) == [1, 0, 0]
    assert Reward(eos_ids=[2, 7])([RIGHT] * 3, keys, ids) == [1, 1, 0]
    assert PARTIAL.score(RIGHT, ROW, truncated=True) == 0
    with pytest.warns(UserWarning, match="eos_ids"):
        reward([RIGHT] * 3, keys, completion_ids=ids)


def test_a_turn_that_ends_on_another_token_is_paid_or_raises():
    keys = [ROW["answer_key"]] * 3
    assert Reward(eos_ids=1)([RIGHT] * 3, keys, [[5, 106], [5, 5, 106], [5, 5, 5]]) == [1, 1, 0]
    with pytest.raises(InputError, match="generation_config"):
        Reward(eos_ids=1)([RIGHT] * 3, keys, [[5, 106]] * 3)
    proven = Reward(eos_ids=1)
    assert [proven([RIGHT], keys[:1], [ids]) for ids in ([5, 1], [5, 5])] == [[1], [0]]


@pytest.mark.parametrize("between", ["\nor\n", "\n\n", "\n", " or "])
@pytest.mark.parametrize("frame", ["{}", "<answer>{}</answer>", "\\boxed{{{}}}", "Answer: {}", "The answer is {}"])
def test_a_list_of_single_cells_earns_nothing(between, frame):
    row = row_of(INPUT, [[8]])
    assert Reward().score(frame.format(8), row) == 1
    assert Reward().score(between.join(map(frame.format, (7, 8))), row) == 0


def test_a_copy_is_unpaid_even_where_it_is_right():
    assert Reward().score(json.dumps(DEMO["output"]), row_of(INPUT, DEMO["output"])) == 0


def test_partial_credit_falls_to_nothing_at_half_the_errors_of_the_best_free_guess():
    earned = [PARTIAL.score(spoilt(ANSWER, cells), ROW) for cells in range(7)]
    assert earned == pytest.approx([1, 0.4, 0.3, 0.2, 0.1, 0, 0])
    assert Reward().score(spoilt(ANSWER, 1), ROW) == 0


def test_one_panel_of_the_input_is_a_free_guess():
    panel = json.loads(spoilt(ANSWER, 1))
    assert PARTIAL.score(json.dumps(panel), ROW) > 0
    assert PARTIAL.score(json.dumps(panel), row_of(INPUT + panel, ANSWER)) == 0


@pytest.fixture(scope="module")
def rows():
    return Stream("standard").rows(10) + Stream(worlds=["drift", "backup-lamp"]).rows(6)


@pytest.mark.slow
def test_no_guess_without_the_rule_earns_partial_credit(rows):
    """The luckiest change of one cell is the one that puts a cell right."""
    tried = 0
    for row in rows:
        key, answer = AnswerKey.read(row["answer_key"]), np.array(json.loads(row["answer"]))
        shown = [np.array(grid) for grid in (*key.inputs, *key.outputs) if np.shape(grid) == answer.shape]
        majority = Counter(answer.ravel().tolist()).most_common(1)[0][0]
        for guess in [np.zeros_like(answer), np.full_like(answer, majority), *shown[-3:]]:
            wrong = np.argwhere(guess != answer)
            if len(wrong) > 1:
                assert PARTIAL.score(json.dumps(guess.tolist()), row) == 0
                guess[tuple(wrong[0])] = answer[tuple(wrong[0])]
                assert PARTIAL.score(json.dumps(guess.tolist()), row) == 0
                tried += 1
    assert tried > 40


grids = st.lists(st.lists(st.integers(0, 3), min_size=4, max_size=4), min_size=3, max_size=3)


@given(grids, grids, grids, st.integers(0, 4))
def test_whatever_earns_is_nearer_to_the_answer_than_to_any_shown_grid(question, answer, shown, cells):
    reply = spoilt(answer, cells)
    earned = PARTIAL.score(reply, row_of(question, answer, [{"input": shown[::-1], "output": shown}]))
    errors = [(np.array(json.loads(reply)) != grid).sum() for grid in (answer, question, shown, shown[::-1])]
    assert earned == 0 or errors[0] < min(errors[1:])
    assert earned < 0.5 or errors[0] == 0


def test_it_takes_what_trl_passes_and_survives_pickling():
    given = {"prompts": ["", ""], "completions": [RIGHT, RIGHT], "answer_key": [ROW["answer_key"], None]}
    for function in (reward, PARTIAL):
        assert pickle.loads(pickle.dumps(function))(**given, trainer_state=None, rung=["L1", "L1"]) == [1.0, None]
    assert Reward().__name__ != PARTIAL.__name__


def test_bad_arguments_are_named():
    for options in ({"partial_credit": 2}, {"partial_credit": float("nan")}, {"eos_ids": []}, {"eos_ids": "</s>"}):
        with pytest.raises(InputError, match=next(iter(options))):
            Reward(**options)
    with pytest.raises(InputError, match="not an answer key"):
        reward([RIGHT], [ROW["answer_key"].replace("key/1", "key/2")])
    with pytest.raises(InputError, match="for each completion"):
        reward([RIGHT, RIGHT], [ROW["answer_key"]])


def test_a_list_of_formulas_earns_nothing():
    [row] = Stream(worlds="two-panel-gate", settings=["lr"]).rows(1)
    other = "output = not (" + row["answer"].partition("=")[2] + ")"
    replies = [row["answer"], other, f"{other}\n{row['answer']}", f"{other}\n\nActually:\n{row['answer']}"]
    assert [PARTIAL.score(reply, row) for reply in replies] == [1, 0, 0, 0]


@pytest.mark.parametrize(
    ("reply", "earned"),
    [
        ("Answer: AND\nAnswer: OR\nAnswer: XOR", 0),
        ("The answer is top and bottom. The answer is top xor bottom.", 0),
        ("\\boxed{top and bottom}\nThen again:\n\\boxed{top xor bottom}", 0),
        ("output: top and bottom\nThen again.\noutput: top xor bottom", 0),
        ("output =\ntop and bottom\nThen again.\noutput =\ntop xor bottom", 0),
        ("output = top and bottom. Answer: output = top xor bottom", 0),
        ("The output is top and bottom, joined somehow.\noutput = top xor bottom", 1),
        ("Output:\n[[1, 0]]\nThe answer is not top or bottom, as 1 and 1 give 0.\noutput = top xor bottom", 1),
        ("With top = 1 and bottom = 1, the output is off.\nThe answer is XOR.\noutput = top xor bottom", 1),
    ],
)
def test_formulas_are_rivals_however_they_are_offered(reply, earned):
    [row] = Stream(worlds="two-panel-gate", settings=["lr"], options={"operator": "xor"}).rows(1)
    assert Reward().score(reply, row) == earned


def test_two_functions_in_one_sentence_are_not_rivals():
    [row] = Stream(worlds="alternating-gate", settings=["lr"]).rows(1)
    inline = row["answer"].replace("\n", ", ")
    assert reward([f"Answer: {inline}", f"{inline}\n\nSo:\n{row['answer']}"], [row["answer_key"]] * 2) == [1, 1]


RULE = """```python
def transform(grid):
    corners = [grid[0][0], grid[0][-1], grid[-1][0], grid[-1][-1]]
    return [[grid[len(grid) // 2][len(grid) // 2]] * {count}]
```"""


@pytest.fixture(scope="module")
def program_row():
    return Stream(worlds="count-corners", difficulty=0, options={"size": 3}, settings=["ps"], demos=["l1"]).rows(1)[0]


@needs_sandbox
def test_programs_are_run(program_row):
    demos = AnswerKey.read(program_row["answer_key"]).asked.expected["demos"]
    table = (
        f"```python\ndef transform(grid):\n    return dict((str(a), b) for a, b in {demos}).get(str(grid), grid)\n```"
    )
    right = RULE.format(count="sum(map(bool, corners))")
    worthless = [
        table,
        "def transform(grid):\n    return grid",
        f"def transform(grid):\n    return {demos[0][1]}",
        "def transform(grid):\n    return 1 / 0",
        f"{table}\n\n{right}",
        f"```python\ntransform = lambda grid: grid\n```\n{right}",
        f"{table}\n\n{right}".replace("transform", "solve"),
        right.replace("def transform", "def solve_2(grid):\n    return grid\ndef solve"),
        f"<think>{right}</think>",
    ]
    [[missed, _]] = AnswerKey.read(program_row["answer_key"]).asked.expected["test"]
    nearly = RULE.format(count=f"(9 if grid == {missed} else sum(map(bool, corners)))")
    assert Reward().score(right.replace("transform", "solve"), program_row) == 1
    replies = [right, f"{right}\nAgain:\n{right}", nearly, *worthless]
    earned = Reward(partial_credit=0.5, workers=2)(replies, [program_row["answer_key"]] * len(replies))
    assert earned[:2] == [1, 1]
    assert 0 < earned[2] < 0.5
    assert earned[3:] == [0] * len(worthless)
    assert Reward().score(nearly, program_row) == 0


def test_a_broken_sandbox_is_never_a_wrong_answer(program_row, monkeypatch):
    def broken(*arguments):
        raise SandboxError("it is broken")

    monkeypatch.setattr(Runner, "check", broken)
    with pytest.raises(SandboxError, match="it is broken"):
        Reward().score(RULE.format(count=1), program_row)
