import gzip
import json
import shutil
from collections import Counter
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

import causalarc
from causalarc.datasets.acre import table_for
from causalarc.datasets.tree import File
from causalarc.problems.subjects import light_for
from causalarc.prompts.cases import Composer
from causalarc.reports.sections.labels import section
from tests.labels.support import ACRE_LABELS, acre_problem, png, shade_of, write, write_acre


def only(path):
    [task] = causalarc.load(path)
    return task


def test_a_problem_becomes_six_trials_and_four_questions(tmp_path):
    task = only(write_acre(tmp_path))
    assert (task.id, task.tags) == ("ACRE_IID_test_000000", {"dataset": "ACRE", "regime": "IID", "split": "test"})
    assert [item.label for item in task.train] == ["on", "off", "on", "on", "off", "off"]
    assert task.train[2].things == ["blue rubber cylinder", "red metal cube"]
    assert [question.label for question in task.test] == ACRE_LABELS
    assert [question.rung for question in task.test] == ["L1", "L1", "L2", "L2"]


@pytest.mark.parametrize(
    ("regime", "split", "third", "twentieth"),
    [
        ("Sys", "train", "red metal cube", "blue rubber cylinder"),
        ("Comp", "test", "green metal cube", "brown metal sphere"),
        ("Comp", "val", "green metal cube", "brown metal sphere"),
        ("Comp", "train", "blue metal cube", "brown rubber sphere"),
    ],
)
def test_ids_mean_what_the_regime_and_split_say(tmp_path, regime, split, third, twentieth):
    assert only(write_acre(tmp_path, regime, split)).train[2].things == [twentieth, third]


def test_a_comp_file_that_was_moved_is_known_by_its_ids(tmp_path):
    first, *_ = causalarc.load(write(tmp_path / "iid" / "loose" / "mine.json", [acre_problem()] * 5))
    assert (first.tags["regime"], first.train[0].things) == ("Comp", ["green metal cube"])
    assert "does not name its split" in first.tags["note"]
    other, *_ = causalarc.load(write(tmp_path / "other.json", [acre_problem(b=24)] * 5))
    assert (other.tags, other.train[0].things) == ({"dataset": "ACRE"}, ["red metal cube"])


def test_a_table_in_combos_comes_before_the_built_in_one(tmp_path):
    lists = {"colors": ["cyan", "red", "gray", "blue"], "materials": ["metal", "rubber"]}
    write(tmp_path / "combos" / "all.json", dict.fromkeys(["sphere", "cube", "cylinder"], lists))
    assert only(write_acre(tmp_path)).train[0].things == ["red rubber sphere"]


def write_scenes(root, panels):
    colors = {3: "yellow", 20: "cyan", 9: "gray", 14: "red", 5: "blue"}
    for index, panel in panels:
        objects = [{"shape": "sphere", "color": colors[k], "material": "metal"} for k in sorted(panel["objects"])]
        write(root / "ACRE_IID" / "scenes" / f"ACRE_test_000000_{index:02}.json", {"objects": objects})


def test_scene_files_come_before_any_table(cli, tmp_path):
    write_acre(tmp_path / "d")
    write_scenes(tmp_path / "d", list(enumerate(acre_problem()))[:1])
    cli("prompts", "d", "-o", "p.jsonl").refused("ACRE_test_000000_00.json", "scenes are missing")
    write_scenes(tmp_path / "d", enumerate(acre_problem()))
    assert only("d").train[0].things == ["yellow metal sphere"]
    assert cli("evaluate", "d", "--solver", "ideal", "-o", "run", "--json").json["correct"] == 4
    write_scenes(tmp_path / "d", [(7, {"objects": [20]})])
    cli("prompts", "d", "-o", "p.jsonl").refused("problem 0", "show another problem")


