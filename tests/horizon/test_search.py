"""`causalarc horizon`, with planted models behind a stub. They prove the plumbing, and are no model's score."""

import json
import os
import random
import signal
import subprocess
import sys
from collections import Counter
from functools import cache
from itertools import count
from pathlib import Path

import pytest

import causalarc
from causalarc.prompts.cases import Composer
from causalarc.questions import GridForm, Question, QuestionType, Score, register, registry
from tests.horizon.planted import logistic
from tests.stub_server import StubServer, completion, failure

LOW = "--set", "level=1,2,3,4"
SMALL = (*LOW, "--problems", 18)


@cache
def key(top, each):
    """The case behind each prompt. The search's tasks are those of a plain sweep."""
    tasks = causalarc.generate("circuit", n=top * each, options={"level": range(1, top + 1)})
    return {case.problem.messages[-1]["content"]: case for case in Composer().cases(tasks)}


def planted(horizons, top=4, each=8):
    def reply(request):
        case = key(top, each)[request.prompt]
        chance = logistic(0.5)(case.tags["level"] - horizons[int(case.problem.rung[1]) - 1])
        return case.question.answer if random.Random(case.id).random() < chance else "[[9]]"

    return reply


def search(cli, server, out, *more):
    return cli("horizon", "--model", "planted", "--base-url", server.url, "-o", out, "--json", *more)


def asked(folder):
    return Path(folder, "problems.jsonl").read_bytes()


@pytest.mark.slow
def test_it_finds_each_rungs_horizon_and_its_folder_is_an_ordinary_run(cli):
    truths = 6.2, 4.5, 2.4
    with StubServer(planted(truths, top=8, each=35)) as server:
        done = search(cli, server, "run", "--set", "level=1,2,3,4,5,6,7,8", "--workers", 4)
    assert (done.status, done.json["n"], len(server.requests)) == (0, 150, 150)
    for truth, found in zip(truths, done.json["horizon"].values(), strict=True):
        assert found["level"] == pytest.approx(truth, abs=1)
        assert sum(one["n"] for one in found["levels"] if abs(one["level"] - truth) <= 2) >= 40
    assert cli("report", "run", "--json").json["runs"][0]["horizon"] == done.json["horizon"]
    assert cli("score", "run", "--json").json["horizon"] == done.json["horizon"]


@pytest.mark.slow
def test_a_budget_stops_it_and_it_goes_on_to_the_same_result_without_paying_twice(cli):
    with StubServer(planted((3.5, 2.5, 1.5))) as server:
        whole = search(cli, server, "whole", *SMALL, "--workers", 3)
        server.requests.clear()
        priced = *SMALL, "--price", "10000,0"
        stopped = search(cli, server, "parts", *priced, "--budget", 11)
        assert (stopped.status, len(server.requests)) == (1, 11)
        plan = search(cli, server, "parts", *priced, "--dry-run").json
        assert (plan["problems"], plan["requests"], plan["reused"]) == (18, 7, 11)
        assert search(cli, server, "parts", *SMALL).json["horizon"] == whole.json["horizon"]
        assert asked("parts") == asked("whole")
        assert search(cli, server, "parts", *SMALL).status == 0
        assert len(server.requests) == 18
        assert search(cli, server, "parts", *LOW, "--problems", 20).json["n"] == len(server.requests) == 20
        search(cli, server, "parts", *SMALL).refused("already has 20 problems")
        search(cli, server, "parts", *LOW, "--seed", 1).refused("seed of tasks (0, not 1)")
        search(cli, server, "parts", *LOW, "--setting", "cr").refused("differs in its settings")


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="it kills a process")
def test_a_killed_run_resumes_to_the_same_result(cli):
    model, calls, child = planted((3.5, 2.5, 1.5)), count(1), []

    def script(request):
        if next(calls) == 13:
            os.kill(child[0].pid, signal.SIGKILL)
        return model(request)

    with StubServer(script) as server:
        line = ["horizon", "--model", "planted", "--base-url", server.url, "-o", "killed", *map(str, SMALL)]
        child.append(subprocess.Popen([sys.executable, "-m", "causalarc", *line]))
        assert child[0].wait() == -signal.SIGKILL
        resumed = search(cli, server, "killed", *SMALL, "--workers", 4)
        assert len(server.requests) == 19  # the one that was in flight
        assert resumed.json["horizon"] == search(cli, server, "whole", *SMALL).json["horizon"]
    assert asked("killed") == asked("whole")


