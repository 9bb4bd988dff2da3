"""Python calls as people first write them: each works, or gets one line in Python's terms."""

import re
from pathlib import Path

import numpy as np
import pytest

import causalarc
from causalarc import InputError
from tests.evaluators.support import problem_id, read_rows, server, write_rows, write_tasks  # noqa: F401


def test_one_task_needs_no_list(tasks, tmp_path):
    assert causalarc.evaluate(tasks[0], "oracle").summary["tasks"]["correct"] == 1
    causalarc.save(tasks[0], tmp_path / "one.jsonl")
    assert list(causalarc.load(tmp_path / "one.jsonl")) == tasks[:1]


def test_a_misspelt_argument_is_named(tasks):
    with pytest.raises(InputError, match="unknown argument 'setting'; did you mean 'settings'"):
        causalarc.evaluate(tasks, "oracle", setting="ar")


def test_an_argument_of_another_kind_is_named(tasks):
    for other in (None, tasks[0].record(), [tasks[0].record()], ["a.jsonl", "b.jsonl"]):
        with pytest.raises(InputError, match="tasks must be"):
            causalarc.evaluate(other, "oracle")
    for other in (None, ["oracle", "ideal"]):
        with pytest.raises(InputError, match="a solver is"):
            causalarc.evaluate(tasks, other)
    for other in ([], [{"id": "a", "reply": "[[1]]"}]):
        with pytest.raises(InputError, match="replies must be"):
            causalarc.score(tasks, other)


def test_numpy_numbers_reach_a_server(server, tmp_path):  # noqa: F811
    numbers = {"max_tokens": np.int64(50), "seed": np.int32(1), "temperature": np.float32(0.5)}
    model = causalarc.Endpoint("m", base_url=server.url, **numbers)
    assert causalarc.evaluate(write_tasks(1, tmp_path / "tasks.jsonl"), model).summary["correct"] == 1
    assert [server.requests[0].body[name] for name in numbers] == [50, 1, 0.5]


def test_a_frozen_suite_has_its_own_number_of_tasks():
    assert len(causalarc.generate("ladder-v1", start=398)) == 2
    with pytest.raises(InputError, match=r"number of tasks \(n\)"):
        causalarc.generate("ladder")


def test_numpy_integers_are_integers():
    one, two = np.int64(1), np.int32(2)
    tasks = causalarc.generate(worlds="two-panel-gate", n=two, seed=one, start=one, options={"demos": two})
    assert tasks == causalarc.generate(worlds="two-panel-gate", n=2, seed=1, start=1, options={"demos": 2})
    run = causalarc.evaluate(
        tasks, "oracle", settings="ar", limit=one, pairs=two + one, replicates=two, attempts=two, workers=two
    )
    assert run.summary["correct"] == 2
    with pytest.raises(InputError, match="seed must be a whole number"):
        causalarc.generate("ladder", n=1, seed=1.5)


@pytest.mark.parametrize("solver", ["ideal", causalarc.Ensemble(["copy-input", "ideal"])])
def test_ideal_refuses_a_plain_world_before_it_solves_anything(tasks, tmp_path, solver):
    with pytest.raises(InputError, match=f"task {tasks[0].id}: .*needs certified worlds"):
        causalarc.evaluate([*causalarc.generate("ladder-v1", n=1), tasks[0]], solver, tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    "command", [["prompts"], ["evaluate", "--solver", "copy-input"], ["export", "--format", "arc"]]
)
def test_a_limit_hides_no_misspelt_split(cli, command):
    rows = read_rows(write_tasks(3))
    write_rows(
        "tasks.jsonl",
        [
            row | {"format": "causalarc-task/1", "tags": {"split": s}}
            for row, s in zip(rows, ["train", "train", "test"], strict=True)
        ],
    )
    start = [*command, "tasks.jsonl", "--limit", 1, "-o", "out", "--split", "train", "--split"]
    cli(*start, "tset").refused("unknown split 'tset'")
    assert cli(*start, "test").status == 0


def test_an_error_speaks_in_its_callers_terms(cli, task_file):
    cli("evaluate", task_file, "--solver", "oracle", "--pairs", 99, "-o", "run").refused("--pairs 99")
    with pytest.raises(InputError, match=r"not pairs=99"):
        causalarc.evaluate(task_file, "oracle", pairs=99)
    Path("--limit.jsonl").touch()
    with pytest.raises(InputError, match=r"^--limit.jsonl: it already exists.*pass overwrite=True"):
        causalarc.save([], "--limit.jsonl")


def test_python_has_the_commands_dry_run(cli, server):  # noqa: F811
    write_tasks(4)
    plan = causalarc.evaluate("tasks.jsonl", causalarc.Endpoint("m", server.url), "run", attempts=2, dry_run=True)
    assert (plan["problems"], plan["requests"], server.requests, Path("run").exists()) == (4, 8, [], False)
    flags = ["--model", "m", "--base-url", server.url, "--attempts", 2]
    assert cli("evaluate", "tasks.jsonl", *flags, "--dry-run", "--json").json == plan


@pytest.mark.parametrize("progress", [True, False])
def test_python_has_the_progress_bar(tasks, monkeypatch, capsys, progress):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    causalarc.evaluate(tasks, lambda problem: print("mine"), settings="ar", progress=progress)
    out, err = capsys.readouterr()
    assert ("8/8" in err, out) == (progress, "mine\n" * 8)


def test_python_scores_replies_and_logs_its_notices(cli, caplog):
    write_rows("replies.jsonl", [{"id": problem_id(k), "reply": "[[1]]"} for k in (1, 2, 9)])
    summary = causalarc.score(write_tasks(3), "replies.jsonl").summary
    assert (summary["correct"], summary["missing"], summary["unknown"]) == (1, 1, 1)
    assert [record.name for record in caplog.records] == ["causalarc"] * 2
    assert "Are the source, settings, demos and attempts" in caplog.text


def test_the_help_of_evaluate_begins_with_six_options(cli):
    main, _, rest = cli("evaluate", "--help").out.partition("Main options:\n")[2].partition("\n\n")
    flags = re.findall(r"^  (?:-o, )?(--[a-z-]+)", main, re.MULTILINE)
    assert flags == ["--model", "--base-url", "--solver", "--out", "--workers", "--dry-run"]
    assert all(flag in rest for flag in ("--pairs", "--perceiver-seed", "--shard", "--json", "--help"))
