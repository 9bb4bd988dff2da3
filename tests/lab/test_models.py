"""A model in the lab, behind a stub. It proves the plumbing, and no score."""

import json

import pytest

import causalarc
from tests.evaluators.support import read_rows
from tests.stub_server import Answer, completion, failure


def call(name, arguments="{}", **more):
    return {"id": f"id-{name}", "type": "function", "function": {"name": name, "arguments": arguments}, **more}


def answer_to(task, text):
    written = "".join(text.split())
    asked = [p for p in (*task.test, *task.questions) if written.count(json.dumps(p.input, separators=",:"))]
    return json.dumps(asked[-1].output) if "Question" in text else None


def by_tools(task, **message):
    def script(request):
        calls = [call("intervene", '{"do": {"a0": 1}}')]
        return answer_to(task, request.prompt) or completion(None, "tool_calls", **{"tool_calls": calls, **message})

    return script


@pytest.fixture
def evaluate(cli, server, task):
    causalarc.save(task, "task.jsonl")
    words = ["evaluate", "task.jsonl", "--setting", "lab", "--model", "m", "--base-url", server.url, "--json"]
    return lambda *more: cli(*words, "--experiments", 3, "-o", "run", *more)


def test_a_model_acts_by_tool_calls_and_gets_its_reasoning_back(evaluate, server, task):
    signed = call("observe", extra_content={"google": {"thought_signature": "sig"}})
    thought = {"reasoning_content": "I wonder.", "reasoning_details": [{"type": "reasoning.encrypted", "data": "x"}]}
    server.script = by_tools(task, tool_calls=[signed], **thought)
    summary = evaluate("--up-to", "l2", "--extra", "tool_choice=required").json
    assert (summary["correct"], summary["usage"]["calls"], summary["lab"]["experiments"]) == (3, 6, 3)
    assert (summary["lab"]["actions"], summary["lab"]["reasoning_sent_back"]) == (["tools"], 1)
    bodies = [request.body for request in server.requests]
    assert [tool["function"]["name"] for tool in bodies[0]["tools"]] == ["observe", "intervene", "stop"]
    assert [body["tool_choice"] for body in bodies] == ["required"] * 3 + ["none"] * 3
    assert ["Question" in str(body) for body in bodies] == [False] * 3 + [True] * 3
    assert [str(body).count("Question") for body in bodies[3:]] == [1] * 3  # none sees another
    briefing, said, result = bodies[1]["messages"]
    assert briefing.keys() == {"role", "content"}
    assert said == {"role": "assistant", "content": "", "tool_calls": [signed], **thought}
    assert (result["role"], result["tool_call_id"]) == ("tool", "id-observe")
    assert len(read_rows("run/calls.jsonl")) == 6


def test_the_responses_api_gets_its_own_items_back(evaluate, server, task):
    items = [
        {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"},
        {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "observe", "arguments": "{}"},
    ]

    def script(request):
        last = request.body["input"][-1]
        text = answer_to(task, last.get("output") or last["content"])
        said = [{"type": "message", "content": [{"type": "output_text", "text": text}]}]
        return Answer({"output": said if text else items, "usage": {"input_tokens": 9, "output_tokens": 9}})

    server.script = script
    assert evaluate("--api", "responses").json["correct"] == 3
    body = server.requests[1].body
    assert body["input"][1:3] == items
    assert (body["input"][3]["type"], body["input"][3]["call_id"]) == ("function_call_output", "c1")
    assert (body["tools"][0]["name"], body["tools"][0]["strict"]) == ("observe", False)


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (400, "registry.ollama.ai/library/m:latest does not support tools"),
        (400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'),
        (500, "tools param requires --jinja flag"),
        (404, "No endpoints found that support tool use."),
    ],
)
def test_a_server_without_tools_is_spoken_to_in_plain_text(evaluate, server, task, status, words):
    def script(request):
        if "tools" in request.body:
            return failure(status, words)
        return answer_to(task, request.prompt) or completion("ACTION: observe", reasoning="Hm.")

    server.script = script
    done = evaluate()
    assert (done.json["correct"], done.json["lab"]["actions"], len(server.requests)) == (3, ["text"], 7)
    assert "will act in plain text" in done.err
    messages = server.requests[-1].body["messages"]
    assert [message["role"] for message in messages] == ["user", "assistant"] * 3 + ["user"]
    assert messages[1]["reasoning"] == "Hm."
    assert evaluate("--dry-run").json["requests"] == 0


