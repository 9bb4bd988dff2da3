import pickle
import shutil
from collections import Counter
from pathlib import Path

import pytest

import causalarc
from causalarc.problems.strokes import paths_of, stroke_of
from causalarc.prompts.cases import Composer
from tests.labels.support import HOOK, TRIANGLE, png, shade_of, write, write_bongard, write_images, write_programs

SPLITS = {"train": ["ff_nact2_0000"], "test_bd": ["bd_kite_0000"], "test_hd_novel": ["hd_thin_0000", "hd_thin_0001"]}


def cases_of(path, **choices):
    return list(Composer(**choices).cases(causalarc.load(path)))


def test_the_last_image_of_each_side_is_asked_about_alone(tmp_path):
    cases = cases_of(write_images(tmp_path, "hd_thin_0000"))
    assert len(cases) == 2
    for case in cases:
        *shown, asked = (shade_of(picture.png) for picture in case.problem.pictures)
        assert shown == [*range(100, 106), *range(6)]
        assert [demo.label for demo in case.problem.labelled] == ["positive"] * 6 + ["negative"] * 6
        assert asked == {"positive": 106, "negative": 6}[case.question.expected]
        assert (case.tags["held_out"], case.tags["images"]) == (6, "real")


def test_a_question_s_place_does_not_tell_its_label(tmp_path):
    tasks = causalarc.load(write_programs(tmp_path, *(f"ff_nact2_{k:04}" for k in range(200))))
    assert 75 < sum(task.test[0].label == "positive" for task in tasks) < 125


def test_the_first_side_of_a_program_is_the_positive_one(tmp_path):
    for case in cases_of(write_programs(tmp_path, "ff_nact2_0000")):
        wanted = TRIANGLE if case.question.expected == "positive" else HOOK
        assert case.problem.subject.shapes == (tuple(wanted),)
        assert len({picture.png for picture in case.problem.pictures}) == 13
        assert "drawn from its action programs" in case.tags["note"]


def test_images_come_before_programs_whichever_is_named(tmp_path):
    folder, programs = write_images(tmp_path, "bd_kite_0000"), write_programs(tmp_path, "bd_kite_0000", "bd_axe_0000")
    write(tmp_path / "ShapeBongard_V2_split.json", SPLITS)
    kite, axe = causalarc.load(tmp_path)
    assert (kite.has_images, kite.train[0].shapes, kite.tags["split"]) == (True, [TRIANGLE], "test_bd")
    assert not axe.has_images
    assert list(causalarc.load(programs)) == [kite, axe]
    assert list(causalarc.load(folder)) == [kite]


@pytest.mark.parametrize("name", ["ShapeBongard_V2_split (1).json", "lists/splits.json"])
def test_a_split_file_serves_under_another_name(tmp_path, name):
    write_images(tmp_path, "bd_kite_0000")
    write_programs(tmp_path, "ff_nact2_0000")
    write(tmp_path / name, SPLITS)
    assert [task.tags["split"] for task in causalarc.load(tmp_path)] == ["test_bd", "train"]


def test_a_zip_with_litter_reads_like_the_folder(tmp_path):
    root = write_bongard(tmp_path / "d" / "ShapeBongard_V2", SPLITS)
    write(tmp_path / "d" / "__MACOSX" / "hd" / "images" / "hd_thin_0000" / "1" / "0.png", b"fork")
    write(root / "hd" / "images" / ".DS_Store", b"")
    tasks = list(causalarc.load(root))
    assert len(tasks) == 4
    assert list(causalarc.load(shutil.make_archive(tmp_path / "zipped", "zip", tmp_path / "d"))) == tasks


def test_scores_are_by_split_and_splits_can_be_chosen(cli):
    write_bongard("d", SPLITS)
    summary = cli("evaluate", "d", "--split", "TEST", "--solver", "majority", "-o", "run", "--json").json
    assert {name: (s["correct"], s["n"]) for name, s in summary["by_split"].items()} == {
        "test_bd": (1, 2),
        "test_hd_novel": (2, 4),
    }
    assert summary["by_rung"]["L1"]["clusters"] == 2  # the two problems on one concept are one
    assert [case.task.id for case in cases_of("d", splits=["train"], limit=1)] == ["ff_nact2_0000"] * 2
    cli("prompts", "d", "--split", "tset", "-o", "p.jsonl").refused("did you mean 'test'")


