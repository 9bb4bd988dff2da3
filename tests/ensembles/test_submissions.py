import gzip
import json
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import causalarc
from causalarc import Run
from causalarc.datasets.submissions import read_submission
from causalarc.evaluators.submissions.entries import match_loosely
from causalarc.evaluators.submissions.writing import write_submission
from tests.datasets.downloads import arc, zipped
from tests.ensembles.support import Fixed, entry, saved, write_json
from tests.evaluators.support import write_rows, write_run, write_tasks


def rules(summary):
    return [summary["arc_rules"][rule]["correct"] for rule in ("whole_task", "task_fraction", "per_grid")]


@pytest.fixture(params=["tasks", "solutions"])
def score(cli, request):
    """Scores a submission for tasks with these test outputs, which are given whole or as a solutions file."""

    def run(outputs, submission, *more):
        grids = {name: [[[cell]] for cell in own] for name, own in outputs.items()}
        demos = [{"input": [[0]], "output": [[0]]}]
        tests = {name: [{"input": [[0, k]], "output": grid} for k, grid in enumerate(grids[name])] for name in grids}
        write_rows("tasks.json", [{"id": name, "train": demos, "test": tests[name]} for name in tests])
        write_json("solutions.json", grids)
        Path("sub").write_text(submission if isinstance(submission, str) else json.dumps(submission))
        return cli("score", f"{request.param}.json", "--submission", "sub", "--json", *more)

    return run


def test_a_partial_submission_is_scored_out_of_the_whole_source(score):
    done = score({"t1": [1], "t2": [2], "t3": [3], "t4": [4]}, {"t1": [entry(1, 0)], "t9": [entry(9, 9)]})
    assert done.status == 0
    assert [done.json[key] for key in ("correct", "n", "missing", "unknown", "invalid", "errors")] == [1, 4, 3, 1, 0, 0]
    assert "3 missing" in done.err
    assert "1 unknown id, not counted: 't9'" in done.err


@pytest.mark.parametrize("entries", [[entry(1)], [entry(1), entry(1)], [entry(1), entry(1), entry(2)]])
def test_position_decides_which_test_an_entry_answers(score, entries):
    summary = score({"t": [1, 2]}, {"t": entries}).json
    assert rules(summary) == [0, 0.5, 1]
    assert len(summary["submission"]["surplus_entries"]) == (len(entries) == 3)


def test_different_attempts_may_solve_different_tests(score):
    submission = {"t": [entry(0, 3), entry(4, 0)]}
    assert rules(score({"t": [3, 4]}, submission).json) == [1, 1, 2]
    assert rules(score({"t": [3, 4]}, submission, "--attempts", 1).json) == [0, 0.5, 1]


def test_further_attempts_count_only_when_asked_for(score):
    submission = {"a": [dict(reversed(entry(0, 0, 5).items()))], "b": [{"attempt_3": [[5]]}]}
    done = score({"a": [5], "b": [5]}, submission)
    assert (done.json["attempts"], done.json["correct"]) == (2, 0)
    assert "2 attempts beyond the first 2" in done.err
    assert score({"a": [5], "b": [5]}, submission, "--attempts", 3).json["correct"] == 2
    csv = "output_id,output\na_0,|0| |0| |5| \nb_0,|0| junk |0| |5|\n"
    assert [score({"a": [5], "b": [5]}, csv).json[key] for key in ("attempts", "correct", "invalid")] == [3, 1, 1]


def test_a_bad_attempt_is_wrong_and_spoils_nothing_else(score):
    bad = [[], [[]], [[1, 2], [3]], [[10]], [[True]], [["1"]], [[[1]]], None, "1", [[float("nan")]], [[1, 1]] * 31]
    submission = {f"t{k}": [entry(grid, 0)] for k, grid in enumerate(bad)}
    submission |= {"bare": [[[1]]], "second": [entry(None, 1)], "float": [entry([[1.0]])]}
    summary = score(dict.fromkeys(submission, (1,)), submission).json
    assert (summary["correct"], summary["invalid"], summary["missing"]) == (2, len(bad) + 2, 0)


def test_an_answer_that_breaks_the_limits_can_be_matched(cli):
    write_json("solutions.json", {"a": [[[12.0]]], "b": [[[1]] * 31]})
    write_json("s.json", {"a": [entry(12, 130)], "b": [entry([[1]] * 31)]})
    summary = cli("score", "solutions.json", "--submission", "s.json", "--json").json
    assert (summary["correct"], summary["invalid"]) == (2, 1)


