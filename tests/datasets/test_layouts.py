"""Tasks and answers in the shapes that other tools give them."""

import json

import pytest

import causalarc
from causalarc.datasets.sources import Source
from causalarc.errors import InputError
from tests.datasets.downloads import arc, as_bytes, challenges, pair, solutions, write, zipped
from tests.evaluators.support import read_rows, write_rows
from tests.sandbox.support import needs_sandbox
from tests.stub_server import StubServer


def answers(path):
    return {task.id: task.test[0].output[0][0] for task in Source(path)}


@pytest.mark.parametrize(
    ("wrapped", "name"),
    [
        ({"b": arc(2)}, "b"),
        ({"other": arc(2)}, "other"),
        ({"task": arc(2)}, "b"),
        ({"id": "own", "source": "somewhere", "data": arc(2)}, "own"),
    ],
)
def test_a_wrapped_task_is_read_among_plain_ones(tmp_path, wrapped, name):
    write(tmp_path, {"a.json": arc(1), "b.json": wrapped, "c.json": arc(3)})
    assert answers(tmp_path) == {"a": 1, name: 2, "c": 3}
    assert [task.tags for task in Source(tmp_path)] == [{}] * 3


@pytest.mark.parametrize(
    "files",
    [
        {"x.jsonl": b"\n".join(map(as_bytes, [{"a": arc(1)}, arc(2) | {"id": "b"}]))},
        {"x.jsonl": b"\n".join(map(as_bytes, [{"task_id": "a", "task": arc(1)}, {"task_id": "b", "task": arc(2)}]))},
        {"x.json": [{"a": arc(1)}, {"b": arc(2)}]},
        {"x.json": {"a": arc(1), "b": {"task": arc(2)}}},
        {"a.json": {"root": arc(1)}, "b.json": {"root": arc(2)}},
        {"a.json": arc(1), "b.json": json.dumps({"b": arc(2)}, indent=5000).encode()},
    ],
)
def test_tasks_are_unwrapped_wherever_they_stand(tmp_path, files):
    assert answers(write(tmp_path, files)) == {"a": 1, "b": 2}


def test_one_challenge_is_still_joined_with_its_solution(tmp_path):
    assert answers(write(tmp_path, {"questions.json": challenges(4), "key.json": solutions(4)})) == {"t4": 4}


@pytest.mark.parametrize("second", ["eval", "test"])
def test_splits_in_one_file_are_told_apart(cli, second):
    write(".", {"all.json": {"version": "1", "train": {"a": arc(2), "b": arc(1)}, second: {"c": arc(1)}}})
    assert {task.id: task.tags["split"] for task in Source("all.json")} == {"a": "train", "b": "train", "c": second}
    found = cli("evaluate", "all.json", "--split", "train", "--solver", "copy-input", "-o", "run", "--json").json
    assert (found["n"], found["correct"]) == (2, 1)


