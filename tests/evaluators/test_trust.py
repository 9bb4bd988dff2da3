"""A score says what it rests on: which model answered, what it was sent, and what was never answered."""

import csv
import json
import shutil
from pathlib import Path

import pytest
from scipy.stats import binomtest

import causalarc
from causalarc import Ensemble, Run
from causalarc.prompts.cases import Composer
from causalarc.prompts.wording import BUILT_IN
from tests.evaluators.support import problem, read_rows, write_rows, write_run


@pytest.fixture(scope="module")
def ladder(tmp_path_factory):
    path = tmp_path_factory.mktemp("ladder") / "tasks.jsonl"
    causalarc.save(causalarc.generate("ladder-v1", n=2), path)
    return path


@pytest.fixture(scope="module")
def circuit():
    return causalarc.generate("circuit", n=2, options={"level": 3})


def reports_of(cli, *runs):
    files = [f"report{suffix}" for suffix in (".md", ".tex", ".csv", ".svg", ".html")]
    printed = cli("report", *runs, *(word for file in files for word in ("-o", file))).out
    return {"terminal": " ".join(printed.split())} | {file: Path(file).read_text("utf-8") for file in files}


def call(number, served_by, **more):
    return {
        "id": str(number),
        "model": "m",
        "key": str(number),
        "attempt": 0,
        "reply": {"text": "", "served_by": served_by},
    } | more


def test_every_report_says_that_the_model_changed_and_how_much_was_reused(cli):
    write_run(Path("run"), [problem(k, "L1", True, {"usage": {"calls": 1}}) for k in range(3)])
    write_rows("run/calls.jsonl", [call(0, "old", cached=True), call(1, "new"), call(2, "new")])
    summary = cli("report", "run", "--json").json["runs"][0]
    assert (summary["served_by"], summary["model_changed"], summary["reused"]) == ({"m": {"old": 1, "new": 2}}, True, 1)
    for medium, text in reports_of(cli, "run").items():
        assert "(model changed)" in text, medium
        assert "reused" in text or medium == "report.svg"


def test_a_second_model_and_a_description_shared_within_the_run_are_neither(tmp_path):
    run = write_run(tmp_path / "run", [problem(0, "L1", True)])
    described = call(1, "eye-1", model="eye", shared=True)
    write_rows(run.path / "calls.jsonl", [call(0, "new"), described, described | {"cached": True}])
    assert (run.summary["model_changed"], run.summary["reused"]) == (False, 0)


def vandal(problem):
    for grid in problem.grids():
        grid[0][0] = (grid[0][0] + 1) % 10
    problem.messages[0]["content"] = ""
    return problem.query.input


def test_a_solver_changes_no_task_and_no_other_problem(ladder):
    tasks, seen = list(causalarc.load(ladder)), []

    def watched(problem):
        seen.append(json.dumps(problem.examples[0].output))
        return vandal(problem)

    causalarc.evaluate(tasks, watched)
    assert [task.record() for task in tasks] == read_rows(ladder)
    assert seen == [json.dumps(task.train[0].output) for task in tasks for _ in range(3)]


def test_a_member_changes_no_later_members_problem(ladder):
    members = causalarc.evaluate(ladder, Ensemble([vandal, "ideal"])).summary["ensemble"]["members"]
    assert [member["correct"] for member in members] == [0, 6]


def test_a_member_that_never_answered_a_rung_has_no_score_on_it(ladder):
    def fails_at_l3(problem):
        if problem.rung == "L3":
            raise TimeoutError
        return problem.query.input

    ensemble = causalarc.evaluate(ladder, Ensemble([fails_at_l3, "ideal"])).summary["ensemble"]
    splits = [scores["total"]["split"] for scores in (*ensemble["members"], ensemble["union"])]
    assert [(split["L3"]["answered"], split["L3"]["unanswered"]) for split in splits] == [
        (0, {"error": 2}),
        (2, {}),
        (2, {}),
    ]
    assert splits[0]["L2"]["answered"] == 2


def certified(ladder, folder, name="ar.txt", old="", new="", **options):
    shutil.copytree(BUILT_IN, folder / "templates")
    file = folder / "templates" / name
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))
    run = causalarc.evaluate(ladder, "copy-input", templates=folder / "templates", limit=1, **options)
    assert all(
        ("ceiling" in scores) != ("uncertified" in scores)
        for rung, scores in run.summary["by_rung"].items()
        if rung != "L1"
    )
    assert all(("enough to settle" in str(asked.messages)) == asked.tags["certified"] for asked in run.problems())
    return [row["rung"] for row in run.table() if row["certified"]]