def test_ids_match_loosely_only_where_nothing_else_could_be_meant():
    assert match_loosely(["ab", "c_d", "e"], ["a!b", "c-d", "e"]) == {"ab": "a!b", "c_d": "c-d"}
    assert match_loosely(["ab"], ["a!b", "a_b"]) == {}
    assert match_loosely(["ab", "a_b"], ["a!b"]) == {}
    assert match_loosely(["a!b", "ab"], ["a!b"]) == {}
    assert match_loosely(["!"], ["?"]) == {}


def test_several_files_make_one_submission_however_they_are_named(cli):
    write_tasks(3)
    files = [write_json(f"mine/{k}/submission.json", {f"t{k}": [entry(k, 0)]}) for k in (1, 2, 3)]
    write_json("mine/config.json", {"seed": 1})
    with zipfile.ZipFile("mine.zip", "w") as archive:
        for file in files:
            archive.write(file)
    for named in (files, [files[0], "--submission", *files[1:]], ["mine"], ["mine.zip"]):
        summary = cli("score", "tasks.jsonl", "--submission", *named, "--json").json
        assert (summary["correct"], summary["solver"]) == (3, "mine")
    assert "config.json" in cli("score", "tasks.jsonl", "--submission", "mine").err


def test_two_answers_for_one_test_are_refused(cli):
    write_tasks(1)
    write_json("a.json", {"t1": [entry(0, 0)]})
    write_json("b.json", {"t1": [entry(1, 1)]})
    cli("score", "tasks.jsonl", "--submission", "a.json", "b.json").refused("b.json", "'t1'", "a.json", "ensemble")
    Path("twice.json").write_text('{"t1": [{"attempt_1": [[0]]}], "t1": [{"attempt_1": [[1]]}]}')
    cli("score", "tasks.jsonl", "--submission", "twice.json").refused("twice.json", "'t1'")
    Path("twice.csv").write_text("output_id,output\nt1_0,|0|\nt1_0,|1|\n")
    cli("score", "tasks.jsonl", "--submission", "twice.csv").refused("twice.csv, line 3", "line 2")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"t1": [{"attempt_1": [[1', "cut off"),
        ("", "empty"),
        ("version https://git-lfs.github.com/spec/v1\n", "LFS"),
        ('{"t1": [[[1]]]}', "not a submission"),
        ("id,grid\nt1,1\n", "not a submission"),
        ("output_id,output\nt1,|1|\n", "line 2"),
        ("[" * 100_000, "nested"),
        ('{"t1": [{"attempt_0": [[1]], "attempt_1": [[2]]}]}', "numbered from 1"),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_read_gets_one_line_and_leaves_no_run(cli, text, cause):
    write_tasks(1)
    Path("sub").write_text(text)
    cli("score", "tasks.jsonl", "--submission", "sub", "-o", "run").refused("sub", cause)
    assert not Path("run").exists()


def test_one_split_of_a_download_is_the_denominator(cli):
    zipped("d.zip", {"evaluation/a.json": arc(1), "evaluation/b.json": arc(2), "training/c.json": arc(3)})
    write_json("s.json", {"a": [entry(1)], "c": [entry(3)]})
    summary = cli("score", "d.zip", "--split", "evaluation", "--submission", "s.json", "--json").json
    assert [summary[key] for key in ("correct", "n", "missing", "unknown")] == [1, 2, 1, 1]
    write_json("solutions.json", {"a": [[[1]]]})
    cli("score", "solutions.json", "--split", "evaluation", "--submission", "s.json").refused("no splits")


def test_options_and_sources_that_do_not_fit_are_refused(cli):
    write_tasks(1)
    write_json("s.json", {"t1": [entry(1, 1)]})
    cli("score", "tasks.jsonl", "--submission", "s.json", "--setting", "cr").refused("--setting")
    cli("score", "tasks.jsonl", "--submission", "s.json", "--replies", "s.json").refused("either")
    cli("score", "tasks.jsonl", "s.json").refused("--submission")
    write_json("ragged.json", {"t1": [[[1, 2], [3]]]})
    cli("score", "ragged.json", "--submission", "s.json").refused("ragged.json", "t1", "ragged")
    Path("ragged.json").unlink()
    write_json("challenges.json", {"t1": {"train": [{"input": [[0]], "output": [[0]]}], "test": [{"input": [[1]]}]}})
    unanswered = cli("score", "challenges.json", "--submission", "s.json")
    assert (unanswered.status, "so it cannot be scored" in unanswered.err) == (2, True)


@pytest.mark.parametrize(
    "data",
    [
        '{"t1": [{"Attempt_1": [[1, 2]]}]}'.encode("utf-16"),
        gzip.compress(b'{"t1": {"attempt_1": [[1, 2]]}}'),
        b"\xef\xbb\xbfoutput_id,output\r\n\r\nt1_0,|12| \r\n",
        b'My results\n;Output;OUTPUT_ID\n0;"|12|";t1_0\n;;\n',
    ],
    ids=range(4),
)
def test_files_as_people_save_them(tmp_path, data):
    (tmp_path / "S.CSV").write_bytes(data)
    assert read_submission([tmp_path / "S.CSV"]).tasks == {"t1": {0: {0: [[1, 2]]}}}


def test_a_saved_submission_is_a_run_like_any_other(cli):
    write_tasks(2)
    saved(cli, "mine", (0, 1), (0, 0))
    assert "whole task task fraction per grid" in " ".join(cli("report", "mine", "-o", "r.md").out.split())
    assert "| mine | 2 | 50.0% 1/2 | 50.0% 1/2 | 50.0% 1/2 |" in " ".join(Path("r.md").read_text().split())
    assert cli("score", "mine", "--json").json["correct"] == 1
    write_json("mine.json", {"t2": [entry(2, 2)]})
    cli("score", "tasks.jsonl", "--submission", "mine.json", "-o", "mine").refused("differs", "--overwrite")


def test_only_a_run_of_test_inputs_has_the_arc_rules(tasks):
    assert causalarc.evaluate(tasks[:2], "oracle", settings=["ar"]).summary["arc_rules"]["per_grid"]["accuracy"] == 1
    assert causalarc.evaluate(tasks[:2], "oracle").summary["arc_rules"] is None
    assert causalarc.evaluate(tasks[:2], "oracle", settings=["ar"], replicates=2).summary["arc_rules"] is None


def test_a_run_exports_with_every_id_and_every_attempt(cli):
    write_tasks(3)
    saved(cli, "run", (None, 1), ([[2, 3], [4, 5]], 12))
    assert "filler grid: 1" in cli("export", "run", "--format", "submission", "-o", "out.json").err
    filler = [[0, 0], [0, 0]]
    wanted = {"t1": [entry(1, 1)], "t2": [entry([[2, 3], [4, 5]], 12)], "t3": [entry(filler, filler)]}
    assert json.loads(Path("out.json").read_text()) == wanted
    cli("export", "run", "--format", "submission", "-o", "out.csv")
    rows = ["output_id,output", "t1_0,|1| |1| |1|", "t2_0,|23|45| |23|45| |23|45|", "t3_0,|00|00| |00|00| |00|00|"]
    assert Path("out.csv").read_text().splitlines() == rows
    cli("export", "run", "--format", "submission", "-o", "out.csv").refused("already exists")
    cli("export", "tasks.jsonl", "--format", "submission", "-o", "no.json").refused("not a run")


def test_an_export_never_picks_the_right_attempt_or_replicate(cli):
    causalarc.evaluate(write_tasks(1), Fixed(7, 8, 1), "run", attempts=3)
    assert "only the first 2" in cli("export", "run", "--format", "submission", "-o", "out.json").err
    assert json.loads(Path("out.json").read_text()) == {"t1": [entry(7, 8)]}
    causalarc.evaluate("tasks.jsonl", Fixed(1), "twice", replicates=2)
    cli("export", "twice", "--format", "submission", "-o", "twice.json").refused("twice")
    assert not Path("twice.json").exists()


def test_tasks_without_answers_can_be_run_and_exported(cli):
    task = {"train": [{"input": [[0]], "output": [[0]]}], "test": [{"input": [[1]]}, {"input": [[2]]}]}
    write_json("challenges.json", {"007": task})
    assert cli("evaluate", "challenges.json", "--solver", "copy-input", "-o", "run").status == 0
    write_rows("replies.jsonl", [{"id": "007:ar0:all", "reply": "[[1]]"}])
    done = cli("score", "challenges.json", "--replies", "replies.jsonl")
    assert (done.status, "no solutions to score" in done.err) == (2, True)
    cli("export", "run", "--format", "kaggle", "-o", "upload")
    assert json.loads(Path("upload/submission.json").read_text()) == {"007": [entry(1, 1), entry(2, 2)]}


GRIDS = st.integers(1, 3).flatmap(
    lambda width: st.lists(st.lists(st.integers(0, 9), min_size=width, max_size=width), min_size=1, max_size=3)
)


@given(st.lists(GRIDS, min_size=3, max_size=3), st.sampled_from([".json", ".csv"]))
def test_what_is_written_is_read_back(tmp_path_factory, grids, suffix):
    folder = tmp_path_factory.mktemp("export")
    asked = {"id": "a_1,b:ar0:all", "task_id": "a_1,b", "setting": "ar", "rung": "L1", "demos": "all", "tags": {}}
    asked |= {"messages": [], "answer": None, "form": "grid", "expected": [[1]]}
    result = {"id": asked["id"], "verdict": "wrong", "attempts": [{"verdict": "wrong", "value": g} for g in grids]}
    write_submission(write_run(folder / "run", [(asked, result)], attempts=3), folder / f"s{suffix}")
    kept = grids[:2] if suffix == ".json" else grids
    assert read_submission([folder / f"s{suffix}"]).tasks == {"a_1,b": {0: dict(enumerate(kept))}}


def test_marc_scores_its_published_46_percent(cli, data):
    files = sorted((data / "causalarc" / "marc").rglob("*.json"))
    done = cli("score", data / "causalarc" / "solutions", "--submission", *files, "--json")
    assert (len(files), done.json["correct"], done.json["n"], done.json["missing"]) == (9, 23, 50, 0)
    themes = {name: (scores["correct"], scores["n"]) for name, scores in done.json["by_theme"].items()}
    assert themes == {"counting": (3, 10), "extension": (2, 10), "ordering": (6, 10), "logical": (12, 20)}
    assert done.json["pass_at_k"]["1"]["accuracy"] == 22 / 50
    assert "12 ids matched only without punctuation" in done.err


@pytest.mark.slow
def test_marc_on_the_published_tasks_whose_ids_match_as_they_stand(cli, data):
    summary = cli("score", data / "causalarc" / "static", "--submission", data / "causalarc" / "marc", "--json").json
    assert [summary[key] for key in ("correct", "n", "unknown")] == [17, 38, 12]


@pytest.mark.parametrize(
    ("name", "both", "first", "invalid"),
    [
        ("o1_high", [87, 87, 94], [73, 73, 79], 6),
        ("claude_sonnet", [39, 40.5, 43], [34, 35.5, 38], 4),
        ("claude_haiku", [10, 10.5, 11], [8, 8.5, 9], 25),
    ],
)
def test_real_submissions_get_their_published_scores(cli, data, name, both, first, invalid):
    folder = data / "kaggle_2024"
    command = "score", folder / "arc-agi_evaluation_solutions.json", "--submission", folder / f"submissions/{name}.json"
    summary = cli(*command, "-o", "run", "--json").json
    assert (rules(summary), summary["invalid"], summary["tasks"]["n"], summary["n"]) == (both, invalid, 200, 208)
    assert [gap["task"] for gap in summary["submission"]["missing"]] == ["0bb8deee"] * (name == "claude_haiku")
    assert rules(cli(*command, "--attempts", 1, "--json").json) == first
    rows = Run("run").table()
    for task, fraction in json.loads((folder / "submissions/published_task_scores.json").read_text())[name].items():
        own = [row["correct"] for row in rows if row["task_id"] == task]
        assert sum(own) / len(own) == fraction


def test_kaggles_samples_score_nothing(cli, data):
    solutions = data / "kaggle_2024" / "arc-agi_evaluation_solutions.json"
    sample = data / "kaggle_2020" / "sample_submission.csv"
    summary = cli("score", solutions, "--submission", sample, "--limit", 100, "--json").json
    assert [summary[key] for key in ("n", "correct", "missing", "unknown", "invalid")] == [104, 0, 0, 0, 0]
    assert summary["attempt_verdicts"] == {"wrong": 3 * 104}
    training = data / "kaggle_2024" / "arc-agi_training_solutions.json"
    summary = cli("score", training, "--submission", data / "kaggle_2024" / "sample_submission.json", "--json").json
    assert (summary["correct"], summary["n"] - summary["missing"]) == (0, 105)
