import re
from base64 import b64decode
from pathlib import Path

import numpy as np
import pytest

import causalarc
from causalarc import Run
from causalarc.methods.ensembles.solver import Ensemble
from causalarc.methods.ensembles.summary import overlap_and_gain
from causalarc.methods.perception.sight import sight
from causalarc.methods.perception.two_stage import TwoStage
from causalarc.problems.solving import Attempt
from tests.ensembles.support import Fixed, candidates_in, choosing, entry, saved, text_of, write_json
from tests.evaluators.support import read_rows, write_rows, write_tasks
from tests.stub_server import StubServer, failure


@pytest.fixture
def three(cli):
    """a solves t1 and t2; b solves t2, t3 and t4, the last at its second attempt; c solves t2. Nobody solves t5."""
    write_tasks(5)
    return [
        saved(cli, "a", (1, 1), (2, 2), (0, 0), (0, 0), (0, 0)),
        saved(cli, "b", (9, 9), (2, 2), (3, 3), (0, 4), (9, 9)),
        saved(cli, "c", (9, 8), (2, 2), (7, 7), (0, 0), (0, 0)),
    ]


@pytest.fixture
def reflect(cli, three):
    with StubServer() as server:

        def run(script, *more):
            server.script = lambda request: script(text_of(request.prompt))
            options = "--reflector", "judge", "--base-url", server.url, "--retries", 0, "--attempts", 1
            return cli("ensemble", *three, *options, "-o", "out", *more)

        run.requests = server.requests
        yield run


def test_the_best_member_and_the_union_stand_beside_the_vote(cli, three):
    summary = cli("ensemble", *three, "--vote", "--attempts", 1, "-o", "out", "--json").json
    ensemble = summary["ensemble"]
    assert (summary["correct"], summary["n"], ensemble["union"]["correct"]) == (1, 5, 4)
    assert [(m["correct"], m["at_equal_attempts"]["correct"]) for m in ensemble["members"]] == [(2, 2), (3, 2), (1, 1)]
    assert ensemble["best_member"]["name"] == "b"
    assert ensemble["overlap"]["names"] == ["b", "a", "c"]
    assert ensemble["overlap"]["gain"] == [[0, 1, 0], [2, 0, 0], [2, 1, 0]]
    assert ensemble["overlap"]["overlap"][0] == [1, 0.5, 1]
    shown = " ".join(cli("report", "out").out.split())
    for words in ("best member: b 60.0% 3/5", "union of the members 80.0% 4/5", "than the ensemble: 2 to 1"):
        assert words in shown
    assert cli("score", "out", "--json").json["ensemble"] == ensemble


def test_weights_default_attempts_and_an_ensemble_of_ensembles(cli, three):
    summary = cli("ensemble", *three, "--vote", "--weights", "1,9,1", "-o", "heavy", "--json").json
    assert (summary["attempts"], summary["correct"]) == (2, 4)
    assert cli("ensemble", "heavy", "c", "--vote", "-o", "outer", "--json").json["ensemble"]["union"]["correct"] == 4


def test_overlap_with_a_solver_of_nothing_is_undefined():
    matrices = overlap_and_gain(["none", "all"], [np.zeros(3, bool), np.ones(3, bool)], "tasks")
    assert (matrices["names"], matrices["overlap"]) == (["all", "none"], [[1, None], [None, None]])


def test_reflection_is_counted_beside_chance_and_the_vote(reflect):
    def script(prompt):
        return "I cannot tell." if "[[8]]" in prompt else choosing("[[3]]", "[[0]]")(prompt)

    assert reflect(script, "--dry-run", "--json").json["requests"] == 4
    assert reflect.requests == []
    summary = reflect(script, "--json").json
    found = summary["ensemble"]["reflection"]
    assert (summary["correct"], summary["ensemble"]["vote"]["correct"], summary["usage"]["calls"]) == (2, 1, 4)
    assert (found["asked"], found["not_asked"], found["fallbacks"]) == (4, 1, 1)
    assert (found["chose_right"]["correct"], found["chose_right"]["n"]) == (1, 3)
    assert found["vote_chose_right"]["correct"] == 0
    assert found["chance"] == pytest.approx((1 / 3 + 1 / 3 + 1 / 2) / 3)
    assert "Fallbacks on the vote: 1;" in " ".join(reflect(script).out.split())
    assert len(reflect.requests) == 4


def test_a_failed_reflection_falls_back_and_is_redone_on_resuming(reflect):
    done = reflect(lambda prompt: failure(500) if "[[7]]" in prompt else "1", "--json")
    assert (done.status, done.json["unfinished"], done.json["ensemble"]["reflection"]["failed_requests"]) == (1, 1, 1)
    done = reflect(choosing("[[3]]"), "--json")
    assert (done.status, done.json["ensemble"]["reflection"]["fallbacks"], len(reflect.requests)) == (0, 0, 5)


