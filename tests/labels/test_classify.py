import json
import pickle
from base64 import b64decode
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image

import causalarc
from causalarc.problems.forms import GridForm
from causalarc.problems.pictures import image_urls
from causalarc.problems.problem import Example, Problem, Query
from causalarc.prompts.cases import Composer
from causalarc.questions.registry import question_type
from causalarc.reports.sections.labels import section
from causalarc.solvers.baselines import Baseline
from tests.evaluators.support import read_rows, write_rows
from tests.labels.support import acre_problem, shade_of, write, write_acre, write_bongard, write_programs
from tests.stub_server import StubServer

SECRETS = ("ACRE", "IID", "Bongard", "hd_", "thin", "test_", "000000", "secret", ".png", "potential", "screen_off")


@pytest.fixture
def both(tmp_path):
    """One problem of each dataset, in one folder."""
    write_acre(tmp_path / "both")
    write_bongard(tmp_path / "both" / "ShapeBongard_V2", {"test_hd_novel": ["hd_thin_0000"]})
    return tmp_path / "both"


@pytest.fixture
def saved(both):
    """The same two in one file."""
    causalarc.save([task for folder in sorted(both.iterdir()) for task in causalarc.load(folder)], both / "saved.jsonl")
    return both / "saved.jsonl"


@pytest.mark.parametrize("flags", [[], ["--images"]])
def test_requests_hold_no_name_type_or_label(cli, both, flags):
    with StubServer(lambda request: "Answer: on") as server:
        model = ["--model", "m", "--base-url", server.url, "--json"]
        done = [cli("evaluate", folder, *flags, *model, "-o", folder.name) for folder in sorted(both.iterdir())]
    assert [run.json["verdicts"] for run in done] == [{"correct": 2, "wrong": 2}, {"unreadable": 2}]
    counts, texts = [], []
    for request in server.requests:
        urls, text = list(image_urls(request.body["messages"])), json.dumps([request.body, request.headers])
        for url in urls:
            text = text.replace(url, "")
            assert b"secret" not in b64decode(url.partition(",")[2])
        assert [word for word in (*SECRETS, "direct") if word in text] == []
        counts.append(len(urls))
        texts.append(json.dumps(request.body).replace(urls[-1], "") if urls else None)
    assert counts == [7 * len(flags)] * 4 + [13] * 2
    # But for the last image, a problem's requests are the same, whatever their answers.
    assert (len(set(texts[:4])), len(set(texts[4:]))) == (1, 1)


def test_a_problem_is_the_same_whatever_its_label_type_and_tags(both):
    for task in (task for folder in both.iterdir() for task in causalarc.load(folder)):
        changed = [q.model_copy(update={"label": task.form.labels[0], "type": None}) for q in task.test]
        other = task.model_copy(update={"test": changed, "tags": {}})
        problems = [[case.problem_with("class") for case in Composer(images=True).cases([t])] for t in (task, other)]
        assert problems[0] == problems[1]
        assert [p.phrasing.values for p in problems[0]] == [p.phrasing.values for p in problems[1]]
        for problem in problems[0]:
            reachable = pickle.dumps((replace(problem, messages=(), phrasing=None), problem.phrasing.values))
            assert [word for word in SECRETS if len(word) > 4 and word.encode() in reachable] == []
            assert getattr(problem.subject, "light", None) is None


def test_the_order_of_objects_in_the_file_does_not_reach_a_prompt(tmp_path):
    backwards = [panel | {"objects": panel["objects"][::-1]} for panel in acre_problem()]
    paths = write_acre(tmp_path / "a"), write_acre(tmp_path / "b", problems=[backwards])
    first, second = ([case.problem for case in Composer().cases(causalarc.load(path))] for path in paths)
    assert first == second
    assert "Trial 3\nObjects: blue rubber cylinder, red metal cube\nLight: on" in first[0].messages[0]["content"]


def test_prompts_replies_and_scoring_a_run_again(cli, saved):
    assert cli("prompts", saved, "-o", "prompts.jsonl").status == 0
    rows = read_rows("prompts.jsonl")
    assert [(row["setting"], row["rung"]) for row in rows] == [("classify", f"L{k}") for k in "112211"]
    replies = [{"id": row["id"], "reply": row["answer"]} for row in rows]
    replies[2]["reply"] = "Answer: off or on"
    write_rows("replies.jsonl", replies)
    for arguments in ([saved, "--replies", "replies.jsonl", "-o", "run"], ["run"]):
        summary = cli("score", *arguments, "--json").json
        assert (summary["correct"], summary["tasks"]["correct"], summary["by_rung"]["L2"]["correct"]) == (5, 1, 1)
        assert {name: scores["correct"] for name, scores in summary["by_query_type"].items()} == {
            "direct": 1, "indirect": 1, "potential": 1, "screen_off": 0,
        }  # fmt: skip
    assert "always undetermined" in cli("report", "run").out
    assert cli("report", "run", "-o", "report.html").status == 0
    assert "image 6 of each side is held out" in Path("report.html").read_text("utf-8")


def test_naming_every_label_in_turn_does_not_lift_the_datasets_tables(both):
    guesses = iter(["off", "on", "undetermined"] * 8)
    run = causalarc.evaluate(both / "ACRE_IID", lambda problem: next(guesses), attempts=3, replicates=2)
    labels = section([run])
    own, always_off, *_ = labels.tables[0].rows
    assert [(cell.correct, cell.n) for cell in own.cells[:2]] == [(2, 8), (0, 2)]
    assert [cell.value for cell in own.cells] == [cell.value for cell in always_off.cells]
    assert any("count the first alone" in note for note in labels.notes)
    for scores in run.summary["by_rung"].values():  # where any attempt counts, the shortcut gets as many
        assert scores["accuracy"] == scores["best_shortcut"]["accuracy"] == 1


