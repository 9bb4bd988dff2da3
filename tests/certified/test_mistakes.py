"""Wrong answers are named by the causal mistake that gives them."""

import json
from collections import Counter
from itertools import product
from pathlib import Path
from random import Random

import pytest

import causalarc
from causalarc.evaluators.mistakes import WORDS, MistakeTally, standing_out
from causalarc.evaluators.records import Asked, ProblemResult
from causalarc.evaluators.rows import row_of
from causalarc.generators.augmentation import Augmentation
from causalarc.tasks.diagnosis import diagnosis_of
from tests.certified import planted
from tests.certified.test_own_worlds import ThreeLamps
from tests.evaluators.support import problem, read_rows, write_rows, write_run
from tests.manual import follow, page_of, undocumented
from tests.reports.browsers import page, started_browser  # noqa: F401

COLORS, LENGTHS = (1, 2, 3), (1, 2, 3, 4)


@pytest.fixture(scope="module")
def lamps():
    return causalarc.generate(worlds=ThreeLamps, n=6)


@pytest.fixture(scope="module")
def copier(ladder, tmp_path_factory):
    return causalarc.evaluate(ladder[:24], "copy-factual", tmp_path_factory.mktemp("copier") / "run", progress=False)


def test_every_wrong_answer_of_a_users_world_is_named_as_worked_out_by_hand(lamps):
    for task, (color, length) in product(lamps[:3], product(COLORS, LENGTHS)):
        world = causalarc.world(task)
        for pair in task.questions:
            [right], answer = pair.output, [[color] * length]
            if answer == pair.output:
                continue
            signal = world.run(world.draw_units([int(pair.unit, 16)])).one("signal", 0)
            unchanged = (color, length) == (signal, len(right))
            fits = {
                "ignored_intervention": unchanged,
                "wrong_cause": length == len(right),  # each colour is on some lamp, and any lamp may be the cause
                "copied_factual": unchanged and pair.rung == "L3",
                "no_abduction": color == right[0] and pair.rung == "L3",  # its gauge is covered
            }
            assert set(diagnosis_of(task, pair, answer).fits) == {kind for kind, holds in fits.items() if holds}


def test_over_all_wrong_answers_each_kind_is_as_common_as_chance_says(lamps):
    for pair in lamps[0].questions:
        counted, expected = Counter(), Counter()
        for answer in ([[color] * length] for color, length in product(COLORS, LENGTHS)):
            if answer != pair.output:
                fits, chance = diagnosis_of(lamps[0], pair, answer)
                counted.update(list(fits) or ["other"])
                expected.update(chance)
        assert counted["wrong_cause"] == 2
        assert expected == pytest.approx(counted)


@pytest.mark.parametrize("answer", [[[7]], [[1] * 30] * 30, [[1] * 31], [[1], [1, 1]], [[300]]])
def test_a_grid_that_the_world_cannot_draw_is_of_no_kind(lamps, answer):
    for pair in lamps[0].questions:
        assert diagnosis_of(lamps[0], pair, answer) == ({}, {"other": 1})


def test_a_copier_is_named_in_the_summary_the_conclusion_and_the_report(copier):
    profile = copier.summary["mistakes"]["L3"]
    assert list(profile) == [*WORDS, "other"]
    assert [profile[kind]["n"] for kind in ("copied_factual", "ignored_intervention", "other")] == [24, 24, 0]
    assert profile["copied_factual"]["alone"] == 0
    assert 0 < profile["copied_factual"]["expected"] < 12
    assert "most L3 mistakes copy the factual output" in copier.summary["conclusion"]["text"]
    report = causalarc.report([copier])["mistakes"].markdown()
    assert "at L3, 24 of 24 wrong answers copy the factual output (p \\< 0.001)" in report
    assert f"24 ({profile['copied_factual']['expected']:.1f})" in report
    assert {"copied_factual" in row["mistake"].split() for row in copier.table() if row["rung"] == "L3"} == {True}


def test_no_diagnosis_is_among_the_problems(copier):
    asked = (copier.path / "problems.jsonl").read_text()
    assert not [word for word in ("mistake", *WORDS) if word in asked]


def test_a_turned_and_recoloured_task_has_the_same_mistakes(ladder):
    variants = [variant for task in ladder[:4] for variant in list(Augmentation(recolorings=1).variants(task))[-1:]]
    assert all(variant.view for variant in variants)
    runs = [causalarc.evaluate(tasks, "copy-factual", settings=["cr"]) for tasks in (ladder[:4], variants)]
    assert runs[1].summary["mistakes"]["L3"]["copied_factual"]["n"] == 4
    assert [row["mistake"] for row in runs[0].table()] == [row["mistake"] for row in runs[1].table()]


def test_scoring_again_keeps_the_diagnoses(cli, copier):
    again = json.loads(cli("score", str(copier.path), "-o", "again", "--json").out)
    assert again["mistakes"] == copier.summary["mistakes"]