@pytest.mark.parametrize("images", [False, True])
@pytest.mark.parametrize(
    ("name", "old", "new", "rungs"),
    [
        ("ar.txt", "", "", ["L1", "L2", "L3"]),
        ("examples.txt", "| grid", "| digits", ["L1", "L2", "L3"]),
        ("examples.txt", "in examples", "in examples if example.rung == 'L1'", []),
        ("examples.txt", "in examples", "in examples[:-1]", []),
        ("examples.txt", "{{ example.do.description }}", "", []),
        ("intro.txt", "{{ common_ground_rules }}", "", []),
        ("ir.txt", "{{ query.do.description }}", "", ["L1", "L3"]),
        ("cr.txt", "{{ query.factual.output | grid }}", "", ["L1", "L2"]),
        ("ar.txt", "{{ query.input | grid }}", "", ["L2", "L3"]),
    ],
)
def test_certified_is_a_fact_about_the_text(ladder, tmp_path, name, old, new, rungs, images):
    assert certified(ladder, tmp_path, name, old, new, images=images) == rungs


@pytest.mark.parametrize(
    ("setting", "name", "old", "kept"),
    [
        ("chance", "chance.txt", "- {{ line }}", set()),
        ("nested", "nested.txt", "{{ supposition }}", set()),
        ("lab", "lab.txt", "{{ briefing }}", set()),
        ("lab", "cr.txt", "{{ query.factual.output | grid }}", {"L1", "L2"}),
    ],
)
def test_every_setting_is_held_to_its_own_evidence(circuit, tmp_path, setting, name, old, kept):
    def rungs_with(template):
        (tmp_path / name).write_text(template)
        cases = Composer([setting], templates=tmp_path).cases(circuit)
        return {part.problem.rung for case in cases for part in case.parts().values() if part.tags["certified"]}

    template = Composer([setting]).wording.sources[name]
    assert rungs_with(template) > kept
    assert rungs_with(template.replace(old, "")) == kept


def test_a_worlds_own_ground_rules_are_evidence_too(tmp_path):
    [task] = causalarc.generate("composed", n=1)
    turned = list(causalarc.Augmentation().apply([task]))[1]
    assert certified(turned, tmp_path / "whole") == ["L1", "L2", "L3"]
    assert certified(turned, tmp_path / "cut", "intro.txt", "{{ ground_rules }}") == []


@pytest.mark.parametrize(("perceiver", "uncertified"), [("eye", 1), ("exact", 0)])
def test_a_models_descriptions_are_not_the_certified_pictures(tmp_path, perceiver, uncertified):
    settings = {"perceiver": perceiver, "descriptions_only": True}
    run = write_run(tmp_path / "run", [problem(0, "L2", True, certified=True, ceiling=0.25)], settings=settings)
    assert run.summary["uncertified"] == uncertified
    assert ("ceiling" in run.summary["by_rung"]["L2"]) == (not uncertified)


@pytest.mark.parametrize("options", [["--pairs", 3], ["--images"], ["--templates", "own"]])
def test_replies_are_scored_only_against_the_prompts_that_they_answer(cli, ladder, options):
    Path("own").mkdir()
    Path("own/system.txt").write_text("Be brief.")
    for name, given in {"plain": [], "other": options}.items():
        cli("prompts", ladder, "--limit", 1, *given, "-o", "prompts.jsonl", "--overwrite")
        write_rows(name, [{"id": row["id"], "reply": row["answer"]} for row in read_rows("prompts.jsonl")])
        assert cli("score", ladder, "--limit", 1, *given, "--replies", name, "--json").json["correct"] == 3
    assert read_rows("plain")[0]["id"] == f"{read_rows(ladder)[0]['id']}:ar0:all"
    cli("score", ladder, "--replies", "other").refused("other, line", options[0].strip("-"))
    cli("score", ladder, *options, "--replies", "plain").refused("plain, line", "the defaults")


def test_a_batch_output_is_held_to_its_prompts_too(cli, ladder):
    cli("prompts", ladder, "--pairs", 3, "--batch", "--model", "m", "--attempts", 2, "-o", "batch.jsonl")
    response = {"status_code": 200, "body": {"choices": [{"message": {"content": "[[1]]"}, "finish_reason": "stop"}]}}
    write_rows("out", [{"custom_id": row["custom_id"], "response": response} for row in read_rows("batch.jsonl")])
    cli("score", ladder, "--attempts", 2, "--pairs", 4, "--replies", "out").refused("pairs3", "pairs4")
    summary = cli("score", ladder, "--attempts", 2, "--pairs", 3, "--replies", "out", "--json").json
    assert (summary["attempt_verdicts"], summary["uncertified"]) == ({"wrong": 12}, 6)