def test_a_split_that_repeats_a_task_or_has_no_answers_adds_nothing(cli):
    write(".", {"all.json": {"a": {"x": arc(2)}, "b": {"x": arc(2), "y": arc(3)}, "c": challenges(4)}})
    assert answers("all.json") == {"x": 2, "y": 3}
    assert len(cli("validate", "all.json", "--json").json["notices"]) == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"train": {"a": arc(1), "b": None}}, "split train, task b: not a task"),
        ({"train": {"a": arc(1)}, "eval": {"a": arc(2)}}, "'a' is already used"),
        (b'{"train": {"a": %s, "a": %s}}' % (as_bytes(arc(1)), as_bytes(arc(2))), "'a' is there twice"),
    ],
)
def test_no_task_of_a_split_is_lost_unnoticed(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        answers(write(tmp_path, {"all.json": content}))


@pytest.mark.parametrize("in_one_file", [True, False])
def test_a_task_that_two_splits_hold_counts_in_either_and_once_in_both(cli, in_one_file):
    splits = {"a": {"x": arc(1)}, "b": {"x": arc(1), "y": arc(2)}, "c": {"x": arc(1), "z": arc(3)}}
    folders = {f"{split}/{name}.json": task for split, tasks in splits.items() for name, task in tasks.items()}
    write("all", {"all.json": splits} if in_one_file else folders)
    for chosen, n in {"": 3, "a": 1, "b": 2, "c": 2, "ab": 2, "ac": 2, "bc": 3}.items():
        options = [word for split in chosen for word in ("--split", split)]
        done = cli("evaluate", "all", *options, "--solver", "copy-input", "-o", f"run-{chosen}", "--json")
        assert (done.status, done.out and done.json["n"]) == (0, n), (chosen, done.err)


def attempt(color, test, task="a"):
    return {"answer": [[color]], "metadata": {"task_id": task, "pair_index": test}, "correct": True}


@pytest.mark.parametrize(
    ("entries", "right"),
    [
        ([{"attempt_1": [[9]], "attempt_2": [[1]]}, {"attempt_1": [[2]]}], [True, True]),
        ([{"attempt_1": attempt(9, 0)}, {"attempt_1": None, "attempt_2": attempt(2, 1)}], [False, True]),
        ([{"attempt_1": attempt(2, 1)}], [False, True]),
        ([{"attempt_1": attempt(2, 1)}, {"attempt_1": attempt(1, 0)}], [True, True]),
        ([{"attempt_1": None}, {"attempt_1": attempt(1, 0)}], [True, False]),
        ([{"attempt_1": {"answer": "no grid"}}, {"attempt_1": {"answer": [[2.0]]}}], [False, True]),
        ({"attempt_1": [[1]]}, [True, False]),
    ],
)
def test_a_file_for_each_task_is_scored_by_the_test_that_each_entry_names(cli, entries, right):
    write("tasks", {"a.json": arc(1) | {"test": [pair([[1]], [[1]]), pair([[2]], [[2]])]}})
    zipped("model.zip", {"a.json": entries, "results.json": {"score": 1.0}})
    assert cli("score", "tasks", "--submission", "model.zip", "-o", "run").status == 0
    assert [result.verdict == "correct" for _, result in causalarc.Run("run").records()] == right


def test_a_renamed_file_answers_the_task_that_it_names(cli):
    write(".", {"tasks/a.json": arc(1), "a (1).json": [{"attempt_1": attempt(1, 0)}]})
    assert cli("score", "tasks", "--submission", "a (1).json", "--json").json["correct"] == 1
    cli("prompts", "a (1).json", "-o", "p.jsonl").refused("a submission")


@pytest.mark.parametrize("other", [1, -1, "0", [0]])
def test_attempts_that_disagree_on_their_test_are_refused(cli, other):
    write(".", {"tasks/a.json": arc(1), "a.json": [{"attempt_1": attempt(1, 0), "attempt_2": attempt(1, other)}]})
    cli("score", "tasks", "--submission", "a.json").refused("a.json", "entry 0", "pair_index")


@pytest.mark.slow
def test_real_answers_score_the_same_with_a_file_for_each_task(cli, data):
    whole = json.loads((data / "kaggle_2024/submissions/o1_high.json").read_text())
    write("o1", {f"{name}.json": entries for name, entries in whole.items()})
    assert cli("score", data / "arc1/evaluation", "--submission", "o1", "--json").json["correct"] == 94


def row(start, length=90):
    return [[4 * (start <= k < start + 5) for k in range(length)]]


@pytest.fixture
def long_rows(cli):
    """As in 1D-ARC: a bar moves one cell to the right."""
    task = {"train": [pair(row(k), row(k + 1)) for k in (3, 40)], "test": [pair(row(70), row(71))], "uuid": "x"}
    return write("rows", {"move_0.json": task})


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        (f"It moves by one.\n{row(71)}", "correct"),
        (f"It moves by one.\n\n{' '.join(map(str, row(71)[0]))}", "correct"),
        (f"<answer>{row(71)[0]}</answer>", "correct"),
        (str(row(72)), "wrong"),
        (str(row(71, 89)), "wrong"),
    ],
    ids=["json", "spaced", "flat", "moved too far", "short"],
)
def test_long_rows_are_shown_whole_and_their_replies_are_read(cli, long_rows, reply, verdict):
    cli("prompts", long_rows, "-o", "p.jsonl")
    [prompt] = read_rows("p.jsonl")
    assert str(row(70)).replace(" ", "") in prompt["messages"][0]["content"]
    cli("score", long_rows, "--replies", write_rows("r.jsonl", [{"id": prompt["id"], "reply": reply}]), "-o", "run")
    assert [result["verdict"] for result in read_rows("run/results.jsonl")] == [verdict]


@pytest.mark.parametrize("name", ["s.json", "s.csv"])
def test_long_rows_are_reported_and_survive_a_submission(cli, long_rows, name):
    causalarc.evaluate(long_rows, lambda problem: row(71), out="run")
    assert cli("report", "run", "-o", "report.html").status == 0
    assert cli("report", "run", "--json").json["runs"][0]["correct"] == 1
    cli("export", "run", "--format", "submission", "-o", name)
    assert cli("score", long_rows, "--submission", name, "--json").json["correct"] == 1


def test_a_wrong_long_row_is_not_called_invalid(cli, long_rows):
    write(".", {"s.json": {"move_0": [{"attempt_1": row(0)}]}})
    found = cli("score", long_rows, "--submission", "s.json", "--json").json
    assert (found["correct"], found["invalid"]) == (0, 0)


@pytest.mark.slow
@needs_sandbox
def test_a_program_for_long_rows_is_shown_its_mistake_and_then_passes(cli, long_rows):
    def reply(request):
        shift = 1 if str(row(5)).replace(" ", "") in json.dumps(request.body) else 2
        return f"```python\ndef solve(grid):\n    return [[0] * {shift} + list(grid[0][:-{shift}])]\n```"

    with StubServer(reply) as server:
        model = ("--model", "m", "--base-url", server.url)
        found = cli("evaluate", long_rows, "--setting", "ps", "--repair", 1, *model, "-o", "run", "--json").json
    assert (found["n"], found["correct"]) == (1, 1)


def test_only_generated_tasks_keep_arcs_limits(cli, long_rows, tasks):
    found = cli("validate", long_rows, "--json").json
    assert (found["problems"], len(found["notices"])) == ([], 1)
    write(".", {"made.json": tasks[0].record() | {"test": [pair([[1]], row(0, 31))]}})
    cli("prompts", "made.json", "-o", "p.jsonl").refused("1x31", "at most 30")
