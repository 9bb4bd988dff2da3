"""Servers with a known tokenizer and a known context, which say nothing of what they cut."""

from os.path import commonprefix
from pathlib import Path

import pytest

from causalarc import Endpoint, InputError
from tests.evaluators.support import read_rows, write_rows
from tests.stub_server import completion, failure


def serving(context=10**6, keeps=None, per_token=1.0, hides_cached=False, ollama=False, reply_tokens=5):
    """A token is `per_token` characters. A prompt past the context loses whole turns, then all but `keeps` tokens."""
    seen = [""]

    def answer(request):
        turns = [message["content"] for message in request.body["messages"]]
        while len(turns) > 1 and len("".join(turns)) / per_token > context:
            turns.pop(0)
        text = "".join(turns)
        count = int(len(text) / per_token)
        if count > context:
            count = keeps or context
        elif hides_cached:
            count -= int(max(len(commonprefix([text, earlier])) for earlier in seen) / per_token)  # noqa: RUF071
            seen.append(text)
        done = completion("[[1]]", tokens=(count, min(reply_tokens, request.body.get("max_tokens", 10**6))))
        done.body["system_fingerprint"] = "fp_ollama" if ollama else None
        return done

    return answer


def prompt(characters):
    return [{"role": "user", "content": ("1,2," * characters)[:characters]}]


@pytest.mark.parametrize(
    ("length", "kind"),
    [
        (5957, {"context": 4096}),
        (4100, {"context": 4096}),
        (4100, {"context": 4096, "keeps": 2050}),
        (5100, {"context": 5000}),
        (9000, {"context": 3333}),
        (3340, {"context": 3333, "ollama": True}),
        (820, {"context": 512}),
        (17000, {"context": 4096, "per_token": 4}),
    ],
)
def test_a_cut_prompt_stops_the_run_also_after_one_that_fits(server, length, kind):
    server.script, model = serving(**kind), Endpoint("m", server.url)
    assert model.chat(prompt(kind["context"] * 3 // 4)).text == "[[1]]"
    with pytest.raises(InputError, match="OLLAMA_CONTEXT_LENGTH"):
        model.chat(prompt(length))
    model.close()
    server.script = serving(**kind | {"context": 10**6})
    assert model.chat(prompt(length)).text == "[[1]]"


@pytest.mark.parametrize("keeps", [None, 2050])
@pytest.mark.parametrize("length", [2050, 2048, 4000, 4060, 4090, 4095])
def test_a_prompt_that_fits_is_not_taken_for_cut(server, length, keeps):
    server.script = serving(4096, keeps, ollama=True, reply_tokens=1)
    reply = Endpoint("m", server.url).chat(prompt(length))
    assert (reply.text, reply.lapse) == ("[[1]]", None)


@pytest.mark.parametrize(
    ("kind", "most_probes"), [({}, 0), ({"per_token": 2}, 1), ({"per_token": 3.7}, 1), ({"hides_cached": True}, 2)]
)
def test_an_honest_server_is_never_stopped_and_seldom_probed(server, kind, most_probes):
    server.script, model = serving(**kind), Endpoint("m", server.url)
    lengths = [5300, 7110, 12345, 12345, 6200, 9100, 12340]
    assert [model.chat(prompt(length)).text for length in lengths] == ["[[1]]"] * len(lengths)
    assert len(server.requests) - len(lengths) <= most_probes


def test_a_server_that_refuses_the_longer_probe_is_honest(server):
    honest = serving()
    server.script = lambda request: failure(400, "prompt is too long") if request.prompt[4096:] else honest(request)
    assert Endpoint("m", server.url).chat(prompt(4096)).text == "[[1]]"


def test_a_conversation_that_lost_its_first_turn_was_cut(server):
    server.script = serving(512, ollama=True)
    with pytest.raises(InputError, match="cut a prompt"):
        Endpoint("m", server.url).chat([*prompt(820), {"role": "assistant", "content": "[[2]]"}, *prompt(30)])


@pytest.mark.parametrize("keeps", [None, 2050])
@pytest.mark.parametrize(("reply_tokens", "lapse"), [(1000, None), (1090, None), (1110, "truncated")])
def test_a_reply_that_outgrew_the_context_counts_as_cut_off(server, keeps, reply_tokens, lapse):
    server.script = serving(4096, keeps, ollama=True, reply_tokens=reply_tokens)
    assert Endpoint("m", server.url).chat(prompt(3000)).lapse == lapse


def test_no_worker_scores_or_stores_a_cut_prompt(server, evaluate):
    grid = [[1, 2] * 15] * 30
    tasks = [{"id": f"t{k}", "train": [{"input": grid, "output": grid}] * 2} for k in range(8)]
    write_rows("tasks.jsonl", [task | {"test": [{"input": [[k]], "output": [[1]]}]} for k, task in enumerate(tasks)])
    server.script = serving(4096, 2050)
    evaluate("--workers", 4, "--cache").refused("cut a prompt", "2,050", "OLLAMA_CONTEXT_LENGTH")
    assert not Path("run/results.jsonl").read_text()
    assert {call["reply"]["text"] for call in read_rows("run/calls.jsonl")} == {None}
    assert len(server.requests) <= 4 + 2
    server.script, server.requests[:] = serving(), []
    assert evaluate("--cache").json["correct"] == 8
    assert len(server.requests) >= 8
