import json
from pathlib import Path

import pytest

import causalarc
from causalarc.datasets.exporting import write_arc
from causalarc.errors import InputError
from causalarc.tasks.record import Task
from tests.augment.strategies import arc_task
from tests.datasets.downloads import arc, zipped

PAIRS = [([[1]], [[2]]), ([[3]], [[4]])]


def grids(tasks):
    return {t.id: [[(p.input, p.output) for p in part] for part in (t.train, t.test)] + [t.unanswered] for t in tasks}


def listing(folder="."):
    return sorted(path.name for path in Path(folder).iterdir())


def read(path):
    return json.loads(Path(path).read_text())


@pytest.mark.parametrize("name", ["arc", "kaggle"])
def test_a_round_trip_and_what_was_dropped(cli, tasks, task_file, name):
    done = cli("export", task_file, "--format", name.upper(), "-o", "deep/out")
    counterfactuals = sum(len(demo.counterfactuals) for task in tasks for demo in task.train)
    assert f"{counterfactuals} counterfactual demos" in done.err
    assert "16 L2 and L3 questions" in done.err
    assert grids(causalarc.load("deep/out")) == grids(tasks)
    assert listing("deep") == ["out"]


def test_an_arc_file_has_nothing_else(cli, tasks, task_file):
    cli("export", task_file, "--format", "arc", "-o", "out")
    record = read(f"out/{tasks[0].id}.json")
    assert list(record) == ["train", "test"]
    assert {key for pairs in record.values() for pair in pairs for key in pair} == {"input", "output"}


@pytest.mark.slow
@pytest.mark.parametrize("split", ["evaluation", "test"])
def test_kaggles_own_files_come_out_again(cli, data, split):
    folder = data / "kaggle_2024"
    source = data / "arc1" / split if split == "evaluation" else folder / "arc-agi_test_challenges.json"
    assert cli("export", source, "--format", "kaggle", "--as-split", split, "-o", "out").status == 0
    names = {path.name for path in folder.glob(f"*_{split}_*")}
    assert set(listing("out")) == {*names, "sample_submission.json"}
    for name in (*names, *(["sample_submission.json"] if split == "test" else [])):
        theirs = read(folder / name)
        for task in theirs.values() if "challenges" in name else ():
            task.pop("name", None)
        assert read(Path("out", name)) == theirs


def test_tests_without_outputs(cli):
    task = Task.model_validate(arc_task("a", PAIRS).record() | {"test": [], "unanswered": [[[5]]]})
    causalarc.save([task], "t.jsonl")
    assert "without outputs" in cli("export", "t.jsonl", "--format", "arc", "-o", "arc").err
    assert read("arc/a.json")["test"] == [{"input": [[5]]}]
    assert grids(causalarc.load("arc")) == grids([task])
    causalarc.save([arc_task("b", PAIRS), task], "mixed.jsonl")
    cli("export", "mixed.jsonl", "--format", "kaggle", "-o", "out").refused("cannot mix")
    assert listing() == ["arc", "mixed.jsonl", "t.jsonl"]


def test_one_split_of_a_download(cli):
    zipped("d.zip", {"evaluation/a.json": arc(1), "training/b.json": arc(2), "training/c.json": arc(3)})
    cli("export", "d.zip", "--format", "arc", "--split", "training", "--limit", 1, "-o", "arc")
    assert listing("arc") == ["b.json"]
    cli("export", "d.zip", "--format", "kaggle", "--split", "Training", "-o", "kaggle")
    assert read("kaggle/arc-agi_training_solutions.json") == {"b": [[[2]]], "c": [[[3]]]}


