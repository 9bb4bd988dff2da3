"""The command `serve`, in a process of its own, and OpenEnv's own client."""

import re
import shlex
import signal
import socket
import subprocess
import sys

import httpx2
import pytest

import causalarc
from tests.extras import needs
from tests.integrations.episodes import (
    BUDGET,
    CALLS,
    LINES,
    SCORES,
    answers,
    assert_same_words,
    circuits,
    evaluated,
    examples,
)

pytestmark = [pytest.mark.slow, needs("openenv")]


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    causalarc.save(circuits(), folder / "labs.jsonl")
    words = [sys.executable, "-m", *shlex.split(examples("OpenEnv")[0].splitlines()[-1]), "--port", "0"]
    assert f"--experiments {BUDGET}" in shlex.join(words)
    with subprocess.Popen(words, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
        try:
            # It names the address that its socket has, with no --host.
            said = server.stderr.readline()
            found = re.fullmatch(r"Serving .* at (http://127\.0\.0\.1:\d+)\n", said)
            assert found, said
            yield found[1]
            server.send_signal(signal.SIGINT)
            assert "Traceback" not in server.communicate(timeout=60)[1]
        finally:
            server.kill()


def client(url):
    from openenv.core import GenericEnvClient

    return GenericEnvClient(base_url=url).sync()


def test_the_words_and_scores_are_the_evaluator_s_and_nothing_else_is_sent(url):
    task = circuits()[1]
    with client(url) as env, client(url) as other:
        results = [env.reset(task=1, episode_id="mine")]
        other.reset(task=0)
        for text in (*LINES, *answers(task)):
            results.append(env.step({"text": text}))
            if len(results) == 2:
                other.step({"text": "ACTION: stop"})
        assert env.state() == {"episode_id": "mine", "step_count": 7}
        with pytest.raises(RuntimeError, match="reset first"):
            env.step({"text": "again"})
    scores, requests = evaluated(task)
    assert_same_words([result.observation.pop("text") for result in results], requests)
    assert [(result.reward, result.done) for result in results] == [(None, False), *[(0, False)] * 6, (2 / 3, True)]
    rest = [{"experiments_left": left, "tools": [], "scores": {}, "metadata": {}} for left in (3, 2, 2, 1, 0, 0, 0, 0)]
    rest[-1]["scores"] = SCORES
    assert [result.observation for result in results] == rest
    assert scores == SCORES


def test_the_other_routes_tell_nothing_of_a_task(url):
    with httpx2.Client(base_url=url, trust_env=False) as http:
        assert http.get("/health").json() == {"status": "healthy"}
        assert http.get("/state").json() == {"episode_id": None, "step_count": 0}
        assert http.get("/metadata").json()["name"] == "causalarc"
        assert http.post("/causalarc/task", json={"split": "train", "index": 0}).status_code == 501
        refused = http.post("/step", json={"action": {"text": "ACTION: observe"}})
        assert (refused.status_code, "/ws" in refused.text) == (400, True)


def test_a_bad_request_is_refused_and_the_session_goes_on(url):
    with client(url) as env:
        first = env.reset(seed=4).observation, env.step({"text": "ACTION: observe"}).observation
        for arguments, cause in [({"task": 2}, "from 0 to 1"), ({"seed": "x"}, "whole number"), ({"tsak": 0}, "task")]:
            with pytest.raises(RuntimeError, match=cause):
                env.reset(**arguments)
        for action in ({}, {"text": "a", "tool": "b"}, {"text": 3}):
            with pytest.raises(RuntimeError, match="VALIDATION_ERROR"):
                env.step(action)
        assert env.step({"text": "ACTION: observe"}).observation["experiments_left"] == 1
        assert (env.reset(seed=4).observation, env.step({"text": "ACTION: observe"}).observation) == first


def test_the_example_in_the_manual_plays_to_the_end(url, capsys):
    exec(examples("OpenEnv")[1].replace("http://127.0.0.1:8001", url), {})
    assert capsys.readouterr().out.endswith("0.0 {'L1': False, 'L2': False, 'L3': False}\n")


def test_tool_calls_give_the_same_scores_and_a_fault_stays_on_the_server(monkeypatch, caplog):
    from starlette.testclient import TestClient

    from causalarc.integrations.openenv import lab_app

    task = circuits()[0]
    app = TestClient(lab_app(task, experiments=BUDGET, actions="tools"), base_url="http://127.0.0.1")
    with app.websocket_connect("/ws") as session:

        def send(kind, **data):
            session.send_json({"type": kind, "data": data})
            return session.receive_json()["data"]

        tools = send("reset", task=0)["observation"]["tools"]
        assert [tool["name"] for tool in tools] == ["observe", "intervene", "counterfactual", "stop", "answer"]
        for name, arguments in (*CALLS, *(("answer", {"answer": answer}) for answer in answers(task))):
            last = send("step", tool=name, arguments=arguments)
        assert (last["observation"]["scores"], last["done"]) == (SCORES, True)
        send("reset")
        monkeypatch.setattr("causalarc.lab.environment.Lab.call", lambda *_: {}["the hidden value"])
        assert "hidden" not in str(send("step", tool="observe"))
        assert "the hidden value" in caplog.text


def test_a_bad_address_or_source_gets_one_line(cli):
    causalarc.save(causalarc.generate("standard", n=1), "plain.jsonl")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        cli("serve", "plain.jsonl", "--port", taken.getsockname()[1]).refused("cannot listen")
    cli("serve", "plain.jsonl", "--port", 0, "--host", "").refused("--host is empty")
    cli("serve", "plain.jsonl", "--port", 0).refused("has no lab")
