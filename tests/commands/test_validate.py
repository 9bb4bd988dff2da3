import json
from pathlib import Path

import pytest

from tests.datasets.downloads import arc, write


@pytest.fixture
def records(task_file):
    return [json.loads(line) for line in task_file.read_text().splitlines()[:2]]


def validate(cli, records):
    Path("t.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return cli("validate", "t.jsonl", "--json")


def test_a_generated_file_is_recomputed(cli, task_file):
    done = cli("validate", task_file, "--json")
    expected = {"format": "causalarc-task/1", "tasks": 8, "questions": 24, "recomputed": 8, "problems": []}
    assert (done.status, {key: done.json[key] for key in expected}) == (0, expected)


@pytest.mark.slow
def test_arc_training(cli, data):
    done = cli("validate", data / "arc1" / "training", "--json")
    assert (done.status, done.json["tasks"], done.json["questions"], done.json["problems"]) == (0, 400, 416, [])


@pytest.mark.parametrize(
    ("place", "pair"),
    [
        ("train[4]", lambda task: task["train"][4]),
        ("train[0].counterfactuals[0]", lambda task: task["train"][0]["counterfactuals"][0]),
        ("interventional[2]", lambda task: task["interventional"][2]),
        ("test[0]", lambda task: task["test"][0]),
        ("questions[0]", lambda task: task["questions"][0]),
        ("questions[1]", lambda task: task["questions"][1]),
        ("questions[1].factual", lambda task: task["questions"][1]["factual"]),
    ],
)
def test_a_tampered_answer_is_named(cli, records, place, pair):
    row = pair(records[1])["output"][0]
    row[0] = (row[0] + 1) % 10
    done = validate(cli, records)
    assert done.status == 1
    assert done.json["problems"] == [
        f"t.jsonl, line 2, task {records[1]['id']}: {place}.output: it differs from what the world gives"
    ]


UNDONE = [{"op": "set", "variable": "background", "value": value} for value in (12, 1)]


@pytest.mark.parametrize(
    ("spoil", "problem"),
    [
        (lambda task: task["questions"][0]["do"].update(description="Do nothing."), "do.description: the world says"),
        (lambda task: task["questions"][0]["do"].update(changes=UNDONE), "12 is not one of"),
        (lambda task: task["questions"][0]["do"]["changes"][0].update(variable="inptu"), "did you mean 'input'"),
        (lambda task: task["questions"][1].update(factual=task["test"][0]), "not the same unit"),
        (lambda task: task["test"][0].pop("unit"), "records no unit"),
        (lambda task: task["test"].append(task["train"][2]), "test[1]: it repeats train[2]"),
        (lambda task: task["world"]["rule"].update(palette=[1, 1, 1, 1]), "repeats an entry"),
        (lambda task: task["world"]["rule"].clear(), "the rule does not give palette"),
        (lambda task: task["world"]["options"].update(size=99), "size=99 is impossible"),
        (lambda task: task["world"].update(theme="logical"), "world.theme: the world says 'counting'"),
    ],
)
def test_any_other_tampering_fails_the_check(cli, records, spoil, problem):
    spoil(records[0])
    done = validate(cli, records)
    assert done.status == 1
    assert problem in "\n".join(done.json["problems"])


@pytest.mark.parametrize("change", [{"version": 99}, {"name": "elsewhere"}])
def test_a_world_that_is_not_at_hand_is_said_not_to_be_recomputed(cli, records, change):
    records[0]["world"].update(change)
    done = validate(cli, records)
    assert (done.status, done.json["recomputed"]) == (0, 1)
    assert "1 tasks were not recomputed" in done.err


def test_every_broken_line_is_listed(cli, records):
    del records[1]["test"]
    Path("t.jsonl").write_text("\n".join(["{oops", *map(json.dumps, records), "[]"]))
    done = cli("validate", "t.jsonl")
    assert done.status == 1
    assert [line.split(",")[1][:7] for line in done.out.splitlines()[:-1]] == [" line 1", " line 3", " line 4"]
    assert done.out.endswith("2 tasks, 3 questions, 1 task recomputed; 3 problems\n")


def test_the_last_line_counts_what_was_read(cli):
    write(".", {"one.json": arc(1), "d/a.json": {}, "d/b.json": {}})
    assert cli("validate", "one.json").out == "one.json: arc, 1 task, 1 question; no problems\n"
    assert cli("validate", "d").out.endswith("\nd: no tasks, no questions; 2 problems\n")
    assert cli("validate", "one.json", "d", "--json").json["format"] == "arc"