def test_grids_and_labels_are_asked_together_unless_a_setting_is_named(saved, tasks):
    mixed = [tasks[0], *causalarc.load(saved)]
    assert {case.problem.setting for case in Composer().cases(mixed)} == {"ar", "ir", "cr", "classify"}
    for name in ("ar", "classify"):
        assert {case.problem.setting for case in Composer([name]).cases(mixed)} == {name}


def test_replicates_and_pairs_choose_among_the_demonstrations(both):
    cases = list(Composer(pairs=4, replicates=4).cases(causalarc.load(both / "ShapeBongard_V2")))
    shown = [[shade_of(picture.png) for picture in case.problem.pictures[:-1]] for case in cases]
    assert shown[0] == [100, 101, 0, 1]
    assert len(set(map(tuple, shown))) == 4
    assert all([shade >= 100 for shade in shades] == [True, True, False, False] for shades in shown)
    assert not {6, 106} & {shade for shades in shown for shade in shades}
    orders = [case.problem.labelled for case in Composer(replicates=3).cases(causalarc.load(both / "ACRE_IID"))]
    assert (len(set(orders)), len(set(map(frozenset, orders)))) == (3, 1)


@pytest.mark.parametrize(
    ("folder", "flags", "cause"),
    [
        ("ACRE_IID", "--solver ideal --pairs 4", "follow from all 6 trials"),
        ("ACRE_IID", "--solver ideal --demos l1+l3", "no L3 demonstrations"),
        ("ACRE_IID", "--solver ideal --setting ar", "no task has a question for the setting ar"),
        ("ACRE_IID", "--solver oracle", "no world to rerun"),
        ("ACRE_IID", "--solver ideal-below", "use the solver ideal"),
        ("ShapeBongard_V2", "--solver majority --pairs 5", "even and at most 12"),
        ("ShapeBongard_V2", "--solver ideal", "no rule for Bongard-LOGO"),
    ],
)
def test_what_makes_no_sense_is_refused(cli, both, folder, flags, cause):
    cli("evaluate", both / folder, *flags.split(), "-o", "run").refused(cause)


def test_grid_tasks_have_no_labels_or_splits(cli, task_file):
    cli("prompts", task_file, "--setting", "classify", "-o", "p").refused("it needs ACRE or Bongard-LOGO")
    cli("prompts", task_file, "--split", "test", "-o", "p").refused("it names no splits")


def test_majority_follows_the_demonstrations_not_the_answers(tmp_path):
    dark = acre_problem()
    dark[3]["light_state"] = "off"
    run = causalarc.evaluate(write_acre(tmp_path, problems=[acre_problem(), dark]), "majority", attempts=3)
    assert [[attempt.value for attempt in result.attempts] for _, result in run.records()] == [["on"]] * 4 + [
        ["off"]
    ] * 4
    examples = tuple(Example("L1", [[0]], [[color]]) for color in (1, 2, 3, 2))
    problem = Problem("ar", "L1", examples, Query([[0]]), (), GridForm(), question_type=question_type("ar"))
    assert Baseline("majority").solve(problem, 1).attempts[0].value == [[2]]
    assert not Baseline("majority").solve(replace(problem, examples=()), 1).attempts


@pytest.mark.parametrize("folder", ["ACRE_IID", "ShapeBongard_V2"])
def test_saved_tasks_come_back_the_same(cli, both, folder):
    write_programs(both / "ShapeBongard_V2", "ff_nact2_0000")
    tasks = list(causalarc.load(both / folder))
    causalarc.save(tasks, "saved.jsonl")
    assert list(causalarc.load("saved.jsonl")) == tasks
    assert cli("validate", "saved.jsonl", "--json").json["questions"] == 4
    first, second = (causalarc.evaluate(source, "majority").manifest for source in (both / folder, "saved.jsonl"))
    assert (first.fingerprint, first.digest) == (second.fingerprint, second.digest)


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"label": "on"}, "is not one of positive, negative"), ({"image": "?"}, "base64"), ({"image": None}, "neither")],
)
def test_a_bad_saved_record_gets_one_line(cli, both, change, cause):
    [task] = causalarc.load(both / "ShapeBongard_V2")
    record = task.record()
    record["test"][1] |= change
    cli("show", write("bad.json", record)).refused("bad.json", "test[1]", cause)


def test_show_in_the_terminal_and_as_a_page(cli, saved):
    assert "L2 screen_off: off" in cli("show", saved).out
    drawn = cli("show", write_programs("drawn", "ff_nact2_0000")).out
    assert "The negative set" in drawn
    assert sum("\u2800" < character <= "\u28ff" for character in drawn) > 14 * 20
    assert cli("show", saved, "--id", "hd_thin_0000", "-o", "task.html").status == 0
    assert Path("task.html").read_text("utf-8").count('src="data:image/png') == 14


@pytest.mark.slow
def test_show_as_a_picture(cli, both):
    assert [cli("show", both / "ACRE_IID", "-o", name).status for name in ("task.png", "task.svg")] == [0, 0]
    assert Path("task.svg").read_text("utf-8").count("<image") == 10
    assert (255, 190, 225) in {color for _, color in Image.open("task.png").convert("RGB").getcolors(10**6)}
