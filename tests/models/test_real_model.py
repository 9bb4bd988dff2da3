"""SmolLM2-135M-Instruct, behind a real server and in this process."""

import os
import sys
from importlib.util import find_spec

import pytest

import causalarc
from causalarc.models.chat import ChatError
from causalarc.models.costs import estimate_prompt
from tests.evaluators.support import write_tasks
from tests.served import served

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
GREETING = [{"role": "user", "content": "Say hello."}]
TOO_LONG = [{"role": "user", "content": "1," * 5000}]


@pytest.fixture(scope="module")
def extra():
    if missing := [name for name in ("torch", "transformers", "uvicorn") if not find_spec(name)]:
        stop = pytest.fail if os.environ.get("CAUSALARC_REQUIRE_EXTRAS") == "1" else pytest.skip
        stop(f"the extra `local` is not installed: no {missing[0]}")


@pytest.fixture(scope="module")
def url(extra, tmp_path_factory):
    with served(NAME, tmp_path_factory.mktemp("serve")) as address:
        yield address


@pytest.mark.real_model
def test_a_served_model_and_the_same_weights_in_process_agree(url, cli):
    """One test, so that parallel workers do not each start a server."""
    tasks = causalarc.generate(worlds="two-panel-gate", n=1)
    causalarc.save(tasks, "tasks.jsonl")
    options = ("tasks.jsonl", "--demos", "l1", "--pairs", 1, "--max-tokens", 8, "--json")
    done = cli("evaluate", *options, "--model", NAME, "--base-url", url, "-o", "served")
    assert (done.status, done.json["errors"], list(done.json["by_rung"])) == (0, 0, ["L1", "L2", "L3"]), done.err
    records = list(causalarc.Run("served").records())
    for asked, result in records:
        assert result.attempts[0].reply
        assert 0 < result.usage["output_tokens"] <= 8
        assert estimate_prompt(asked.messages) == pytest.approx(result.usage["input_tokens"], rel=0.2)

    local = cli("evaluate", *options, "--setting", "ar", "--model", f"hf:{NAME}", "-o", "local")
    assert local.status == 0, local.err
    [(_, in_process)] = causalarc.Run("local").records()
    assert in_process == records[0][1].model_copy(update={"models": in_process.models})

    # This server drops the images of a model that takes none, and says nothing.
    drawn = ("--images", "--setting", "ar", "--model", NAME, "--base-url", url, "-o", "blind")
    assert "its server is dropping them" in cli("evaluate", *options, *drawn).err

    chat, responses = (causalarc.Endpoint(NAME, url, api=api, max_tokens=4) for api in ("chat", "responses"))
    with pytest.raises(ChatError, match="8192"):
        chat.chat(TOO_LONG)
    assert responses.chat(GREETING).text == chat.chat(GREETING).text
    cli("evaluate", *options, "--model", "other", "--base-url", url, "-o", "wrong").refused("400", NAME)


@pytest.mark.real_model
def test_local_weights_sample_by_seed_and_fail_only_a_long_prompt(extra):
    model = causalarc.LocalModel(NAME, temperature=2.0, seed=1, max_tokens=6, traffic=causalarc.Traffic(cache=False))
    first, second, again = (model.chat(GREETING, attempt).text for attempt in (0, 1, 0))
    assert first == again != second
    with pytest.raises(ChatError, match="at most 8192"):
        model.chat(TOO_LONG)


def test_without_the_extra_the_message_says_how_to_get_it(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    cli("evaluate", write_tasks(1), "--model", f"hf:{NAME}", "-o", "run").refused("causalarc[local]")
