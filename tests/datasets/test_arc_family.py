"""ARC-1, ARC-2, ConceptARC, Mini-ARC, RE-ARC and Kaggle's files, against the values counted on the real ones."""

import json
import re
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import causalarc
from causalarc.datasets.re_arc import ReArcLoader
from causalarc.datasets.sources import Source
from causalarc.errors import InputError
from causalarc.prompts.cases import Composer
from tests.datasets.downloads import LAYOUTS, arc, challenges, pair, shards, solutions, write

MINI = "mini_arc/MiniARC"


@cache
def loaded(path):
    return list(Source(path))


def untagged(tasks):
    return {task.id: (task.train, task.test) for task in tasks}


@pytest.mark.parametrize(
    ("folder", "demos", "by_tests", "cells", "total"),
    [
        ("arc1/training", 1302, {1: 386, 2: 12, 3: 2}, 443235, 751849),
        ("arc1/evaluation", 672, {1: 192, 2: 8}, 349641, 631728),
        ("arc2/evaluation", 64, {1: 8, 2: 11, 3: 1}, 61068, 235574),
        ("conceptarc", 51, {3: 20}, 19849, 22992),
        (MINI, 528, {1: 149}, 33850, 63472),
    ],
)
def test_every_cell_is_read(data, folder, demos, by_tests, cells, total):
    tasks = loaded(data / folder)
    rows = [row for task in tasks for _, each in task.pairs() for row in each.input + each.output]
    assert (sum(len(task.train) for task in tasks), Counter(len(task.test) for task in tasks)) == (demos, by_tests)
    assert (sum(map(len, rows)), sum(map(sum, rows))) == (cells, total)


@pytest.mark.slow
def test_arc_1_keeps_its_ids_and_its_splits(data):
    training, evaluation = loaded(data / "arc1/training"), loaded(data / "arc1/evaluation")
    assert Counter(len(task.train) for task in training) == {2: 56, 3: 237, 4: 78, 5: 18, 6: 5, 7: 3, 8: 2, 10: 1}
    assert (evaluation[0].id, evaluation[-1].id) == ("00576224", "84f2aca1")
    assert untagged(training)["40853293"] == untagged(evaluation)["070dd51e"]
    assert Counter(task.tags["split"] for task in Source(data / "arc1")) == {"training": 400, "evaluation": 200}


OPERATIONS = {
    "copy": (np.array, [], 2),
    "clockwise": (lambda grid: np.rot90(grid, -1), ["74dd1130"], 3),
    "half turn": (lambda grid: np.rot90(grid, 2), ["3c9b0459", "6150a2bd"], 4),
    "anticlockwise": (np.rot90, ["ed36ccf7"], 2),
    "left-right": (np.fliplr, ["67a3c6ac"], 4),
    "top-bottom": (np.flipud, ["68b16354"], 3),
    "transpose": (np.transpose, ["74dd1130", "9dfd6313"], 2),
}


@pytest.mark.parametrize("name", OPERATIONS)
def test_one_operation_solves_the_known_tasks(data, name):
    operation, training, mini = OPERATIONS[name]

    def solved(folder):
        tasks = loaded(data / folder)
        return [task.id for task in tasks if all(operation(p.input).tolist() == p.output for p in task.test)]

    assert (solved("arc1/training"), len(solved(MINI))) == (training, mini)
    assert solved("arc1/evaluation") == solved("arc2/evaluation") == []


@pytest.mark.slow
def test_the_three_ways_of_adding_up_differ(data):
    summary = causalarc.evaluate(loaded(data / "arc1/training"), lambda problem: problem.query.input[::-1]).summary
    assert (summary["correct"], summary["n"], summary["tasks"]["correct"]) == (2, 416, 1)
    assert summary["tasks"]["fraction"] == pytest.approx(1.5 / 400)


def test_conceptarc_is_reported_by_concept(cli, data):
    found = cli("evaluate", data / "conceptarc", "--solver", "copy-input", "-o", "run", "--json").json
    assert (found["correct"], found["n"], found["tasks"]["correct"]) == (1, 60, 0)
    assert found["tasks"]["fraction"] == pytest.approx(1 / 3 / 20)
    assert {name: scores["n"] for name, scores in found["by_concept"].items()} == {"AboveBelow": 30, "Count": 30}
    assert "AboveBelow" in cli("report", "run", "--only", "by-concept").out


