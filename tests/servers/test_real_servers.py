"""What `evaluate` makes of Ollama and llama.cpp. The model's tokenizer spends two tokens on a cell, with its comma."""

import json
import random
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass

import pytest

import causalarc
from causalarc.models.chat import NoToolsError
from tests.evaluators.support import read_rows
from tests.servers.conftest import MODEL

pytestmark = pytest.mark.real_server


@dataclass
class Evaluated:
    status: int
    err: str
    verdicts: list[str]
    replies: list[dict]  # those that count, without the run's own tests of the server


@pytest.fixture(params=["ollama", "llama_cpp"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def evaluate(tmp_path):
    """Asks about `n` tasks, each of which shows three grids of this shape."""

    def run(server, shape, *options, n=1, out="run"):
        draw, (rows, columns) = random.Random(str(shape)), shape
        grids = ([draw.choices(range(10), k=columns) for _ in range(rows)] for _ in range(3 * n))
        tasks = [
            {"train": [{"input": a, "output": b}], "test": [{"input": c, "output": c}]}
            for a, b, c in zip(grids, grids, grids, strict=True)
        ]
        (tmp_path / "tasks.json").write_text(json.dumps(tasks))
        words = ["tasks.json", "--model", server.model, "--base-url", server.url, "--temperature", 0, "-o", out]
        command = [sys.executable, "-m", "causalarc", "evaluate", *map(str, [*words, *options])]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
        logs = (tmp_path / out / name for name in ("results.jsonl", "calls.jsonl"))
        results, calls = (read_rows(log) if log.exists() else [] for log in logs)
        replies = [call["reply"] for call in calls if not call.get("discarded")]
        return Evaluated(done.returncode, done.stderr, [result["verdict"] for result in results], replies)

    return run


@pytest.mark.parametrize("rows", [3, 10], ids=["just over", "far over"])
def test_a_prompt_that_ollama_cuts_stops_the_run_and_names_the_setting(ollama, evaluate, rows):
    done = evaluate(ollama, (rows, 20), "--max-tokens", 2, "--workers", 1, n=3)
    assert (done.status, done.verdicts, done.replies) == (2, [], []), done.err
    assert "OLLAMA_CONTEXT_LENGTH" in done.err.splitlines()[-1]


def test_a_prompt_that_llama_cpp_refuses_is_an_error_that_names_the_context(llama_cpp, evaluate):
    done = evaluate(llama_cpp, (3, 20), "--max-tokens", 2, n=3)
    assert (done.status, done.verdicts, done.replies) == (1, ["error"] * 3, []), done.err
    assert f"context size ({llama_cpp.context} tokens)" in done.err


def test_a_prompt_that_fits_is_answered_also_when_the_server_has_it_cached(server, evaluate):
    for out in ("first", "again"):
        done = evaluate(server, (2, 20), "--max-tokens", 2, out=out)
        assert done.status == 0, done.err
        [reply] = done.replies
        assert reply["text"]
        assert 0.75 * server.context < reply["usage"]["input_tokens"] < server.context


def test_a_prompt_that_only_just_fits_is_not_taken_for_cut(ollama, evaluate):
    done = evaluate(ollama, (2, 28), "--max-tokens", 1)
    assert done.status == 0, done.err
    assert ollama.context - 6 < done.replies[0]["usage"]["input_tokens"] < ollama.context


def test_the_token_limit_holds(server, evaluate):
    done = evaluate(server, (1, 20), "--max-tokens", 5)
    assert (done.status, done.verdicts) == (0, ["truncated"]), done.err
    assert [reply["usage"]["output_tokens"] for reply in done.replies] == [5]


def test_four_workers_finish_on_a_context_that_holds_one_prompt(server, llama_cpp, evaluate):
    before = len(server.log())
    done = evaluate(server, (1, 20), "--max-tokens", 8, "--workers", 4, n=6)
    assert done.status == 0, done.err
    assert [reply["usage"]["input_tokens"] > server.context / 2 for reply in done.replies] == [True] * 6
    if server is llama_cpp:  # Ollama queues requests instead
        assert "Context size has been exceeded" in server.log()[before:]


def lab_episode(url, folder, **sampling):
    """The summary of one episode, and the conversation before its last question."""
    tasks = causalarc.generate("circuit", n=1, options={"level": 1})
    model = causalarc.Endpoint(MODEL, url, temperature=0, **sampling)
    run = causalarc.evaluate(tasks, model, folder, settings=["lab"], experiments=2)
    return run.summary, [result for _, result in run.records()][-1].conversation


def test_an_episode_in_the_lab_by_tool_calls(llama_cpp_with_tools, tmp_path):
    """So small a model calls no tool unasked. Biases open a call, favour `observe`, and end the turn (token 2)."""
    bias = [["@", 50], ["observe", 25], [2, 80], ["\n", False], ["\n\n", False]]
    forced = {"tool_choice": "required", "parallel_tool_calls": False, "logit_bias": bias}
    summary, conversation = lab_episode(llama_cpp_with_tools, tmp_path, max_tokens=64, extra=forced)
    assert (summary["unfinished"], summary["lab"]["actions"]) == (0, ["tools"])
    assert summary["lab"]["experiments"] >= 1
    results = [message for message in conversation if message["role"] == "tool"]
    assert any("Case 1, new" in result["content"] for result in results)
    assert "Question" in results[-1]["content"]


def test_ollama_says_that_a_model_has_no_tools_in_words_that_are_understood(ollama):
    asking = {"role": "user", "content": "Go.", "tools": [{"name": "observe", "parameters": {"type": "object"}}]}
    with closing(causalarc.Endpoint(MODEL, ollama.url)) as model, pytest.raises(NoToolsError):
        model.chat([asking])
