import socket
from email.utils import formatdate
from itertools import pairwise
from pathlib import Path
from threading import Barrier
from time import time

import pytest

from causalarc import Endpoint, InputError, Run, Traffic
from causalarc.models.chat import ChatError
from causalarc.models.outcomes import retry_after
from tests.evaluators.support import asked_about, right_answer
from tests.stub_server import Answer, completion, failure, in_turn

HELLO = [{"role": "user", "content": "hello"}]
PICTURE = [{"type": "text", "text": "see"}, {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA"}}]
KEY = "sk-canary-0123456789"


def response(*output, status="completed", **more):
    usage = {"input_tokens": 7, "output_tokens": 5, "output_tokens_details": {"reasoning_tokens": 3}}
    return Answer({"object": "response", "status": status, "output": output, "usage": usage, "error": None, **more})


def said(text, kind="output_text", key="text", **more):
    return {"type": "message", "content": [{"type": kind, key: text}], **more}


def test_only_what_the_user_set_is_sent(server, evaluate):
    assert evaluate().json["correct"] == 4
    assert {(r.path, *r.body) for r in server.requests} == {("/v1/chat/completions", "model", "messages")}
    options = "--max-tokens 9 --temperature 0 --seed 0 --reasoning-effort xhigh --extra top_p=0.5 --extra user=me"
    evaluate(*options.split(), "--limit", 1, out="other")
    assert server.requests[-1].body | {"messages": None} == {
        "model": "m", "messages": None, "max_completion_tokens": 9, "max_tokens": 9, "temperature": 0, "seed": 0,
        "reasoning_effort": "xhigh", "top_p": 0.5, "user": "me",
    }  # fmt: skip


def test_attempts_do_not_share_a_seed(server, evaluate):
    evaluate("--seed", 5, "--attempts", 3, "--limit", 1)
    seeds = [request.body["seed"] for request in server.requests]
    assert (seeds[0], len(set(seeds))) == (5, 3)


def test_responses_has_its_own_names(server):
    thought = {"type": "reasoning", "summary": [{"type": "summary_text", "text": "[[4]]?"}]}
    server.script = lambda request: response(thought, said("[[3]]", phase="commentary"), said("[[2]]"))
    extra = {"reasoning": {"summary": "auto"}}
    model = Endpoint("m", server.url, api="responses", max_tokens=9, reasoning_effort="high", extra=extra)
    reply = model.chat([{"role": "user", "content": PICTURE}])
    assert (reply.text, reply.reasoning, reply.lapse) == ("[[2]]", "[[4]]?", None)
    assert reply.usage == {"input_tokens": 7, "output_tokens": 5, "reasoning_tokens": 3}
    image = {"type": "input_image", "image_url": "data:image/png;base64,AA", "detail": "auto"}
    assert server.requests[0].path == "/v1/responses"
    assert server.requests[0].body == {
        "model": "m",
        "input": [{"role": "user", "content": [{"type": "input_text", "text": "see"}, image]}],
        "max_output_tokens": 9,
        "reasoning": {"effort": "high", "summary": "auto"},
    }


@pytest.mark.parametrize(
    ("api", "answer", "verdict"),
    [
        ("chat", completion(None, "length", reasoning_content="[[1]]"), "truncated"),
        ("chat", completion(""), "unreadable"),
        ("chat", completion("[[1]]", "MAX_TOKENS"), "truncated"),
        ("chat", completion("[[1]]", "end_turn"), "correct"),
        ("chat", completion("[[1]]", "content_filter: RECITATION"), "refused"),
        ("chat", completion("[[1]]", "SAFETY"), "refused"),
        ("chat", Answer({"choices": [{"finish_reason": "content_filter"}]}), "refused"),
        ("chat", completion("[[1]]", "length"), "truncated"),
        ("chat", completion(None, refusal="No [[1]]"), "refused"),
        ("chat", completion("", "content_filter"), "refused"),
        ("chat", failure(400, code="content_filter"), "refused"),
        ("chat", completion([{"type": "thinking", "thinking": "[[2]]"}, {"type": "text", "text": "[[1]]"}]), "correct"),
        ("chat", completion("\ud83d [[1]]"), "correct"),
        ("responses", response(said("[[1]]"), status="incomplete", incomplete_details=None), "truncated"),
        ("responses", response(said("No", "refusal", "refusal")), "refused"),
    ],
)
def test_each_ending_is_counted_apart_after_one_request(server, evaluate, api, answer, verdict):
    server.script = lambda request: answer
    done = evaluate("--limit", 1, "--api", api)
    assert (done.status, done.json["verdicts"], len(server.requests)) == (0, {verdict: 1}, 1)


def test_a_reply_that_is_all_reasoning_counts_its_tokens_and_suggests_a_higher_limit(server, evaluate, cli):
    server.script = lambda request: completion(None, "length", reasoning_content="[[1]]")
    assert evaluate("--limit", 1).json["usage"] == {"calls": 1, "input_tokens": 100, "output_tokens": 10}
    assert "higher token limit" in cli("report", "run").out


@pytest.mark.parametrize(
    "body", [{}, b"<html>", b"{", [], {"choices": []}, {"error": "busy"}, None, completion(3).body]
)
def test_a_success_that_is_no_reply_is_an_error(server, body):
    server.script = lambda request: Answer(body)
    with pytest.raises(ChatError):
        Endpoint("m", server.url, traffic=Traffic(retries=0)).chat(HELLO)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (failure(400, "Unsupported", code="unsupported_parameter", param="max_tokens"), "max_tokens"),
        (failure(400, "Unsupported", code="unsupported_value", param="temperature"), "temperature"),
        (failure(400, "max_tokens is too large: this model supports at most 9 completion tokens"), "too large"),
        (failure(401, "Incorrect API key"), "Incorrect API key"),
        (failure(404, "No such model"), "No such model"),
        (failure(429, "Pay up", code="insufficient_quota"), "Pay up"),
        (failure(429, "Pay up", type="insufficient_quota"), "Pay up"),
        (failure(429, "Pay up", code="credit_balance_exhausted"), "Pay up"),
        (failure(429, "Pay up", code="project_spend_limit_exceeded"), "Pay up"),
        (failure(400, "Your credit balance is too low"), "too low"),
        (failure(402, "Pay up", wait=None), "Pay up"),
        (failure(200, "Pay up", code=402), "Pay up"),
        (Answer({"detail": "Unexpected fields"}, 422), "Unexpected fields"),
    ],
)
def test_a_fault_that_would_fail_every_request_stops_the_run_at_once(server, evaluate, answer, words):
    server.script = lambda request: answer
    evaluate().refused(words)
    assert len(server.requests) == 1
    assert not Path("run").exists()  # so the mended command needs no --overwrite