def test_it_leaves_levels_where_replies_are_cut_off_and_does_not_count_them(cli):
    def script(request):
        case = key(4, 8)[request.prompt]
        return case.question.answer if case.tags["level"] <= 2 else completion("Let me see", "length")

    with StubServer(script) as server:
        found = search(cli, server, "run", *LOW, "--setting", "cr", "--problems", 12).json["horizon"]["L3"]
    assert (found["level"], found["bound"]) == (2, "above")
    assert found["cut_off"] == 12 - found["n"] <= 7
    assert 2 < found["within_token_limit"]["level"] < 3


def test_it_stops_after_a_round_in_which_every_request_fails(cli):
    with StubServer(lambda request: failure(500)) as server:
        done = search(cli, server, "run", *LOW, "--setting", "cr", "--problems", 30, "--retries", 0)
    assert (done.status, len(server.requests), done.json["horizon"]["L3"]["level"]) == (1, 3, None)


def test_a_dry_run_sends_nothing_and_bounds_the_cost(cli):
    with StubServer() as server:
        plan = search(cli, server, "run", *LOW, "--dry-run", "--price", "1,2", "--max-tokens", 100).json
    assert (plan["problems"], plan["requests"], plan["most"]["output_tokens"]) == (150, 150, 15_000)
    assert 0 < plan["least"]["cost"] < plan["input_tokens"] / 1e6 + 0.03 < plan["most"]["cost"]
    assert not server.requests
    assert not Path("run").exists()


def test_each_other_swept_option_has_a_search_of_its_own():
    options = {"level": [2, 1], "equations": ["hidden", "shown"]}
    run = causalarc.horizon("ideal", problems=9, options=options, settings=["ir"])
    assert Counter(row["equations"] for row in run.table()) == {"hidden": 5, "shown": 4}
    found = json.loads(json.dumps(run.summary["horizon"]))["L2"]
    assert [(one["level"], one["bound"]) for one in (found, *found["others"])] == [(2, "above")] * 2


class Stairs(QuestionType):
    """One reply has a part on each of two rungs, and only every other task has the question."""

    name, form, template = "stairs", GridForm(), "{{ level }}"

    def draw(self, context):
        parts = {rung: Question(rung=rung, expected=place) for place, rung in enumerate(("L1", "L3"))}
        level = context.task.world.options["level"]
        return [Question(given={"level": level}, answer="[[1,1]]", parts=parts)] * (context.task.origin.index // 6 % 2)

    def score(self, expected, answer, runner):
        return Score(answer[0][expected] == 1)


@pytest.mark.slow
def test_a_question_with_parts_is_asked_at_the_horizon_of_each(cli, monkeypatch):
    registry.built_in()
    monkeypatch.setattr(registry, "_kinds", dict(registry._kinds))
    register(Stairs)
    given = "--set", "level=1,2,3,4,5,6", "--setting", "stairs", "--problems", 49
    with StubServer(lambda request: json.dumps([[int(int(request.prompt) <= top) for top in (5, 1)]])) as server:
        assert search(cli, server, "run", *given, "--dry-run").json["requests"] == 24
        done = search(cli, server, "run", *given).json
        assert search(cli, server, "run", *given).json["horizon"] == done["horizon"]
    assert (done["n"], len(server.requests)) == (48, 24)
    for rung, top in {"L1": 5, "L3": 1}.items():
        found = done["horizon"][rung]
        assert top < found["level"] < top + 1
        assert sum(one["n"] for one in found["levels"] if one["level"] in (top, top + 1)) >= 8
    assert "stopped at" not in cli("report", "run").out


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (("--set", "level=3"), "several levels"),
        (("--set", "level=1,99"), "level"),
        (("--set", "equatons=shown"), "did you mean 'equations'"),
        (("--setting", "ps"), "no task has a question for the setting ps"),
        (("--problems", 5), "at least 6"),
        (("--problems", 10**6), "at most 10000"),
        (("--max-tokens", 5), "goes with --model"),
    ],
)
def test_bad_input_is_refused_and_leaves_nothing(cli, given, words):
    cli("horizon", "--solver", "ideal", "-o", "run", *given).refused(words)
    assert not Path("run").exists()