def test_without_its_world_a_run_is_scored_and_says_what_it_lacks(cli, lamps):
    causalarc.save(lamps, "lamps.jsonl")
    rows = [row | {"world": row["world"] | {"name": "absent"}} for row in read_rows("lamps.jsonl")]
    run = causalarc.evaluate(write_rows("absent.jsonl", rows), "copy-factual", settings=["cr"])
    assert (run.summary["verdicts"], run.summary["undiagnosed"]) == ({"wrong": 6}, 6)
    assert "6 wrong answers have no diagnosis" in causalarc.report([run]).markdown()
    assert "mistakes" not in run.summary["conclusion"]["text"]


def wrong(task, fits, chance=0.25, **tags):
    mistake = {"fits": dict.fromkeys(fits, chance), "chance": dict.fromkeys(WORDS, chance)}
    return problem(task, "L3", False, {"mistake": mistake}, certified=True, ceiling=0.25, **tags)


def named(problems):
    tally = MistakeTally()
    for asked, result in problems:
        tally.add(row_of(Asked(**asked), ProblemResult(**result)))
    return standing_out(tally.summary()["mistakes"]["L3"])


def test_chance_seldom_makes_a_kind_stand_out():
    random = Random(0)
    runs = ([wrong(k, [kind for kind in WORDS if random.random() < 0.25]) for k in range(30)] for _ in range(100))
    assert sum(named(run) is not None for run in runs) <= 5


def test_answers_that_share_a_rule_are_one_piece_of_evidence():
    assert named(wrong(k, ["wrong_cause"]) for k in range(30)) == "wrong_cause"
    assert named(wrong(k, ["wrong_cause"], rule=k % 2) for k in range(30)) is None


def test_the_conclusion_says_most_only_of_most(tmp_path):
    run = write_run(tmp_path / "run", [wrong(k, ["no_abduction"] * (k < 15), 0.01) for k in range(30)])
    assert standing_out(run.summary["mistakes"]["L3"]) == "no_abduction"
    assert "mistakes" not in run.summary["conclusion"]["text"]


def test_the_page_filters_by_each_kind_that_an_answer_fits(page, tmp_path):  # noqa: F811
    kinds = [["wrong_cause"], ["wrong_cause", "no_abduction"], ["no_abduction"], [], ["no_abduction"]]
    run = write_run(tmp_path / "run", [*map(wrong, range(5), kinds), problem(5, "L3", True, certified=True)])
    causalarc.report([run], tmp_path / "report.html")
    page.open(tmp_path / "report.html")
    page.wait_for_problem("0:cr0:all")
    for kind, tasks in {"wrong cause": "01", "other": "3", "no abduction": "124"}.items():
        page.choose("mistake", kind)
        assert page.each("#list button span:first-child") == [f"{task}:cr0:all" for task in tasks]
    assert "Fits: wrong cause, no abduction" in page.wait_for_problem("1:cr0:all")


def profiles_of(answer, tasks):
    run = causalarc.evaluate(tasks, planted.Planted(answer), settings=["ir", "cr"], progress=False)
    assert not run.summary["errors"]
    assert not run.summary["undiagnosed"]
    return list(run.summary["mistakes"].values())


def assert_diagnosed(answer, tasks):
    kind, profiles = planted.PLANTED[answer], profiles_of(answer, tasks)
    n, of = (sum(own[kind or "other"][key] for own in profiles) for key in ("n", "of"))
    assert of >= 5
    assert set(map(standing_out, profiles)) - {None} == {kind} - {None}
    assert not kind or n >= 0.9 * of


@pytest.mark.slow
@pytest.mark.parametrize(
    "answer",
    [
        planted.skips_the_words,
        planted.conditions,
        planted.takes_a_look_alike,
        planted.copies_and_sets,
        planted.redraws,
        planted.guesses,
        planted.slips,
    ],
)
def test_a_planted_solver_is_diagnosed_on_ladder(ladder, answer):
    assert_diagnosed(answer, ladder[:64])


@pytest.mark.slow
@pytest.mark.parametrize("equations", [None, "hidden", "shown"])
def test_planted_solvers_are_diagnosed_on_composed_and_circuit(composed, equations):
    tasks = (
        causalarc.generate("circuit", n=12, options={"level": 4, "equations": equations})
        if equations
        else composed[:12]
    )
    for answer in (planted.skips_the_words, planted.copies_and_sets, planted.guesses_the_rest):
        assert_diagnosed(answer, tasks)


@pytest.mark.slow
def test_the_manual(cli):
    manual = page_of("mistakes")
    shown = follow(cli, manual)[-1].out
    assert "follow a wrong cause" in shown
    profile = causalarc.Run(Path("runs/below")).summary["mistakes"]["L2"]
    assert not undocumented(manual, profile, profile["other"])