def test_calls_that_cannot_be_read_are_refused_and_not_sent_back_broken(evaluate, server, task):
    broken = [{"function": {"name": "inter vene", "arguments": "{\ud800"}}, call("intervene", {"do": {"a0": 1}})]
    server.script = by_tools(task, tool_calls=broken)
    lab = evaluate().json["lab"]
    assert (lab["experiments"], lab["refusals"]) == (3, 3)
    _, said, first, second = server.requests[1].body["messages"]
    assert [json.loads(each["function"]["arguments"]) for each in said["tool_calls"]] == [{}, {"do": {"a0": 1}}]
    assert [each["id"] for each in said["tool_calls"]] == [first["tool_call_id"], second["tool_call_id"]]
    assert "not valid JSON" in first["content"]


def test_a_model_that_never_acts_is_still_asked_but_one_that_is_always_cut_off_has_no_score(evaluate, server):
    server.script = lambda request: "[[1]]"
    assert (evaluate().json["verdicts"], len(server.requests)) == ({"wrong": 3}, 8)
    server.script = lambda request: completion("Let me", "length")
    assert (evaluate("--overwrite").json["verdicts"], len(server.requests)) == ({"truncated": 3}, 8 + 5)
    server.script = lambda request: "<think>Let me"
    summary = evaluate("--overwrite").json
    assert (summary["verdicts"], summary["lab"]["settled"], summary["lab"]["unknown"]) == ({"truncated": 3}, None, None)


def test_evidence_is_scored_though_every_answer_is_cut_off(evaluate, server):
    server.script = lambda request: completion("So", "length") if "Question" in request.prompt else "ACTION: observe"
    lab = evaluate().json["lab"]
    assert lab["evidence"]["accuracy"] == lab["settled"] < 1
    assert lab["when_unsettled"]["accuracy"] is None


@pytest.mark.parametrize("turns", [2, 4])
def test_a_run_that_stops_in_an_episode_resumes_there_and_pays_for_nothing_twice(evaluate, server, task, turns):
    server.script = by_tools(task, reasoning_content="é")
    price = ["--price", "0,100000"]  # 1 for a reply
    assert evaluate(*price, "--budget", turns).json["unfinished"] == 3
    assert len(server.requests) == turns
    plan = evaluate("--dry-run").json
    assert (plan["reused"], plan["requests"]) == (turns, 6 - turns)
    summary = evaluate(*price).json
    assert (summary["correct"], summary["cost"]) == (3, 6)
    assert len({json.dumps(request.body) for request in server.requests}) == len(server.requests) == 6


def test_a_failure_in_an_episode_is_an_error_and_no_wrong_answer(evaluate, server, task):
    good = by_tools(task)
    server.script = lambda request: failure(503) if len(server.requests) == 2 else good(request)
    assert evaluate("--retries", 0).json["verdicts"] == {"error": 3}
    assert (evaluate().json["correct"], len(server.requests)) == (3, 7)


def test_a_dry_run_counts_whole_episodes(evaluate, server):
    plan = evaluate("--dry-run", "--max-tokens", 1000, "--price", "1,0").json
    assert (plan["requests"], server.requests) == (3 + 3, [])
    assert plan["most"]["output_tokens"] == 1000 * (3 + 4 + 3)  # four actions may be refused
    # Each long reply is in every later prompt: 0 + 1 + ... + 6 in the lab, and 7 in each question.
    assert plan["most"]["cost"] - plan["least"]["cost"] > 900e-6 * (21 + 3 * 7)


def test_another_budget_is_another_run(evaluate, server, task):
    server.script = by_tools(task)
    evaluate()
    evaluate("--experiments", 4).refused("differs")
