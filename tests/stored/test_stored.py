"""What each release wrote must open whole in every later one. Add a folder for a release, and never change one."""

import json
import shutil
from pathlib import Path

import pytest

import causalarc
from causalarc.prompts.cases import Case
from tests.extras import needs
from tests.stored.scripted import Scripted

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/tasks.jsonl"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def stored(request, cli, monkeypatch):
    shutil.copytree(request.param, ".", dirs_exist_ok=True)
    monkeypatch.setenv("CAUSALARC_CACHE", str(Path("cache").resolve()))
    return json.loads(Path("summary.json").read_text())


def rows_of(*paths):
    return [json.loads(line) for path in paths for line in Path(path).read_text().splitlines()]


def assert_holds(new, old, place=""):
    """Keys may be added."""
    if isinstance(old, dict):
        for key in old:
            assert_holds(new[key], old[key], f"{place}/{key}")
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_holds(*pair, place)
    else:
        assert new == (pytest.approx(old) if isinstance(old, float) else old), place


def test_its_tasks_open_whole_and_their_worlds_still_make_them(cli, stored):
    records = rows_of("tasks.jsonl")
    assert [task.record() for task in causalarc.load("tasks.jsonl")] == records
    found = cli("validate", "tasks.jsonl", "--json").json
    assert (found["tasks"], found["recomputed"], found["problems"]) == (2, 2, [])


def test_its_run_gives_the_same_scores_and_a_report(cli, stored):
    assert [scores["correct"] for scores in stored["by_rung"].values()] == [2, 1, 0]
    assert_holds(cli("report", "run", "--json", "-o", "tables.md").json["runs"][0], stored)
    assert_holds(cli("score", "run", "--json").json, stored)
    assert "50.0%" in Path("tables.md").read_text("utf-8")


def test_its_cache_answers_the_same_prompts(stored):
    summary = causalarc.evaluate("tasks.jsonl", Scripted([])).summary
    assert (summary["verdicts"], summary["fingerprint"]) == (stored["verdicts"], stored["fingerprint"])


def test_its_run_resumes_from_its_calls(stored):
    shutil.rmtree("cache")
    Path("run/results.jsonl").unlink()
    assert_holds(causalarc.evaluate("tasks.jsonl", Scripted([]), "run").summary, stored)


def test_its_run_has_no_diagnoses_until_it_is_scored_from_its_calls(stored):
    assert causalarc.Run("run").summary["undiagnosed"] == 1  # its other wrong answer is to a task with no certificate
    shutil.rmtree("cache")
    Path("run/results.jsonl").unlink()
    summary = causalarc.evaluate("tasks.jsonl", Scripted([]), "run").summary
    assert (summary["undiagnosed"], sum(own["other"]["of"] for own in summary["mistakes"].values())) == (0, 1)


def test_a_half_paid_run_resumes_after_an_upgrade(stored, monkeypatch):
    """The next release adds a tag to each problem, and reads the first reply, which the last could not."""
    monkeypatch.setattr("causalarc.evaluators.loop.__version__", "99.0")
    tags = Case.tags.fget
    monkeypatch.setattr(Case, "tags", property(lambda case: tags(case) | {"level": 1}))
    shutil.rmtree("cache")
    calls, results = rows_of("run/calls.jsonl"), rows_of("run/results.jsonl")
    assert results[0]["verdict"] == "correct"
    results[0]["verdict"] = results[0]["attempts"][0]["verdict"] = "unreadable"
    for name, rows in {"calls": calls, "results": results}.items():
        Path(f"run/{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows[:3]))
    model = Scripted(call["reply"]["text"] for call in calls[3:])
    run = causalarc.evaluate("tasks.jsonl", model, "run")
    assert (model.replies, run.summary["verdicts"]) == ([], stored["verdicts"])
    assert (run.manifest.rescored_by, list(run.summary["by_level"])) == ("99.0", ["1"])


def test_its_run_is_not_said_to_differ_from_the_same_run_made_now(cli, stored):
    assert cli("evaluate", "tasks.jsonl", "--solver", "copy-input", "-o", "new").status == 0
    assert "differ in their prompts" not in cli("report", "run", "new").out


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        ("labels.jsonl", "labels.jsonl"),
        ("variants.jsonl", "variants.jsonl"),
        ("shards", "shards/part-*.jsonl"),
        pytest.param("tasks.parquet", "shards/part-*.jsonl", marks=[pytest.mark.slow, needs("pyarrow")]),
    ],
)
def test_its_other_sources_open_whole(cli, stored, source, lines):
    records = rows_of(*sorted(Path().glob(lines)))
    assert len(records) > 1
    assert [task.record() for task in causalarc.load(source)] == records
    assert cli("validate", source, "--json").json["problems"] == []


def test_its_run_of_pictures_keeps_its_images_and_labels(stored):
    """The model said "on" four times, and both of its errors were labelled inductive."""
    run = causalarc.Run("pictured")
    assert json.dumps(run.messages(next(run.problems()))).count("data:image/png;base64,") == 7
    labels = causalarc.attribute(["pictured"])["runs"][0]["methods"]["imported"]
    assert (labels["correct"], labels["steps"]["inductive"]["n"]) == (2, 2)


def test_its_ensemble_keeps_its_members(stored):
    ensemble = causalarc.Run("ensemble").summary["ensemble"]
    assert [member["correct"] for member in ensemble["members"]] == [1, 2]
    assert ensemble["union"]["correct"] == 3


def test_its_unfinished_shards_resume(cli, stored):
    last = Path("shards/part-00001.jsonl")
    was = last.read_bytes()
    last.unlink()
    options = [word for each in ("size=4", "demos=2", "interventional=1") for word in ("--set", each)]
    done = cli("generate", "--world", "first-color-wins", *options, "-n", 2, "--shard-size", 1, "-o", "shards")
    assert (done.status, last.read_bytes()) == (0, was)
