"""What real servers are known to do, imitated on loopback."""

import os
import socket
import subprocess
import sys
import time
from itertools import repeat
from threading import Barrier, Event, Lock

import pytest

from causalarc import Endpoint, InputError, Traffic
from causalarc.models.chat import ChatError
from causalarc.models.endpoint import NO_KEY
from tests.evaluators.support import asked_about, problem_id, read_rows, right_answer, write_rows, write_tasks
from tests.stub_server import Answer, StubServer, completion, failure, in_turn

HELLO = [{"role": "user", "content": "hello"}]
NEW, OLD = "max_completion_tokens", "max_tokens"
ONCE = Traffic(retries=0)


@pytest.mark.parametrize(
    ("reads", "refuses", "words"),
    [
        (OLD, None, ""),
        (NEW, None, ""),
        (NEW, {OLD}, f"Unsupported parameter: '{OLD}' is not supported with this model. Use '{NEW}' instead."),
        (NEW, {OLD, NEW}, f"{OLD} and {NEW} cannot both be set"),
        (OLD, {NEW}, f"Extra inputs are not permitted: {NEW}"),
    ],
)
def test_the_token_limit_holds_whichever_name_a_server_reads(server, evaluate, reads, refuses, words):
    def answer(request):
        if refuses and refuses <= request.body.keys():
            return failure(400, words)
        return completion("[[1]]", "length", (100, request.body.get(reads, 114)))

    server.script = answer
    assert evaluate("--max-tokens", 5, "--retries", 0).json["usage"]["output_tokens"] == 4 * 5
    assert len(server.requests) == 4 + bool(refuses)


def test_a_server_that_reads_neither_name_stops_the_run(server, evaluate):
    server.script = lambda request: completion("[[1]]", tokens=(100, 114))
    evaluate("--max-tokens", 5).refused("114 tokens", "ignores the limit")


@pytest.mark.parametrize(
    "broken",
    [
        *(completion("[[1]]", ending) for ending in ("insufficient_system_resource", "aborted", "error", "new", None)),
        completion("", tokens=None),
        completion(None, tokens=(0, 0)),
        Answer({"choices": [{"finish_reason": "stop", "message": {"content": "[[1]]"}, "error": {"code": 502}}]}),
    ],
)
def test_what_did_not_end_well_is_retried_and_then_an_error(server, evaluate, cli, monkeypatch, broken):
    monkeypatch.setattr("causalarc.models.metered.FIRST_WAIT", 0)
    server.script = lambda request: broken
    done = evaluate("--limit", 1, "--retries", 1, "--cache")
    assert (done.status, done.json["verdicts"], len(server.requests)) == (1, {"error": 1}, 2)
    server.script = in_turn(broken, "[[1]]")
    assert (evaluate("--limit", 1, "--cache").json["correct"], len(server.requests)) == (1, 4)
    write_rows("batch.jsonl", [{"custom_id": problem_id(1), "response": {"status_code": 200, "body": broken.body}}])
    assert cli("score", write_tasks(1), "--replies", "batch.jsonl", "-o", "b", "--json").json["errors"] == 1


@pytest.mark.parametrize(
    ("more", "verdict"),
    [
        ({"finish_reason": "STOP"}, "correct"),
        ({"finish_reason": None, "error": None}, "correct"),
        ({"finish_reason": "FinishReason.MAX_TOKENS"}, "truncated"),
        ({"stop_reason": "max_tokens"}, "truncated"),
        ({"finishReason": "RECITATION"}, "refused"),
        ({"finish_reason": "aborted"}, "error"),
        ({"error": {"message": "the stream broke"}}, "error"),
        ({"reply": {"content": "[[1]]"}, "error": "timeout"}, "error"),
    ],
)
def test_a_file_of_replies_is_held_to_the_same_endings(cli, more, verdict):
    write_rows("replies.jsonl", [{"id": problem_id(1), "reply": "[[1]]"} | more])
    done = cli("score", write_tasks(1), "--replies", "replies.jsonl", "-o", "run", "--json")
    assert done.json["verdicts"] == {verdict: 1}


def test_answers_that_all_come_as_reasoning_stop_the_run(server, evaluate):
    server.script = lambda request: completion(None, reasoning_content=right_answer(request))
    evaluate().refused("reasoning parser")
    assert {result["verdict"] for result in read_rows("run/results.jsonl")} == {"error"}
    server.script = right_answer
    assert evaluate().json["correct"] == 4


def test_one_reply_that_ends_in_its_reasoning_is_the_models_own(server, evaluate):
    server.script = in_turn("[[1]]", completion(None, reasoning="[[2]]"), "[[3]]", "[[4]]")
    assert evaluate().json["verdicts"] == {"correct": 3, "unreadable": 1}