def test_no_mini_arc_name_reaches_a_solver(data):
    tasks, seen = loaded(data / MINI), []
    assert max(len(task.id) for task in tasks) == 106
    assert any(task.id.startswith("Switch_the_color_with_neighbor._") for task in tasks)
    run = causalarc.evaluate(tasks, lambda problem: seen.append(problem) or problem.query.input)
    solved = sorted(asked.task_id.rpartition("_")[0] for asked, result in run.records() if result.verdict == "correct")
    assert solved == ["Good_object_inside", "going_up"]
    renamed = [task.model_copy(update={"id": str(k)}) for k, task in enumerate(tasks)]
    blind = [case.problem for case in Composer().cases(renamed)]
    assert [replace(problem, form=None) for problem in seen] == [replace(problem, form=None) for problem in blind]
    assert not any(
        task.id in repr([problem, problem.phrasing.values]) for task, problem in zip(tasks, seen, strict=True)
    )


def test_the_mini_arc_of_2022_equals_the_present_one(data):
    old, new = untagged(Source(data / "mini_arc/MiniARC_2022")), untagged(loaded(data / MINI))
    assert len(old) == 4
    assert old.items() <= new.items()
    assert untagged(Source(data / "mini_arc")) == new


def test_the_old_spellings_are_counted(data):
    (path,) = (data / "mini_arc/MiniARC_2022").glob("AscendingOrder_*")
    written = json.loads(path.read_text())
    (task,) = Source(path)
    raw = [cell for p in written["train"] + written["test"] for row in p["input"] + p["output"] for cell in row]
    read = [cell for _, p in task.pairs() for row in p.input + p.output for cell in row]
    assert Counter(map(type, raw)) == {int: 69, str: 111, type(None): 20}
    assert read == [int(cell or 0) for cell in raw]


def test_only_mini_arc_may_spell_its_cells(tmp_path):
    grid = [["3", None, 1, 0, 0]] * 5
    write(tmp_path, {"old.json": {"train": [pair(grid, grid)], "test": [pair(grid, grid)]}, "other.json": arc("3")})
    assert next(iter(Source(tmp_path / "old.json"))).test[0].output == [[3, 0, 1, 0, 0]] * 5
    with pytest.raises(InputError, match="holds '3'"):
        list(Source(tmp_path / "other.json"))


@pytest.mark.slow
def test_kaggle_files_equal_arc_1(data):
    folder, training = data / "kaggle_2024", loaded(data / "arc1/training")
    assert list(Source(folder / "arc-agi_evaluation_challenges.json")) == loaded(data / "arc1/evaluation")
    whole = list(Source(folder))
    assert untagged(task for task in whole if task.tags["split"] == "training") == untagged(training)
    assert len(whole) == 600
    hidden = {task.id: task.unanswered for task in Source(folder / "arc-agi_test_challenges.json")}
    assert hidden == {task.id: [each.input for each in task.test] for task in training[:100]}
    assert sum(map(len, hidden.values())) == 105


def test_renamed_kaggle_files_are_joined_only_where_the_ids_are_the_same(tmp_path):
    write(tmp_path, {"a.json": challenges(2, 3), "b.json": solutions(2, 3), "c.json": challenges(2)})
    assert [task.test[0].output for task in Source(tmp_path / "a.json")] == [[[2]], [[3]]]
    assert [task.answered for task in Source(tmp_path / "c.json")] == [False]


@pytest.mark.parametrize(
    ("answers", "cause"),
    [(None, "no solution"), ([[[1]], [[1]]], "2 solutions for 1"), ([[[1], [1, 2]]], "ragged"), ([[[10]]], "holds 10")],
)
def test_a_bad_solution_is_named_in_its_own_file(cli, answers, cause):
    write(".", {"challenges.json": challenges(2), "solutions.json": {"t2": answers}})
    cli("show", "challenges.json").refused("solutions.json, task t2", cause)


def test_tasks_without_solutions_are_run_but_never_scored(cli):
    write(".", {"test_challenges.json": challenges(2, 3), "known.json": arc(1)})
    assert cli("prompts", "test_challenges.json", "-o", "p.jsonl").status == 0
    assert cli("show", "test_challenges.json", "-o", "t.html").status == 0
    command = ("evaluate", "test_challenges.json", "--solver", "copy-input", "-o", "run")
    done = cli(*command)
    assert (done.status, done.out) == (0, "")
    assert "no score" in done.err
    found = cli(*command, "--json").json
    assert (found["n"], found["correct"], found["accuracy"], found["verdicts"]) == (2, None, None, {"unscored": 2})
    cli("report", "run").refused("no score")
    hint = re.search("`causalarc (.*)`", done.err)[1]
    assert cli(*hint.split(), "run", "-o", "out/submission.json").status == 0
    assert json.loads(Path("out/submission.json").read_text())["t2"][0]["attempt_1"] == [[1]]
    with pytest.raises(InputError, match="with and without answers"):
        causalarc.evaluate([*Source("known.json"), *Source("test_challenges.json")], "copy-input")