def test_no_verdict_or_finding_of_a_member_reaches_the_vote_or_the_reflector(cli, three, reflect):
    def outcome():
        reflect.requests.clear()
        reflect(lambda prompt: "No idea.", "--evidence", "--no-cache", "--overwrite")
        return [r.prompt for r in reflect.requests], [r.attempts[0].value for _, r in Run("out").records()]

    honest = outcome()
    for name in three:
        rows = read_rows(f"{name}/results.jsonl")
        for attempt in (attempt for row in rows for attempt in (row, *row["attempts"])):
            attempt["verdict"] = "wrong" if attempt["verdict"] == "correct" else "correct"
            attempt["findings"] = {"fit": 3, "demos": 3, "doubt": 0} if name == "c" else {}
        write_rows(f"{name}/results.jsonl", rows)
    assert outcome() == honest
    assert len(honest[0]) == 4
    assert Run("out").summary["ensemble"]["union"]["correct"] == 4


def test_a_members_own_evidence_is_kept_by_its_run(cli):
    causalarc.evaluate(write_tasks(1), Fixed(0), "guess")
    causalarc.evaluate("tasks.jsonl", Fixed(Attempt([[1]], evidence={"fit": 1, "demos": 1, "doubt": 3})), "found")
    assert cli("ensemble", "guess", "found", "--vote", "-o", "plain", "--json").json["correct"] == 0
    assert cli("ensemble", "guess", "found", "--vote", "--evidence", "-o", "sure", "--json").json["correct"] == 1


def test_runs_that_cannot_be_combined_are_refused(cli, three):
    Path("other.jsonl").write_text(Path("tasks.jsonl").read_text().replace("[[0, 0]]", "[[0, 1]]", 1))
    saved(cli, "other", (1, 1), source="other.jsonl")
    causalarc.evaluate("tasks.jsonl", "copy-input", "fewer", pairs=1)
    causalarc.evaluate("tasks.jsonl", "copy-input", "shorter", limit=1)
    for arguments, words in [
        (["a", "other", "--vote"], "different data"),
        (["a", "fewer", "--vote"], "--pairs"),
        (["a", "./a", "--vote"], "twice"),
        (["a", "--vote"], "two or more"),
        (["a", "b.json", "--vote"], "not a run"),
        (["a", "b.json", "--vote"], "--submission FILE -o RUN"),
        (["a", "shorter", "--vote"], "--limit"),
        (["a", "b"], "either --vote"),
        (["a", "b", "--vote", "--weights", "1"], "one weight for each"),
        (["a", "b", "--vote", "--weights", "1,nan"], "above 0"),
        (["a", "b", "--vote", "--max-tokens", "5"], "--reflector"),
    ]:
        cli("ensemble", *arguments, "-o", "out").refused(words)
    assert not Path("out").exists()
    cli("ensemble", "a", "b", "--vote", "-o", "b", "--overwrite").refused("being read")


def test_an_ensemble_is_not_resumed_after_a_member_has_changed(cli, three):
    assert cli("ensemble", *three, "--vote", "-o", "out").status == 0
    write_rows("c/results.jsonl", read_rows("c/results.jsonl")[:3])
    cli("ensemble", *three, "--vote", "-o", "out").refused("differs", "of member 3", "--overwrite")
    done = cli("ensemble", *three, "--vote", "-o", "out", "--overwrite")
    assert (done.status, "c failed on 2 of 5 problems" in done.out) == (0, True)


def test_solutions_alone_serve_a_vote_but_not_a_reflector(cli):
    write_json("solutions.json", {"t1": [[[1]], [[2]]]})
    for name, entries in {"a": [entry(1), entry(0)], "b": [entry(0), entry(2)]}.items():
        cli("score", "solutions.json", "--submission", write_json(f"{name}.json", {"t1": entries}), "-o", name)
    summary = cli("ensemble", "a", "b", "--vote", "-o", "out", "--json").json
    assert summary["ensemble"]["union"]["tasks"] == {"n": 1, "correct": 0, "within_reach": 1}
    assert summary["tasks"]["correct"] == 1
    with StubServer() as server:
        cli("ensemble", "a", "b", "--reflector", "m", "--base-url", server.url, "-o", "no").refused("solutions alone")


def test_a_privileged_member_is_marked_and_pictures_are_carried_over(cli, tasks):
    for solver in ("copy-input", "oracle"):
        causalarc.evaluate(tasks[:1], solver, solver, settings=["ar"], images=True)
    with StubServer(lambda request: "1") as server:
        done = cli("ensemble", "copy-input", "oracle", "--reflector", "m", "--base-url", server.url, "-o", "out")
    assert re.search("reflection by m.* ‡", done.out)
    assert "best member: oracle ‡" in done.out
    [request], [asked] = server.requests, Run("out").problems()
    assert request.prompt[:-1] == Run("out").messages(asked)[0]["content"]
    assert len(candidates_in(text_of(request.prompt))) == 2


