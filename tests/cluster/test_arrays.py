"""Shards and job arrays, which need no scheduler."""

import json
import shutil
from pathlib import Path

import pytest
from filelock import FileLock

import causalarc
from tests.stub_server import StubServer, failure

GENERATE = ("generate", "--world", "corner-echo", "--world", "two-panel-gate", "-n", 23, "--start", 5, "--seed", 3)
SHARDED = (*GENERATE, "--shard-size", 5, "-o", "shards")


def joined(folder="shards"):
    return b"".join(path.read_bytes() for path in sorted(Path(folder).glob("part-*.jsonl")))


def inodes():
    return {path.name: path.stat().st_ino for path in Path("shards").glob("part-*.jsonl")}


@pytest.mark.parametrize("jobs", [("0/3", "1/3", "2/3"), ("3/3", "1/3", "2/3"), [f"{i}/7" for i in range(7)]])
def test_an_array_gives_the_bytes_of_one_process(cli, jobs):
    cli(*GENERATE, "-o", "whole.jsonl")
    for job in jobs:
        assert cli(*SHARDED, "--shard", job).status == 0
    assert joined() == Path("whole.jsonl").read_bytes()
    manifest = json.loads(Path("shards/manifest.json").read_text())
    assert [(shard["start"], shard["n"]) for shard in manifest["shards"]] == [
        (5, 5),
        (10, 5),
        (15, 5),
        (20, 5),
        (25, 3),
    ]
    assert list(causalarc.load("shards")) == list(causalarc.load("whole.jsonl"))


def test_an_unfinished_folder_is_never_read_as_a_smaller_dataset(cli):
    assert "2 of 5 are left" in cli(*SHARDED, "--shard", "0/2").err
    cli("evaluate", "shards", "--solver", "copy-input", "-o", "run").refused("part-00001.jsonl")


def test_a_rerun_makes_only_what_is_missing_or_cut_short(cli):
    cli(*SHARDED)
    whole, before = joined(), inodes()
    Path("shards/part-00001.jsonl").rename("shards/.part-00001.jsonl.0123abcd.part")
    Path("shards/part-00003.jsonl").write_bytes(Path("shards/part-00003.jsonl").read_bytes()[:-9])
    assert "Wrote 2 shards to shards, and kept 3" in cli(*SHARDED).err
    assert joined() == whole
    assert [name for name in sorted(before) if inodes()[name] != before[name]] == [
        "part-00001.jsonl",
        "part-00003.jsonl",
    ]
    assert not list(Path("shards").glob(".*.part"))


def test_a_job_leaves_alone_the_short_shard_that_another_is_making_again(cli):
    cli(*SHARDED)
    Path("shards/part-00001.jsonl").write_text("{}\n")
    Path("shards/.part-00001.jsonl.0123abcd.part").touch()
    assert cli(*SHARDED, "--shard", "0/2").status == 0
    assert Path("shards/.part-00001.jsonl.0123abcd.part").exists()


@pytest.mark.parametrize(
    ("change", "word"),
    [(("--seed", 4), "seed"), (("-n", 9), "number"), (("--set", "demos=2"), "options"), (("--shard-size", 6), "size")],
)
def test_another_job_cannot_mix_its_shards_in(cli, change, word):
    cli(*SHARDED)
    before = joined()
    cli(*SHARDED, *change).refused("differs in its", word)
    assert joined() == before
    cli(*SHARDED, *change, "--overwrite")
    cli(*SHARDED, *change, "-o", "fresh")
    assert joined() == joined("fresh")


def test_an_edited_world_is_another_job(cli):
    shutil.copy(Path(__file__).parents[2] / "examples" / "falling_stones.py", "world.py")
    command = ("generate", "--world", "world.py", "-n", 4, "--shard-size", 2, "-o", "shards")
    assert cli(*command, "--shard", "0/2").status == 0
    Path("world.py").write_text(Path("world.py").read_text() + "# edited\n")
    cli(*command, "--shard", "1/2").refused("differs in its")


def test_a_folder_of_something_else_is_left_alone(cli):
    Path("shards").mkdir()
    Path("shards/manifest.json").write_text("{}")
    cli(*SHARDED, "--overwrite").refused("not a folder of shards")
    assert Path("shards/manifest.json").read_text() == "{}"


@pytest.mark.parametrize("text", ["3", "4/3", "0/0", "-1/2", "a/b", ""])
def test_a_bad_share_is_refused(cli, text):
    cli(*SHARDED, "--shard", text).refused("I/N")


def test_an_array_of_evaluations_scores_as_one_process_does(cli, task_file):
    command = ("evaluate", task_file, "--solver", "carry-over", "--json")
    first = cli(*command, "-o", "array", "--shard", "2/2")
    assert (first.status, first.json) == (0, {"shard": "2/2", "n": 12, "unfinished": 0, "not_run": 12})
    assert causalarc.Run("array").summary["errors"] == 12
    cli(*command, "-o", "array", "--shard", "1/2", "--attempts", 2).refused("its attempts", "or remove that run")
    assert cli(*command, "-o", "array", "--shard", "1/2").json == cli(*command, "-o", "one").json
    assert not list(Path("array").glob("shard-*"))


def test_an_array_runs_tasks_that_have_no_answers(cli):
    demos = [{"input": [[1]], "output": [[2]]}]
    tasks = {f"t{k}": {"train": demos, "test": [{"input": [[k]]}]} for k in range(3)}
    Path("arc-agi_test_challenges.json").write_text(json.dumps(tasks))
    command = ("evaluate", "arc-agi_test_challenges.json", "--solver", "copy-input", "-o", "run", "--json")
    assert cli(*command, "--shard", "0/2").json == {"shard": "0/2", "n": 2, "unfinished": 0, "not_run": 1}
    done = cli(*command, "--shard", "1/2")
    assert (done.status, done.json["n"], done.json["accuracy"]) == (0, 3, None)
    assert [row["prediction"] for row in causalarc.Run("run").table()] == [[[0]], [[1]], [[2]]]


def test_a_killed_job_loses_nothing_and_a_failed_one_is_redone(cli, task_file):
    with StubServer(lambda request: failure(500) if len(server.requests) == 3 else "[[1]]") as server:
        model = ("--model", "m", "--base-url", server.url, "--retries", 0, "--no-cache")
        command = ("evaluate", task_file, *model, "-o", "run", "--json")
        assert cli(*command, "--shard", "0/2").status == 1
        # As a job leaves them when it is killed in the middle of a line.
        Path("run/shard-0-of-2").mkdir()
        for log in ("results.jsonl", "calls.jsonl"):
            Path("run", log).rename(Path("run/shard-0-of-2", log))
            with Path("run/shard-0-of-2", log).open("a") as file:
                file.write('{"id": "cut')
        assert cli(*command, "--shard", "1/2").status == 0
        done = cli(*command, "--shard", "0/2")
    assert (done.status, done.json["errors"], done.json["usage"]["calls"], len(server.requests)) == (0, 0, 24, 25)


def test_a_share_that_is_being_done_is_not_done_twice(cli, task_file):
    command = ("evaluate", task_file, "--solver", "copy-input", "-o", "run")
    cli(*command, "--shard", "0/3")
    Path("run/shard-1-of-3").mkdir()
    with FileLock("run/shard-1-of-3/.lock"):
        cli(*command, "--shard", "1/3").refused("another process")
        cli(*command, "--overwrite").refused("a job of an array")
        assert cli(*command, "--shard", "2/3").status == 0
    assert cli(*command).status == 0
