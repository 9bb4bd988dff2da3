import json
from pathlib import Path

import pytest

from tests.datasets.downloads import challenges, write
from tests.evaluators.support import problem_id, read_rows, write_rows, write_tasks
from tests.stub_server import completion


@pytest.fixture
def score(cli):
    write_tasks(5)
    return lambda *more: cli("score", "tasks.jsonl", "--replies", "replies.jsonl", "--json", *more)


def replies(*texts):
    return [{"id": problem_id(k), "reply": text} for k, text in enumerate(texts, 1)]


def batch_row(k, body=None, status=200, error=None):
    response = None if error else {"status_code": status, "request_id": "r", "body": body}
    return {"id": f"batch_req_{k}", "custom_id": problem_id(k), "response": response, "error": error}


def test_a_partial_file_does_not_inflate_the_score(score):
    write_rows("replies.jsonl", [*replies("[[1]]"), {"id": problem_id(9), "reply": "[[9]]"}])
    done = score("--limit", 4)
    assert (done.status, done.json["accuracy"], done.json["missing"], done.json["unknown"]) == (0, 1 / 4, 3, 1)
    assert problem_id(9) in done.err


def test_unreadable_replies_stay_in_the_denominator(score):
    write_rows("replies.jsonl", replies("[[1]]", "[[2]]", "[[0]]", "I would rather not guess.", ""))
    summary = score().json
    assert (summary["accuracy"], summary["verdicts"]) == (2 / 5, {"correct": 2, "wrong": 1, "unreadable": 2})


def test_the_answers_that_prompts_writes_score_as_correct(cli, task_file):
    options = ("--demos", "l1", "--demos", "all", "--attempts", 2)
    cli("prompts", task_file, *options, "-o", "prompts.jsonl")
    write_rows("replies.jsonl", [row | {"reply": row["answer"]} for row in read_rows("prompts.jsonl")])
    summary = cli("score", task_file, *options, "--replies", "replies.jsonl", "--json").json
    assert (summary["n"], summary["attempt_verdicts"], summary["unknown"]) == (48, {"correct": 96}, 0)


ROWS = replies("é\u2028[[1]]", [[2]], None, "\ud83d [[4]]", float("nan"))
LINES = [json.dumps(row) for row in ROWS]


@pytest.mark.parametrize(
    "data",
    [
        "\r\n\r\n".join(LINES).encode("utf-8-sig"),
        "\n".join(reversed(LINES)).encode("utf-16"),
        "\n".join(LINES).replace("\\u2028", "\u2028").encode(),
        json.dumps(ROWS, indent=2).encode(),
    ],
    ids=["windows", "powershell", "line separator", "array"],
)
def test_files_as_people_save_them(score, data):
    Path("replies.jsonl").write_bytes(data)
    assert score().json["verdicts"] == {"correct": 3, "error": 2}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"{LINES[0]}\n{LINES[0]}", ["line 2", "already has a reply", "line 1"]),
        (f'{LINES[0]}\n{{"id": "t', ["line 2", "cut off"]),
        ('{"id": "t1", "answer": "[[1]]"}', ["line 1", '"reply"']),
        ('{"id": "t1", "reply": ["[[0]]", "[[1]]"]}', ["line 1", "ID#2"]),
        ('{"custom_id": "t1", "body": {}}', ["line 1", "not its output"]),
        ("\n", ["no replies"]),
        ('{"id": "t1", "reply": {"candidates": [{"finishReason": "MAX_TOKENS"}]}}', ["line 1", "final text"]),
        ('{"id": "t1", "reply": {"response": "[[1]]", "done_reason": "length"}}', ["line 1", "final text"]),
        ('{"id": "t1", "reply": [{"type": "thinking", "thinking": "[[1]]"}]}', ["line 1", "final text"]),
        ('{"id": "t1", "reply": [{"role": "user", "content": "[[1]]"}]}', ["line 1", "final text"]),
    ],
)
def test_a_bad_file_gets_one_line(score, text, words):
    Path("replies.jsonl").write_text(text)
    score("-o", "run").refused("replies.jsonl", *words)
    assert not Path("run").exists()


def test_reasoning_and_cut_off_text_in_saved_objects_are_not_answers(score):
    rows = replies(completion("[[1]]", "length").body, {"content": None, "reasoning": "[[2]]"}, "[[3]]")
    write_rows("replies.jsonl", [*rows[:2], rows[2] | {"finish_reason": "length"}])
    assert score("--limit", 3).json["verdicts"] == {"truncated": 2, "error": 1}