def test_real_images_are_used_where_a_problem_has_them_all(cli, tmp_path):
    write_acre(tmp_path / "d", problems=[acre_problem()] * 2)
    for number, index in [*product([0], range(10)), (1, 0)]:
        write(tmp_path / "d" / "ACRE_IID" / "images" / f"ACRE_test_{number:06}_{index:02}.png", png(index))
    cases = list(Composer(images=True).cases(causalarc.load("d")))
    assert [shade_of(picture.png) for picture in cases[2].problem.pictures] == [0, 1, 2, 3, 4, 5, 8]
    assert [(case.tags["images"], "note" in case.tags) for case in cases[3:5]] == [("real", False), ("drawn", True)]
    assert "only some of their images" in cli("validate", "d").err
    done = cli("evaluate", "d", "--images", "--solver", "ideal", "-o", "run")
    assert "drawn from its config" in " ".join(done.out.split())
    assert cli("evaluate", "d", "--solver", "ideal", "-o", "text", "--json").json["notes"] == []


def test_a_selection_of_problems_does_not_get_the_images_of_others(cli, tmp_path):
    selection = write_acre(tmp_path / "d", split="test_hard")
    for index in range(10):
        write(tmp_path / "d" / "ACRE_IID" / "images" / f"ACRE_test_000000_{index:02}.png", png(index))
    assert not only(selection).has_images
    assert "those of test.json" in cli("validate", selection).err
    write_scenes(tmp_path / "d", enumerate(acre_problem()))
    assert only(selection).has_images


def test_a_download_reads_alike_as_a_folder_a_zip_and_as_people_save_it(tmp_path):
    for regime, split in product(["IID", "Comp"], ["val", "test"]):
        write_acre(tmp_path / "ACRE", regime, split)
    tasks = list(causalarc.load(tmp_path / "ACRE"))
    assert len({task.id for task in tasks}) == 4
    assert list(causalarc.load(shutil.make_archive(tmp_path / "zipped", "zip", tmp_path / "ACRE"))) == tasks
    typed = acre_problem(a=3.0)
    typed[0]["light_state"], typed[7]["type"] = "ON", " Direct "
    text = json.dumps([typed], indent=2).replace("\n", "\r\n").encode("utf-16")
    assert only(write(tmp_path / "acre_comp" / "CONFIG" / "TEST.JSON.GZ", gzip.compress(text))) == tasks[0]


@pytest.mark.parametrize(
    ("index", "change", "cause"),
    [
        (0, {"objects": [48]}, "there is no object 48"),
        (0, {"objects": [-1]}, "different ids from 0 up"),
        (1, {"objects": [True]}, "different ids from 0 up"),
        (1, {"objects": [2.5]}, "different ids from 0 up"),
        (1, {"objects": []}, "it must have objects"),
        (2, {"light_state": "no"}, "light_state must be 'off' or 'on', and is 'no'"),
        (6, {"light_state": "on"}, "light_state must be 'no'"),
        (7, {"label": 3}, "label must be 0 or 1 or 2, and is 3"),
        (7, {"label": True}, "label must be"),
        (8, {"type": ["direct"]}, "type must be"),
    ],
)
def test_a_bad_panel_gets_one_line(cli, index, change, cause):
    bad = acre_problem()
    bad[index] |= change
    path = write_acre("d", problems=[acre_problem(), bad])
    cli("evaluate", path, "--solver", "ideal", "-o", "run").refused("test.json, problem 1", f"panel {index}", cause)


def test_validate_lists_every_fault_and_holds_labels_against_the_rule(cli):
    wrong, impossible = acre_problem(), acre_problem()
    wrong[6]["label"], impossible[5]["light_state"] = 2, "on"
    write_acre("d", problems=[wrong, acre_problem()[:9], impossible, acre_problem()])
    write("d/ACRE_IID/config/val.json", json.dumps([acre_problem()] * 2).encode()[:-40])
    found = cli("validate", "d", "--json")
    assert (found.status, found.json["format"], found.json["tasks"]) == (1, "acre", 4)
    text = "\n".join(found.json["problems"])
    for cause in ("its label is on, but the trials give undetermined", "list of 10 panels", "train[5]", "cut off"):
        assert cause in text


SOME = st.sets(st.integers(0, 4), min_size=1)