def test_task_files_without_test_outputs_as_in_kaggles_download_of_2020(cli):
    hidden = {f"test/{name}.json": task for name, task in challenges(2, 3).items()}
    write("d", hidden | {"evaluation/t2.json": arc(2), "training/t4.json": arc(4)})
    assert {task.id: task.unanswered for task in Source("d/test")} == {"t2": [[[1]]], "t3": [[[1]]]}
    assert "not scored" in cli("validate", "d/test/t2.json").err
    assert "?" in cli("show", "d/test").out
    found = cli("validate", "d", "--json").json
    assert (found["tasks"], found["problems"]) == (2, [])
    assert found["notices"] == [f"{Path('d/test')}: it has no solutions; it is read only when named."]


def test_one_task_that_lost_its_output_is_a_fault(cli):
    write("d", {"a.json": challenges(2)["t2"], "b.json": arc(3)})
    cli("prompts", "d", "-o", "p.jsonl").refused("a.json", "'output' is a required property")


def test_a_split_is_one_folder_and_not_those_that_begin_like_it(tmp_path):
    write(tmp_path, {"evaluation/a.json": arc(1), "evaluation_easy/b.json": arc(2)})
    assert [case.task.id for case in Composer(splits=["Evaluation"]).cases(Source(tmp_path))] == ["a"]


def test_re_arc_draws_fixed_and_recorded_pairs(data):
    tasks = list(Source(data / "re_arc", ReArcLoader(demos=3, queries=2, tasks=9)))
    assert (len(tasks), len(loaded(data / "re_arc"))) == (20, 5)
    for task in tasks:
        listed = json.loads((data / "re_arc/tasks" / f"{task.tags['rule']}.json").read_text())
        assert all(listed[each.position] == pair(each.input, each.output) for _, each in task.pairs())
    assert len({(task.tags["rule"], each.position) for task in tasks for _, each in task.pairs()}) == 100


def test_re_arc_leaves_out_repeats_and_oversize_pairs(cli):
    write(".", {"a.json": [pair([[1]], [[2]]), pair([[1]] * 31, [[2]]), pair([[1]], [[2]]), pair([[3]], [[4]])]})
    (task,) = Source("a.json")
    assert [each.position for _, each in task.pairs()] == [0, 3]
    assert "1 pairs have a side over 30" in cli("validate", "a.json").err


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"part-00001.jsonl": None}, "lacks 1 of its 2 shards (part-00001.jsonl)"),
        ({"part-00000.jsonl": shards(1)["part-00000.jsonl"]}, "it has 1 tasks, and the manifest says 2"),
    ],
)
def test_a_missing_or_short_shard_is_an_error(cli, change, cause):
    write("d", {name: content for name, content in (shards(2, 1) | change).items() if content})
    cli("prompts", "d", "-o", "p.jsonl").refused(cause)
    assert len(list(Source("d/part-00000.jsonl"))) in (1, 2)


def test_a_folder_of_several_datasets_says_what_to_name(cli):
    write("d/one", LAYOUTS["arc"])
    write("d/two", LAYOUTS["kaggle"])
    cli("validate", "d").refused("2 formats", "training", "x_challenges.json")
    cli("validate", "d/two/x_solutions.json").refused("only solutions")


def test_a_run_is_not_a_source_and_does_not_spoil_one(cli):
    write("d", {"a.json": arc(1)})
    assert cli("evaluate", "d", "--solver", "copy-input", "-o", "d/run").status == 0
    assert cli("validate", "d", "--json").json["problems"] == []
    cli("show", "d/run").refused("a run, not tasks")


def test_other_json_is_passed_over_unless_it_may_be_a_task(cli):
    write("d", {"a.json": arc(1), "notes.json": {"by": "me"}, "traces/a.json": {"steps": [[[1]]]}})
    done = cli("validate", "d", "--json")
    assert (done.status, done.json["tasks"]) == (0, 1)
    assert "notes.json" in done.json["notices"][0]
    write("d", {"b.json": {"Train": arc(1)["train"]}})
    cli("prompts", "d", "-o", "p.jsonl").refused("b.json", "not a task")


def test_one_id_with_two_contents_has_two_fingerprints(cli):
    other = arc(2) | {"train": [pair([[2, 1]], [[0]])]}
    respaced = json.dumps({"name": "x", "tags": ["y"]} | dict(reversed(arc(2).items())), indent=3).encode()
    write("d", {"a/t1.json": arc(2), "b/t1.json": other, "c/t1.json": respaced})
    a, b, c = (
        cli("evaluate", f"d/{n}", "--solver", "copy-input", "-o", n, "--json").json["fingerprint"] for n in "abc"
    )
    assert a == c != b
    cli("evaluate", "d/b", "--solver", "copy-input", "-o", "a").refused("fingerprint")
    compared = cli("report", "a", "b")
    assert a in compared.out
    assert b in compared.out
    assert cli("report", "a", "b", "--json").json["differences"] == []
    cli("prompts", "d", "-o", "p.jsonl").refused("'t1' is already used")