@pytest.mark.parametrize(
    ("row", "verdict"),
    [
        ({"reply": "[[1]]", "Finish Reason": "length"}, "truncated"),
        ({"reply": "[[1]]", "finish_reason": {"type": "length", "length": 5}}, "truncated"),
        ({"reply": "[[1]]", "finish_reason": {"type": "stop", "matched": 2}}, "correct"),
        ({"reply": "[[1]]", "finishReason": 2}, "error"),
        ({"reply": "[[1]]", "Error": "timed out"}, "error"),
        ({"reply": None, "finish_reason": "length"}, "truncated"),
        ({"reply": {"content": "[[1]]", "finish_reason": "length"}}, "truncated"),
        ({"reply": {"content": None, "finish_reason": "content_filter"}}, "refused"),
        ({"reply": {"message": {"content": "[[1]]"}, "finish_reason": "length"}}, "truncated"),
        ({"reply": {"message": {"content": "[[1]]", "thinking": "[[0]]"}, "done_reason": "stop"}}, "correct"),
        ({"reply": {"choices": [{"message": {"content": "[[1]]"}}]}, "finish_reason": "length"}, "truncated"),
        ({"reply": {"reasoning": 'Its "role": none', "output": [[1]]}}, "correct"),
    ],
)
def test_an_ending_counts_wherever_and_however_it_was_saved(score, row, verdict):
    write_rows("replies.jsonl", [{"id": problem_id(1)} | row])
    assert score("--limit", 1).json["verdicts"] == {verdict: 1}


def test_a_kept_run_is_not_mistaken_for_that_of_other_replies(score):
    write_rows("replies.jsonl", replies("[[1]]"))
    assert score("-o", "run").json == score("-o", "run").json
    write_rows("replies.jsonl", replies("[[0]]"))
    score("-o", "run").refused("replies", "--overwrite")


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_a_batch_file_holds_the_requests_that_a_live_run_sends(cli, server, evaluate, api):
    options = ("--api", api, "--max-tokens", 9, "--seed", 1, "--reasoning-effort", "high", "--limit", 2)
    evaluate(*options, "--retries", 0)
    cli("prompts", "tasks.jsonl", "--batch", "--model", "m", *options, "-o", "batch.jsonl")
    for request in server.requests:
        request.body.pop("max_tokens", None)  # a batch cannot be sent again without the name that OpenAI refuses
    assert read_rows("batch.jsonl") == [
        {"custom_id": problem_id(k), "method": "POST", "url": request.path, "body": request.body}
        for k, request in enumerate(server.requests, 1)
    ]
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("limit", "value", "sizes"), [("MOST_BATCH_REQUESTS", 2, [2, 2, 1]), ("MOST_BATCH_BYTES", 9, [1] * 5)]
)
def test_a_batch_is_split_at_its_limits(cli, monkeypatch, limit, value, sizes):
    monkeypatch.setattr(f"causalarc.commands.prompts.{limit}", value)
    cli("prompts", write_tasks(5), "--batch", "--model", "m", "-o", "b.jsonl")
    assert [len(read_rows(f"b-{k}.jsonl" if k > 1 else "b.jsonl")) for k in range(1, len(sizes) + 1)] == sizes


def test_a_batchs_failures_are_errors_until_a_second_batch_mends_them(score):
    output = {"output": [{"type": "message", "content": [{"type": "output_text", "text": "[[5]]"}]}]}
    rows = [
        batch_row(5, output),
        batch_row(1, completion("[[1]]").body),
        batch_row(2, completion("[[2]]", "length").body),
        batch_row(3, {"error": {"message": "overloaded"}}, 500),
        batch_row(4, error={"code": "batch_expired", "message": "too late"}),
    ]
    write_rows("replies.jsonl", rows)
    done = score()
    assert (done.status, done.json["verdicts"]) == (1, {"correct": 2, "truncated": 1, "error": 2})
    write_rows("more.jsonl", [batch_row(k, completion(f"[[{k}]]").body) for k in (3, 4)])
    done = score("--replies", "more.jsonl", "--price", "10000,0", "--limit", 4)
    assert (done.status, done.json["correct"], done.json["solver"], done.json["cost"]) == (0, 3, "stub-2026", 4)


@pytest.mark.parametrize("written", [float, str])
def test_a_batch_that_went_through_a_data_frame(score, written):
    write_rows("replies.jsonl", [batch_row(1, completion("[[1]]", tokens=(written(7), written(3))).body, written(200))])
    summary = score().json
    assert (summary["correct"], summary["usage"]) == (1, {"calls": 1, "input_tokens": 7, "output_tokens": 3})


def test_replies_to_tasks_without_answers_are_never_called_wrong(cli):
    write(".", {"challenges.json": challenges(2, 3), "r.jsonl": {"id": "t2:ar0:all", "reply": "[[2]]"}})
    refused = cli("score", "challenges.json", "--replies", "r.jsonl")
    assert refused.status == 2
    assert "no solutions" in refused.err.splitlines()[-1]
    done = cli("score", "challenges.json", "--replies", "r.jsonl", "-o", "run")
    assert (done.status, "1 problems have no reply." in done.err, "wrong" in done.out + done.err) == (0, True, False)