@given(st.sets(st.integers(0, 4)), st.lists(SOME, min_size=1, max_size=6), SOME)
def test_the_rule_agrees_with_trying_every_set_of_causes(causes, panels, asked):
    trials = [(panel, "on" if panel & causes else "off") for panel in panels]
    guesses = [{k for k in range(5) if bits[k]} for bits in product([0, 1], repeat=5)]
    fitting = [guess for guess in guesses if all(bool(panel & guess) == (light == "on") for panel, light in trials)]
    lights = {"on" if asked & guess else "off" for guess in fitting}
    assert light_for(trials, asked) == (lights.pop() if len(lights) == 1 else "undetermined")


@pytest.mark.parametrize(
    ("regime", "split", "name"), [("IID", "test", "all"), ("Comp", "train", "attr_train"), ("Comp", "val", "attr_test")]
)
def test_the_built_in_tables_are_those_of_the_real_files(data, tmp_path, regime, split, name):
    shapes = json.loads((data / "acre" / "combos" / f"{name}.json").read_text())
    real = [f"{c} {m} {shape}" for shape, lists in shapes.items() for c in lists["colors"] for m in lists["materials"]]
    assert table_for(File(tmp_path, "a/b/c.json"), regime, split) == real


KNOWN = {
    ("IID", "test"): (250, [387, 253, 360], [396, 116, 235, 253], [11, 3]),
    ("IID", "val"): (100, [159, 106, 135], [150, 40, 104, 106], [2, 0]),
    ("Comp", "test"): (250, [350, 255, 395], [410, 121, 214, 255], [2, 7]),
    ("Comp", "val"): (100, [150, 102, 148], [158, 50, 90, 102], [1, 4]),
    ("Sys", "test"): (250, [309, 306, 385], [332, 114, 248, 306], [0, 3]),
    ("Sys", "val"): (100, [123, 106, 171], [139, 68, 87, 106], [1, 3]),
}


def test_the_first_real_problem(data):
    task = next(iter(causalarc.load(data / "acre" / "ACRE_IID" / "config" / "test.json")))
    table = json.loads((data / "acre" / "object_dict.json").read_text())
    ids = {"{color} {material} {shape}".format(**thing): int(key) for key, thing in table.items()}
    assert [([ids[name] for name in item.things], item.label) for _, item in task.items()] == [
        *(([3], "on"), ([17], "off"), ([3, 17], "on"), ([25, 46, 40, 29], "on"), ([29], "off"), ([40, 29], "off")),
        *(([46], "undetermined"), ([3], "on"), ([40, 29, 17], "off"), ([40, 29, 25], "undetermined")),
    ]


@pytest.mark.slow
def test_always_off_on_the_real_iid_test_file(data):
    summary = causalarc.evaluate(data / "acre" / "ACRE_IID", lambda problem: "off", splits=["test"]).summary
    assert (summary["correct"], summary["n"], summary["tasks"]["correct"]) == (387, 1000, 11)
    assert {rung: scores["n"] for rung, scores in summary["by_rung"].items()} == {"L1": 500, "L2": 500}
    assert causalarc.evaluate(data / "acre" / "ACRE_IID", "majority", splits=["test"]).summary["correct"] == 362


@pytest.mark.slow
def test_the_known_values_of_every_real_file(data):
    run = causalarc.evaluate(data / "acre", "ideal")
    assert (run.summary["correct"], run.summary["n"]) == (4200, 4200)
    tables = {table.title: {row.label: row.cells for row in table.rows} for table in section([run]).tables}
    assert len(tables) == len(KNOWN)
    for (regime, split), (problems, labels, types, solved) in KNOWN.items():
        rows = tables[f"ACRE {regime} {split}"]
        assert [cell.n for cell in rows["always on"]] == [4 * problems, problems, *types]
        assert [rows[f"always {label}"][0].correct for label in ("off", "undetermined", "on")] == labels
        assert [rows[f"always {label}"][1].correct for label in ("off", "on")] == solved
    potential = Counter(q.label for task in causalarc.load(data / "acre") for q in task.test if q.type == "potential")
    assert list(potential) == ["undetermined"]