@pytest.mark.parametrize(
    "answer",
    [
        failure(400, "Too many", code="context_length_exceeded"),
        failure(400, "This model's maximum context length is 8192 tokens"),
        Answer({"detail": "The prompt has 9000 tokens, but the model takes at most 8192"}, 400),
        Answer(b"<html>", 413),
    ],
)
def test_a_prompt_that_is_too_long_fails_that_problem_only(server, evaluate, answer):
    server.script = lambda request: answer if asked_about(request) == 1 else right_answer(request)
    done = evaluate()
    assert (done.status, done.json["correct"], done.json["errors"], len(server.requests)) == (1, 3, 1, 4)


@pytest.mark.parametrize(
    ("answers", "retries", "requests", "status"),
    [
        ([failure(429), failure(503), "[[1]]"], 2, 3, 0),
        ([failure(429)], 2, 3, 1),
        ([failure(500)], 0, 1, 1),
    ],
)
def test_retries_are_bounded_and_each_is_shown(server, evaluate, answers, retries, requests, status):
    server.script = in_turn(*answers)
    done = evaluate("--limit", 1, "--retries", retries)
    assert (done.status, done.json["errors"], len(server.requests)) == (status, status, requests)
    shown = [line for line in done.err.splitlines() if line.startswith("Retry")]
    causes = [answer.status for answer in (answers * 2)[: requests - 1]]
    assert shown == [f"Retry {k} of 2 in 0.0 s: the server answered {c}: it failed" for k, c in enumerate(causes, 1)]