@pytest.mark.parametrize(
    ("verdict", "error", "cause", "words"),
    [
        ("error", "too long", "error", "failed"),
        ("error", "not run", "not_run", "not run"),
        ("truncated", None, "truncated", "cut off"),
        ("refused", None, "refused", "refused"),
        ("missing", None, "missing", "missing"),
    ],
)
def test_what_was_never_answered_is_counted_on_its_rung(cli, verdict, error, cause, words):
    lost = {"verdict": verdict, "error": error, "attempts": []}
    answered = {"L1": 4, "L2": 3, "L3": 0}
    rows = [problem(k, rung, True, {} if k < n else lost) for rung, n in answered.items() for k in range(4)]
    summary = write_run(Path("run"), rows).summary
    assert [(s["answered"], s["unanswered"]) for s in summary["by_rung"].values()] == [
        (4, {}),
        (3, {cause: 1}),
        (0, {cause: 4}),
    ]
    assert [pair["answered"] for pair in summary["differences"]["rungs"]] == [3, 0, 0]
    never = [summary["by_rung"]["L3"], summary["by_setting"]["cr"], summary["pass_at_k"]["1"]["split"]["L3"]]
    assert [(scores["accuracy"], scores.get("interval")) for scores in never] == [(None, None)] * 3
    assert [pair["difference"] for pair in summary["differences"]["rungs"]][1:] == [None, None]
    assert [row["unanswered"] for row in Run("run").table()] == [None] * 7 + [cause] * 5

    write_run(Path("whole"), [problem(k, rung, True) for rung in answered for k in range(4)], name="whole")
    cli("report", "whole", "run", "-o", "cells.csv")
    cells = {
        (r["row"], r["column"]): (r["value"], r["remark"])
        for r in csv.DictReader(Path("cells.csv").read_text().splitlines())
    }
    assert cells["model", "L2"] == ("0.75", f"1 {words}")
    assert cells["model", "L3"] == ("", f"4 {words}")
    assert cells["model minus whole", "L2"] == ("-0.25" if cause == "missing" else "0.0", "1 with a side unanswered")
    assert cells["model minus whole", "L3"] == cells["model", "L3 minus L1"] == ("", "4 with a side unanswered")


def test_a_model_that_is_cut_off_is_not_found_worse_for_it(cli):
    cut = {"verdict": "truncated", "attempts": [{"verdict": "truncated"}]}
    rows = [problem(k, "L1", k < 30) for k in range(40)]
    rows += [problem(k, "L3", k < 30, cut if k < 20 else {}) for k in range(40)]
    summary = write_run(Path("run"), rows).summary
    least, most = (binomtest(right, 40).proportion_ci(method="wilson") for right in (10, 30))
    assert summary["by_rung"]["L3"]["accuracy"] == 10 / 40
    for scores in (summary["by_rung"]["L3"], summary["tasks"]):
        assert scores["interval"] == pytest.approx([least.low, most.high])
    [gap] = summary["differences"]["rungs"]
    assert (gap["difference"], gap["p"], gap["unanswered"]) == (0, 1, {"pairs": 20})
    out = cli("report", "run").out
    assert ("≥25.0%" in out, "≥75.0%" in out, "lower bound" in out, "as wrong" in out) == (True, False, True, False)


def test_a_run_without_any_answer_is_reported_without_any_score(cli):
    failed = {"verdict": "error", "error": "down", "attempts": []}
    summary = write_run(Path("run"), [problem(k, "L1", False, failed, theme=str(k % 2)) for k in range(4)]).summary
    assert {summary["accuracy"], *(scores["accuracy"] for scores in summary["arc_rules"].values())} == {None}
    assert "0.0%" not in cli("report", "run", "--all").out


def test_no_medium_gives_a_score_for_a_rung_without_an_answer(cli):
    cut = {"verdict": "truncated", "attempts": [{"verdict": "truncated"}]}
    write_run(Path("run"), [row for k in range(4) for row in (problem(k, "L1", True), problem(k, "L3", False, cut))])
    for medium, text in reports_of(cli, "run").items():
        assert "4 cut off" in text, medium
        assert "no score" in text or medium == "report.csv"
        assert "-100.0" not in text