@pytest.mark.parametrize("bad", [1, 3])
@pytest.mark.parametrize("answer", [failure(400, "No"), failure(403, "Your input was flagged by moderation")])
def test_one_prompt_that_is_always_refused_is_one_error(server, evaluate, answer, bad):
    def script(request):
        return "OK" if "[[" not in request.prompt else answer if asked_about(request) == bad else right_answer(request)

    server.script = script
    for _ in range(2):
        sent, done = len(server.requests), evaluate()
        assert (done.status, done.json["correct"], done.json["errors"]) == (1, 3, 1)
    assert len(server.requests) == sent + 1


def test_an_error_that_names_a_setting_cannot_end_every_resume(server, evaluate):
    bad = failure(400, "Could not finish the message within max_tokens")
    server.script = lambda request: bad if "[[2,0]]" in request.prompt else "[[1]]"
    assert [evaluate().status for _ in range(2)] == [1, 1]


def test_a_bad_request_whatever_the_prompt_stops_the_run(server, evaluate):
    server.script = lambda request: failure(400, "No")
    evaluate().refused("400: No")
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    "busy",
    [
        Answer([{"error": {"code": 429, "message": "Slow down", "details": [{}, {"retryDelay": "700s"}]}}], 429),
        failure(402, "Provider returned error", wait="700", metadata={"raw": "Slow down"}),
    ],
)
def test_the_wait_and_the_cause_are_found_wherever_a_server_puts_them(server, evaluate, busy):
    server.script = lambda request: busy
    done = evaluate()
    assert (done.status, len(server.requests)) == (1, 1)
    assert "Slow down" in done.err
    assert "a wait of 700 s" in done.err


def test_a_shared_context_that_is_full_gets_fewer_requests_at_once(server, evaluate):
    first_wave, slot = Barrier(4, timeout=20), Lock()
    full = failure(500, "Context size has been exceeded.", wait=None)

    def answer(request):
        if any(request is early for early in server.requests[:4]):
            first_wave.wait()
            return full
        if not slot.acquire(blocking=False):
            return full
        time.sleep(0.02)
        slot.release()
        return right_answer(request)

    server.script = answer
    assert evaluate("--workers", 4, "--retries", 0).json["correct"] == 4


@pytest.mark.parametrize("then_silent", [False, True])
def test_the_timeout_is_for_the_whole_request(server, then_silent):
    over = Event()

    def blanks():
        while not over.wait(0.02):
            yield b"\n"
            over.wait(20 * then_silent)

    server.script = lambda request: Answer(blanks())
    with pytest.raises(ChatError, match=r"no reply within 0\.2 s"):
        Endpoint("m", server.url, traffic=Traffic(retries=0, timeout=0.2)).chat(HELLO)
    over.set()


def test_blanks_may_come_before_a_reply_but_not_without_end(server):
    reply = b'{"choices": [{"finish_reason": "stop", "message": {"content": "hi"}}]}'
    server.script = in_turn(Answer(iter([b"\n", b"\n", reply])), Answer(repeat(b" " * 2**20)))
    model = Endpoint("m", server.url, traffic=ONCE)
    assert model.chat(HELLO).text == "hi"
    with pytest.raises(ChatError, match="limit of 32 MB"):
        model.chat(HELLO)


def test_a_connection_is_kept_alive_while_the_model_thinks(server, monkeypatch):
    made, connect = [], socket.create_connection
    monkeypatch.setattr(socket, "create_connection", lambda *a, **k: made.append(connect(*a, **k)) or made[-1])
    server.script = lambda request: str(bool(made[0].getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)))
    assert Endpoint("m", server.url).chat(HELLO).text == "True"


@pytest.mark.parametrize("tail", ["?api-version=2025-04-01", "/?api-version=2025-04-01"])
def test_a_query_in_the_address_stays_after_the_path(server, tail):
    server.script = lambda request: "hi"
    Endpoint("m", server.url + tail).chat(HELLO)
    assert server.requests[0].path == "/v1/chat/completions?api-version=2025-04-01"


def test_the_environments_credentials_reach_no_other_server(server, monkeypatch):
    values = {"API_KEY": "mine-1", "ORG_ID": "mine-2", "PROJECT_ID": "mine-3", "CUSTOM_HEADERS": "X-Gate: mine-4"}
    for name, value in values.items():
        monkeypatch.setenv(f"OPENAI_{name}", value)
    with StubServer() as other:
        server.script = lambda request: Answer({}, 307, {"Location": f"{other.url}/chat/completions"})
        Endpoint("m", server.url).chat(HELLO)
        for key in (NO_KEY, "its-own-key"):
            Endpoint("m", other.url, api_key=key).chat(HELLO)
    assert [str(request.headers).count("mine-") for request in server.requests + other.requests] == [4, 0, 0, 0]
    monkeypatch.setenv("OPENAI_ORG_ID", "org-\N{EN DASH}")
    with pytest.raises(InputError, match="copy it again"):
        Endpoint("m", server.url)


def test_the_client_loads_no_causal_engine():
    code = "import sys, causalarc.models.endpoint; print([name for name in sys.modules if '.scms' in name])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True, env=os.environ).strip() == "[]"
