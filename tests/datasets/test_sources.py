import json

import pytest

from causalarc.datasets.sources import Source
from causalarc.errors import InputError


def arc(color):
    return {"train": [{"input": [[color, 0]], "output": [[0]]}], "test": [{"input": [[1]], "output": [[color]]}]}


def answers(path):
    return {task.id: json.dumps(task.test[0].output) for task in Source(path)}


DEEP = "[" * 1010 + "]" * 1010
TWO = [json.dumps(arc(2)), json.dumps(arc(3))]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("\n".join(TWO), "utf-8"),
        ("\r\n\r\n".join(["", *TWO, ""]), "utf-16"),
        ("\n\ufeff".join(TWO), "utf-8-sig"),
        (json.dumps([arc(2.0), arc(3.0)]), "utf-8"),
        (json.dumps([arc(2), arc(3)], indent=1), "utf-8"),
        ("[\n" + ",\n".join(TWO) + "\n]", "utf-8"),
    ],
)
@pytest.mark.parametrize("suffix", [".json", ".jsonl", ".txt"])
def test_tasks_are_read_however_they_were_saved(tmp_path, text, encoding, suffix):
    path = tmp_path / f"t{suffix}"
    path.write_bytes(text.encode(encoding))
    assert [json.dumps(task.test[0].output) for task in Source(path)] == ["[[2]]", "[[3]]"]


def test_a_folder_is_read_in_order_without_its_litter(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "b.JSON").write_text(json.dumps(arc(3) | {"name": "extra"}, indent=2))
    (tmp_path / "a.json").write_text(TWO[0])
    (tmp_path / "._a.json").write_bytes(b"\x00\xff")
    (tmp_path / "README.md").write_text("not a task")
    assert list(answers(tmp_path).items()) == [("a", "[[2]]"), ("b", "[[3]]")]


def test_saved_tasks_come_back_the_same(tasks, task_file):
    assert list(Source(task_file)) == tasks


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the file is empty"),
        ("[]", "not a task"),
        (json.dumps(arc(1)["train"]), "not a task"),
        (f"[{TWO[0]}, 3]", "item 1: not a task"),
        (f"{TWO[0]}\n{TWO[1][:30]}", "line 2, column 31: the JSON is cut off"),
        (json.dumps(arc(1.5)), r"train\[0\].input: row 0, column 0 holds 1.5"),
        (json.dumps(arc(True)), "holds True"),
        (json.dumps(arc(1) | {"train": [7]}), r"train\[0\]: 7 is not of type 'object'"),
        (json.dumps(arc(1) | {"test": [{"input": [[1]]}, *arc(1)["test"]]}), "'output' is a required property"),
        (json.dumps(arc(1) | {"format": "causalarc-task/2"}), "this release reads causalarc-task/1"),
        ("\n".join([json.dumps(arc(1) | {"id": "x"})] * 2), "line 2: the id 'x' is already used at .*line 1"),
        # From Python 3.12 on, a list this deep can still be quoted, and the ordinary fault is named.
        pytest.param(f'{{"test": [], "train": {DEEP}}}', "(nested too deeply|is not of type 'object')", id="deep"),
        pytest.param(f'{{"format": {DEEP}}}', "(nested too deeply|this release reads)", id="deep format"),
    ],
)
def test_a_broken_file_is_named_with_the_place_and_the_cause(tmp_path, text, message):
    (tmp_path / "t.jsonl").write_text(text)
    with pytest.raises(InputError, match=rf"t\.jsonl.*{message}"):
        answers(tmp_path / "t.jsonl")