def test_no_image_is_read_until_it_is_shown_and_a_pickled_task_needs_no_file(tmp_path):
    root = write_bongard(tmp_path / "d", SPLITS)
    write(root / "hd" / "images" / "hd_thin_0000" / "0" / "3.png", b"no image")
    first, *others = causalarc.load(root)
    assert (len(others), len(cases_of(root, limit=2))) == (3, 4)
    packed = pickle.dumps(first)
    shutil.rmtree(root)
    assert shade_of(pickle.loads(packed).train[2].image.png()) == 102


def test_the_fingerprint_covers_the_images(cli):
    folder = write_images("d", "hd_thin_0000")
    assert cli("evaluate", "d", "--solver", "majority", "-o", "run").status == 0
    write(folder / "1" / "6.png", png(77))
    cli("evaluate", "d", "--solver", "majority", "-o", "run").refused("fingerprint")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "damaged"),
        (png(9, (64, 64))[:90], "damaged"),
        (png(9, (20_000, 1)), "20000x1"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (None, "1 of its 14 images are missing, such as 0/3.png"),
    ],
    ids=["empty", "cut off", "huge", "pointer", "missing"],
)
def test_a_bad_image_gets_one_line(cli, content, cause):
    image = write_images("d", "hd_thin_0000") / "0" / "3.png"
    image.unlink() if content is None else image.write_bytes(content)
    cli("evaluate", "d", "--solver", "majority", "-o", "run").refused("hd_thin_0000", "0/3.png", cause)
    [problem] = cli("validate", "d", "--json").json["problems"]
    assert cause in problem
    assert not Path("run").exists()


def test_validate_finds_bad_programs_repeats_and_absent_problems(cli):
    write_bongard("d", SPLITS)
    shutil.rmtree("d/ff")
    shutil.copy("d/bd/images/bd_kite_0000/1/0.png", "d/bd/images/bd_kite_0000/1/6.png")
    bad = {"hd_a_0000": [[[["line_wavy_0.5-0.5"]]] * 7] * 2, "hd_b_0000": [[[HOOK]] * 7]}
    write("d/hd/hd_action_programs.json", bad)
    found = cli("validate", "d")
    for cause in (
        "also a demonstration",
        "'line_wavy_0.5-0.5' is not an action",
        "two sides of 7",
        "1 of the problems",
    ):
        assert cause in " ".join((found.out + found.err).split())


def test_the_known_values_of_the_real_images(data):
    tasks = list(causalarc.load(data / "bongard_logo" / "ShapeBongard_V2"))
    splits = {"train": 2, "val": 2, "test_ff": 6, "test_bd": 10, "test_hd_comb": 5, "test_hd_novel": 5}
    assert Counter(task.tags["split"] for task in tasks) == splits
    assert len({item.image for task in tasks for _, item in task.items()}) == 420
    for task in tasks:
        for _, item in task.items():
            assert Path(item.image.place).parent.name == {"positive": "1", "negative": "0"}[item.label]


@pytest.mark.slow
def test_a_constant_answer_gets_half_of_the_real_questions(data):
    summary = causalarc.evaluate(data / "bongard_logo" / "ShapeBongard_V2", lambda problem: "negative").summary
    assert (summary["correct"], summary["n"], summary["tasks"]["correct"]) == (30, 60, 0)


@pytest.mark.parametrize(
    ("family", "known"), [("bd", [17, 448, 2547, 393]), ("ff", [17, 350, 1540, 713]), ("hd", [16, 224, 1224, 173])]
)
def test_the_known_values_of_the_real_programs(data, family, known):
    tasks = list(causalarc.load(data / "bongard_logo" / "programs_only" / family))
    shapes = [shape for task in tasks for _, item in task.items() for shape in item.shapes]
    strokes = [stroke_of(action) for shape in shapes for action in shape]
    assert [len(tasks), len(shapes), len(strokes), sum(stroke.sweep is not None for stroke in strokes)] == known


def test_real_shapes_close_as_they_should(data):
    tasks = {task.id: task for task in causalarc.load(data / "bongard_logo" / "programs_only")}
    [shape] = tasks["hd_exist_quadrangle_0011"].train[0].shapes
    assert [stroke_of(action).size for action in shape] == [1, 0.2, 1, 0.2]
    assert [stroke_of(action).turn for action in shape] == pytest.approx([0, 60, 120, 60], abs=0.2)
    assert abs(paths_of(shape)[-1][-1]) < 0.01
    shapes = [shape for task in tasks.values() for _, item in task.items() for shape in item.shapes]
    assert sum((stroke_of(action).sweep or 0) < 0 for shape in shapes for action in shape) == 80