def test_retry_after_is_waited_for(server):
    server.script = in_turn(failure(429, wait="0.2"), "[[1]]")
    Endpoint("m", server.url).chat(HELLO)
    assert server.requests[1].time - server.requests[0].time >= 0.2


def test_retry_after_in_each_of_its_forms():
    assert retry_after({"retry-after-ms": "1500", "retry-after": "9"}) == 1.5
    assert retry_after({"retry-after": formatdate(time() + 100, usegmt=True)}) == pytest.approx(100, abs=10)
    assert [retry_after({"retry-after": text}) for text in ("soon", "nan", "-1", "inf")] == [None] * 4


def test_a_wait_of_hours_halts_the_run(server, evaluate):
    server.script = in_turn("[[1]]", failure(429, wait="7200"))
    done = evaluate()
    assert (done.status, done.json["correct"], done.json["errors"], len(server.requests)) == (1, 1, 3, 2)
    assert "7200 s" in done.err


def test_a_server_that_is_down_halts_the_run_without_a_table_of_zeros(cli, task_file):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}/v1"
        done = cli("evaluate", task_file, "--model", "m", "--base-url", url, "--retries", 0, "-o", "run")
    assert (done.status, done.out) == (1, "")
    assert f"Stopped: cannot reach {url}" in done.err
    assert sum(result.error != "not run" for _, result in Run("run").records()) == 2


def test_workers_are_in_flight_together(server, evaluate):
    together = Barrier(4, timeout=20)
    server.script = lambda request: (together.wait(), right_answer(request))[1]
    assert evaluate("--workers", 4, "--retries", 0).json["correct"] == 4


def test_the_rate_limit_holds_across_workers(server, evaluate, monkeypatch):
    from causalarc.models.metered import Pacer

    turns, take_turn = [], Pacer.take_turn
    monkeypatch.setattr(Pacer, "take_turn", lambda self: take_turn(self) or turns.append(time()) or 0)
    assert evaluate("--workers", 4, "--rpm", 600).json["correct"] == 4
    assert len(turns) == 4
    assert sum(b - a for a, b in pairwise(turns)) > 0.2


def test_the_key_is_sent_but_never_kept(server, evaluate, monkeypatch, tmp_path):
    monkeypatch.setenv("MY_KEY", KEY + "\n")
    monkeypatch.setenv("CAUSALARC_CACHE", "cache")
    server.script = in_turn(f"you sent {KEY}", failure(500, f"bad {KEY}"))
    done = evaluate("--api-key-env", "MY_KEY", "--retries", 1, "--cache", "--extra", f"api_key={KEY}")
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    kept = [path.read_text() for path in tmp_path.rglob("*") if path.is_file()]
    assert sum("you sent [key]" in text for text in kept) == 3  # the cache and both logs
    assert KEY not in "".join([*kept, done.out, done.err])


def test_a_password_in_the_address_is_not_recorded():
    assert Endpoint("m", "http://me:secret@127.0.0.1:9/v1?key=secret").settings()["base_url"] == "http://127.0.0.1:9/v1"


def test_a_missing_key_is_found_before_any_connection():
    with pytest.raises(InputError, match="set OPENAI_API_KEY"):
        Endpoint("m")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--base-url 127.0.0.1:9", "http://"),
        ("--base-url http://127.0.0.1:9/v1/chat/completions", "ends in /v1"),
        ("--api-key-env NO_SUCH_VARIABLE", "no API key"),
        ("--temperature nan", "--temperature"),
        ("--extra stream=true", "cannot set stream"),
        ("--extra top_p", "KEY=VALUE"),
        ("--extra a={b:1}", "not valid JSON"),
        ("--seed 1 --extra seed=2", "another option"),
        ("--rpm 0", "--rpm"),
        ("--price 3", "IN,OUT"),
        ("--price -1,2", "price"),
        ("--budget 5", "--price"),
        ("--solver oracle", "either"),
    ],
)
def test_bad_options_are_refused_before_any_request(server, evaluate, options, words):
    evaluate(*options.split()).refused(words)
    assert not server.requests
    assert not Path("run").exists()