def test_any_id_gives_a_safe_name_and_comes_back(cli):
    ids = ["../up", "/abs", "a/b", "a\\b", "a:b", ".", "..", ".hidden", "-rf", "CON", "nul.x", "dot.", "é", "x" * 400]
    ids += ["same", "Same", "SAME", "new\nline", "__MACOSX", "a.json", "a.gz", "00576224", "a b", "a-b", "\x00"]
    tasks = [arc_task(name, PAIRS) for name in ids]
    causalarc.save(tasks, "t.jsonl")
    for name in ("arc", "kaggle"):
        assert cli("export", "t.jsonl", "--format", name, "-o", name).status == 0
        assert grids(causalarc.load(name)) == grids(tasks)
    names = listing("arc")
    assert len({name.lower() for name in names}) == len(ids)
    assert all(name.isascii() and name[0].isalnum() and len(name) < 200 and " " not in name for name in names)
    assert listing() == ["arc", "kaggle", "t.jsonl"]


@pytest.mark.parametrize("name", ["arc", "kaggle"])
def test_no_illegal_grid_is_written(cli, name):
    def published(label, grid):
        record = arc_task(label, PAIRS).record() | {"published": {}}
        return Task.model_validate(record | {"test": [{"input": [[1]], "output": grid}]})

    bad = [published("tall", [[0] * 2] * 31), published("wide", [[0] * 31] * 2), published("ten", [[10]])]
    causalarc.save([*bad, published("largest", [[0] * 30] * 30)], "t.jsonl")
    done = cli("export", "t.jsonl", "--format", name, "-o", "out")
    assert "Left out 3 that are no legal ARC tasks: tall (the grid is 31x2" in done.err
    assert [task.id for task in causalarc.load("out")] == ["largest"]
    refused = cli("export", "t.jsonl", "--format", name, "--limit", 3, "-o", "none")
    assert (refused.status, "no task can be written" in refused.err, Path("none").exists()) == (2, True, False)


def test_variants_stay_one_cluster_in_arc_files(cli, task_file):
    cli("export", task_file, "--format", "arc", "--limit", 2, "--max-permutations", 2, "-o", "out")
    summary = cli("evaluate", "out", "--solver", "copy-input", "-o", "run", "--json").json
    assert (summary["n"], summary["by_rung"]["L1"]["clusters"]) == (20, 2)
    assert "too narrow" in cli("export", task_file, "--format", "kaggle", "--augment", "-o", "kaggle").err


def test_nothing_is_lost(cli, task_file):
    def export(*more):
        return cli("export", task_file, "--format", "arc", *more)

    Path("out").mkdir()
    assert export("-o", "out").status == 0
    export("-o", "out").refused("already exists")
    assert export("-o", "out", "--limit", 1, "--overwrite").status == 0
    [kept] = listing("out")

    def failing():
        yield arc_task("a", PAIRS)
        raise InputError("cut off")

    with pytest.raises(InputError, match="cut off"):
        write_arc(failing(), Path("out"), overwrite=True)
    assert (listing(), listing("out")) == (["out"], [kept])
    cli("export", f"out/{kept}", "--format", "arc", "-o", "out", "--overwrite").refused("holds the source")
    cli("export", "out", "--format", "arc", "-o", "out/again").refused("inside the source")
    Path("out/notes.txt").write_text("mine")
    export("-o", "out", "--overwrite").refused("notes.txt")
    export("-o", "out/notes.txt", "--overwrite").refused("not a folder")
    export("-o", "out/notes.txt/below").refused("cannot write it")
    export("-o", ".", "--overwrite").refused("working folder")


def test_options_that_a_format_does_not_use_are_refused(cli, task_file):
    cli("export", task_file, "--format", "arc", "--setting", "cr", "-o", "out").refused("--setting", "it is for chat")
    cli("export", task_file, "--format", "arc", "--as-split", "test", "-o", "out").refused("--as-split", "kaggle")
    cli("export", task_file, "--format", "submission", "--augment", "-o", "out").refused("--augment")
    cli("export", task_file, "--format", "kagle", "-o", "out").refused("did you mean 'kaggle'")
    cli("export", task_file, "--format", "kaggle", "--as-split", "../x", "-o", "out").refused("file name")
    assert listing() == []