def test_a_problem_that_errors_left_without_any_answer_is_an_error(cli):
    def failing_on(*numbers):
        return lambda problem: 1 / 0 if (k := problem.query.input[0][0]) in numbers else [[k]]

    causalarc.evaluate(write_tasks(3), failing_on(1, 2), "a")
    causalarc.evaluate("tasks.jsonl", failing_on(2), "b")
    done = cli("ensemble", "a", "b", "--vote", "-o", "out", "--json")
    assert (done.status, done.json["correct"], done.json["errors"]) == (1, 2, 1)
    assert "a is unfinished" in done.err


def test_help_that_a_member_had_is_not_hidden(cli):
    causalarc.evaluate(write_tasks(1), TwoStage(Fixed(0), "exact"), "pictures", images=True)
    causalarc.evaluate("tasks.jsonl", "copy-input", "text")
    shown = " ".join(cli("ensemble", "pictures", "text", "--vote", "-o", "out").out.split())
    assert "fixed, described by exact ¶" in shown
    assert "not all shown the same prompts" in shown
    outer = cli("ensemble", "text", "out", "--vote", "-o", "outer")
    assert "no measure of sight" in " ".join(outer.out.split())
    assert sight(Run("outer")).endswith("¶")
    assert [member["exact"] for member in Run("outer").summary["ensemble"]["members"]] == [False, True]


@pytest.mark.slow
def test_programs_are_tried_on_the_demos_and_not_judged_by_their_tests(cli):
    write_tasks(2)
    programs = {"lucky": "[[1]]", "sound": "[grid[0][:1]]"}
    members = [Fixed(f"def transform(grid): return {body}", name=name) for name, body in programs.items()]
    live = causalarc.evaluate("tasks.jsonl", Ensemble(members), settings=["ps"]).summary
    assert (live["correct"], [member["correct"] for member in live["ensemble"]["members"]]) == (1, [1, 2])
    for member in members:
        causalarc.evaluate("tasks.jsonl", member, member.name, settings=["ps"])
    assert cli("ensemble", *programs, "--vote", "--evidence", "-o", "out", "--json").json["correct"] == 2
    assert [[one.evidence["fit"] for one in r.candidates] for _, r in Run("out").records()] == [[1, 0]] * 2


@pytest.mark.slow
def test_the_page_has_heat_maps_and_keeps_names_as_text(cli, three):
    cli("score", "tasks.jsonl", "--submission", "a.json", "--name", "<b>$x^$", "-o", "odd")
    cli("ensemble", "odd", "b", "--vote", "-o", "out")
    report = cli("report", "out", *three, "--all", "-o", "page.html", "--json").json
    assert [(one["union"], one["solved"]) for one in report["overlaps"]] == [(4, [4, 3, 2, 1])]
    page = Path("page.html").read_text()
    maps = re.findall(r'<img alt="The [^"]*" src="data:image/svg\+xml;base64,([^"]*)"', page)
    assert [b"<!-- +2 -->" in b64decode(svg) for svg in maps] == [False, True, False, True]
    assert "<b>$x" not in page


@pytest.mark.slow
def test_known_values_of_three_real_submissions(cli, data):
    folder, names = data / "kaggle_2024", ["o1_high", "claude_sonnet", "claude_haiku"]
    for name in names:
        solutions = folder / "arc-agi_evaluation_solutions.json"
        cli("score", solutions, "--submission", folder / "submissions" / f"{name}.json", "-o", name, "--json")
    votes = [cli("ensemble", *names, "--vote", "--attempts", k, "-o", f"v{k}", "--json").json for k in (1, 2, 3)]
    assert [summary["tasks"]["correct"] for summary in votes] == [70, 89, 91]
    ensemble = votes[0]["ensemble"]
    assert (ensemble["union"]["tasks"]["correct"], ensemble["best_member"]["tasks"]["correct"]) == (94, 87)
    matrices = ensemble["overlap"]
    assert (matrices["names"], matrices["both"]) == (names, [[87, 32, 10], [32, 39, 9], [10, 9, 10]])
    assert matrices["gain"] == [[0, 7, 0], [55, 0, 1], [77, 30, 0]]
    assert [matrices["overlap"][a][b] for a, b in [(0, 1), (0, 2), (1, 2)]] == pytest.approx([0.8205, 1, 0.9], abs=5e-5)
    [between_runs] = cli("report", *names, "--json").json["overlaps"]
    assert {key: between_runs[key] for key in matrices} == matrices


def test_python_has_the_commands_dry_run(three, reflect):
    plan = causalarc.combine(
        three,
        reflector=causalarc.Endpoint("judge", "http://127.0.0.1:9/v1", api_key="unused"),
        attempts=1,
        dry_run=True,
    )
    assert plan["requests"] == reflect(lambda _: "", "--dry-run", "--json").json["requests"] == 4  # all agree on t2
    with pytest.raises(causalarc.InputError, match="did you mean 'weights'"):
        causalarc.combine(three, "out", weight=[1, 1, 1])
