"""The first stage, as seen in the requests that are really sent."""

import json
import re
import threading
import time
from pathlib import Path

import pytest

import causalarc
from causalarc import Endpoint, InputError, Run, Solver
from causalarc.methods.perception.perceivers import PROMPTS, ModelPerceiver, Perceiver
from causalarc.methods.perception.two_stage import TwoStage
from causalarc.prompts.cases import Composer
from causalarc.solvers.model import ModelSolver
from tests.evaluators.support import read_rows
from tests.perception.support import (
    acre_task,
    is_perception,
    logo_task,
    mirror_tasks,
    pngs_in,
    read_grid,
    seeing,
    words_in,
)
from tests.stub_server import StubServer, completion, failure


def stages(server):
    return [[r for r in server.requests if is_perception(r) == first] for first in (True, False)]


def described(content):
    return re.findall(r"<description>\nI see (.*)\n</description>", words_in(content))


@pytest.mark.parametrize("make", [lambda: causalarc.generate(worlds="drift", n=1)[0], acre_task, logo_task])
def test_a_perceiver_is_sent_one_image_and_the_fixed_prompt_and_nothing_else(server, make):
    task, server.script = make(), lambda request: "Something."
    causalarc.evaluate([task], Endpoint("w", server.url), perceiver=Endpoint("g", server.url))
    pictures = {(p.png, p.kind, p.side): p for c in Composer(images=True).cases([task]) for p in c.problem.pictures}
    allowed = [
        {"model": "g", "messages": [{"role": "user", "content": [p.part(), {"type": "text", "text": PROMPTS[k[1:]]}]}]}
        for k, p in pictures.items()
    ]
    assert [request.body for request in server.requests if request.body["model"] == "g"] == allowed
    assert len({str(request.headers | {"content-length": 0}) for request in server.requests}) == 1
    assert not re.search(r"\b(rule|positive|negative|example|light up|intervention)", str(PROMPTS), re.IGNORECASE)


def test_the_reasoner_gets_each_picture_with_its_description_and_the_answer_is_never_described(evaluate, server):
    assert evaluate("--perceiver", "g").json["correct"] == 3
    perceptions, reasonings = stages(server)
    seen = [read_grid(*pngs_in(request.prompt))[0] for request in perceptions]
    assert seen == [[1, 2, 3], [3, 2, 1], [4, 5, 6], [6, 5, 4], [1, 0], [2, 0], [3, 0]]
    assert ["an output grid" in words_in(request.prompt) for request in perceptions[:3]] == [False, True, False]
    for request, (_, result) in zip(reasonings, Run("run").records(), strict=True):
        grids = [json.dumps(read_grid(png)) for png in pngs_in(request.prompt)]
        assert described(request.prompt) == grids
        assert words_in(request.prompt).count("<image>\n<description>") == 5
        assert [one["text"] for one in result.evidence["descriptions"]] == [f"I see {grid}" for grid in grids]


def test_descriptions_alone_are_plain_text(evaluate, server):
    evaluate("--perceiver", "g", "--descriptions-only")
    text = stages(server)[1][0].prompt
    assert text.startswith("You are not shown the pictures.")
    assert "Input:\n<description>\nI see [[1, 2, 3]]\n</description>\nOutput:\n<description>\nI see [[3, 2, 1]]" in text


def test_each_image_is_described_once_across_threads_even_without_the_cache(evaluate, server):
    together, busy = [], set()

    def slowly(request):
        busy.add(threading.get_ident())
        time.sleep(0.02)
        together.append(len(busy) * is_perception(request))
        busy.discard(threading.get_ident())
        return seeing(request)

    server.script = slowly
    mirror_tasks(8)
    summary = evaluate("--perceiver", "g", "--workers", 8, "--no-cache").json
    assert [len(some) for some in stages(server)] == [12, 8]
    assert (summary["correct"], summary["models"]["g"]["calls"]) == (8, 12)
    assert max(together) > 1


def test_a_second_reasoner_pays_nothing_for_descriptions(evaluate, server):
    prices = ("--price", "1000,0", "--price", "g=0,100000")  # 0.1 for an answer, and 1 for a description
    plan = evaluate("--perceiver", "g", "--dry-run", "--max-tokens", 5, "--perceiver-max-tokens", 300, *prices).json
    assert (plan["requests"], plan["most"]["output_tokens"], server.requests) == (10, 7 * 300 + 3 * 5, [])
    bare = evaluate("--images", "--dry-run").json["input_tokens"]
    assert plan["most"]["cost"] - 7 * 30 == pytest.approx((bare + 15 * 300) / 1000, abs=0.3)

    first = evaluate("--perceiver", "g", "--cache", *prices).json
    assert (first["models"]["g"]["calls"], first["models"]["w"]["calls"]) == (7, 3)
    assert first["cost"] == pytest.approx(7.3)
    server.requests.clear()
    second = ("--perceiver", "g", "--temperature", 1, "--max-tokens", 99, "--cache", *prices)
    plan = evaluate(*second, "--dry-run", model="other", out="second").json
    assert (plan["requests"], plan["reused"]) == (3, 7)
    assert evaluate(*second, "--budget", 0.5, model="other", out="second").json["correct"] == 3
    assert [request.body["model"] for request in server.requests] == ["other"] * 3


@pytest.mark.parametrize("cache", [pytest.param(("--cache",), marks=pytest.mark.slow), ()])
def test_a_resumed_run_neither_asks_for_nor_counts_a_description_twice(evaluate, server, cache):
    failing = {1, 3}

    def script(request):
        fails = not is_perception(request) and read_grid(pngs_in(request.prompt)[-1])[0][0] in failing
        return failure(500) if fails else seeing(request)

    server.script = script
    for errors in (2, 1, 0):
        summary = evaluate("--perceiver", "g", "--retries", 0, *cache).json
        assert (summary["errors"], summary["models"]["g"]["calls"], len(stages(server)[0])) == (errors, 7, 7)
        failing = failing - {min(failing, default=0)}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (completion(""), "is empty"),
        pytest.param(completion(None), "is empty", marks=pytest.mark.slow),
        pytest.param(completion("<think>A grid.</think> \n"), "is empty", marks=pytest.mark.slow),
        pytest.param(completion("<think>A grid"), "cut off", marks=pytest.mark.slow),
        (completion("I see", "length"), "cut off"),
        (completion(None, refusal="No."), "refused"),
        pytest.param(failure(400, "content_policy_violation"), "refused", marks=pytest.mark.slow),
        pytest.param(failure(503, "busy"), "busy", marks=pytest.mark.slow),
    ],
)
def test_a_failed_description_is_an_error_and_is_asked_for_again(evaluate, server, answer, cause):
    server.script = lambda request: answer if read_grid(pngs_in(request.prompt)[0]) == [[2, 0]] else seeing(request)
    done = evaluate("--perceiver", "g", "--retries", 0)
    assert (done.status, done.json["verdicts"]) == (1, {"correct": 2, "error": 1})
    assert re.search(f"g could not describe a picture: .*{cause}", done.err)
    assert len(stages(server)[1]) == 2

    server.script = seeing
    server.requests.clear()
    assert evaluate("--perceiver", "g").json["correct"] == 3
    assert [len(some) for some in stages(server)] == [1, 1]
    assert [call["reply"]["text"] for call in read_rows("run/calls.jsonl")][-2] == "I see [[2, 0]]"


def test_reasoning_is_no_part_of_a_description(evaluate, server):
    server.script = lambda request: "<think>Perhaps a mirror.</think>\n" + seeing(request)
    evaluate("--perceiver", "g")
    assert described(stages(server)[1][0].prompt)[0] == "[[1, 2, 3]]"
    assert "mirror" not in words_in(stages(server)[1][0].prompt)


@pytest.mark.parametrize(("own", "key"), [((), "none"), (("--perceiver-api-key-env", "OTHER"), "the-other-key")])
def test_another_endpoint_has_its_own_options_and_never_the_reasoners_key(evaluate, server, monkeypatch, own, key):
    monkeypatch.setenv("OPENAI_API_KEY", "the-first-key")
    monkeypatch.setenv("OTHER", "the-other-key")
    with StubServer(seeing) as other:
        chosen = ("--perceiver-base-url", other.url, "--perceiver-max-tokens", 77, "--perceiver-extra", "top_k=3")
        assert evaluate("--perceiver", "g", *chosen, *own, "--seed", 1, "--extra", "a=1").json["correct"] == 3
    for stub, count, fields, token in [
        (server, 3, {"model": "w", "seed": 1, "a": 1}, "the-first-key"),
        (other, 7, {"model": "g", "max_completion_tokens": 77, "max_tokens": 77, "top_k": 3}, key),
    ]:
        assert [r.body | {"messages": 0} for r in stub.requests] == [fields | {"messages": 0}] * count
        assert {request.headers["authorization"] for request in stub.requests} == {f"Bearer {token}"}
    assert not any(b"-key" in path.read_bytes() for path in Path("run").iterdir())
    evaluate("--perceiver", "g", "--seed", 1, "--extra", "a=1").refused("differs in its setting perceiver_base_url")


@pytest.mark.slow
def test_on_one_endpoint_the_stages_share_its_key_and_its_rate(evaluate, server, monkeypatch):
    monkeypatch.setenv("MINE", "the-first-key")
    evaluate("--perceiver", "w", "--api-key-env", "MINE", "--rpm", 1500, "--limit", 1)
    assert {request.headers["authorization"] for request in server.requests} == {"Bearer the-first-key"}
    started = time.monotonic()
    evaluate("--perceiver", "w", "--rpm", 1500, "--limit", 1, "--no-cache", out="timed")
    assert server.requests[-1].time - started >= 5 * 0.04


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--descriptions-only"], "--descriptions-only goes with --perceiver"),
        (["--perceiver-seed", 1], "--perceiver-seed goes with --perceiver"),
        (["--perceiver", "exact", "--perceiver-seed", 1], "goes with a model as the perceiver"),
        (["--perceiver", " "], "--perceiver needs a name"),
        (["--perceiver", "g", "--perceiver-base-url", "localhost"], "--perceiver-base-url must be an address"),
        (["--perceiver", "g", "--perceiver-api-key-env", "UNSET"], "--perceiver-api-key-env names is not set"),
        (["--perceiver", "g", "--price", "1,1", "--budget", 1], "needs a price for g"),
    ],
)
def test_bad_options(evaluate, options, message):
    evaluate(*options).refused(message)


def test_a_perceiver_needs_pictures_and_a_reader_of_prompts(cli):
    tasks = mirror_tasks(1)
    cli("evaluate", tasks, "--solver", "copy-input", "--perceiver", "exact", "-o", "run").refused("goes with --model")
    with pytest.raises(InputError, match="make them with images=True"):
        causalarc.evaluate(tasks, TwoStage(Turning(None), "exact"))
    with pytest.raises(InputError, match="no picture has the kind and side"):
        ModelPerceiver(Endpoint("g", "http://127.0.0.1:9/v1"), {"grid": "Describe it."})


class Turning(Solver):
    """Asks about the question turned upright, as AugARC would."""

    name = "turning"

    def __init__(self, solver):
        self.solver = solver

    def solve(self, problem, attempts):
        query = type(problem.query)([[cell] for cell in problem.query.input[0]])
        return self.solver.solve(problem.reworded(query=query).reworded(examples=problem.examples[1:]), attempts)


@pytest.mark.parametrize("outside", [True, False])
@pytest.mark.parametrize("only", [True, False])
def test_a_problem_that_is_worded_again_is_described_again(server, tmp_path, outside, only):
    reasoner, eyes = ModelSolver(Endpoint("w", server.url)), Endpoint("g", server.url)
    solver = TwoStage(Turning(reasoner), eyes, only) if outside else Turning(TwoStage(reasoner, eyes, only))
    [(_, result)] = causalarc.evaluate(mirror_tasks(1, tmp_path / "t.jsonl"), solver, images=True).records()
    [request] = stages(server)[1]
    assert described(request.prompt) == ["[[4, 5, 6]]", "[[6, 5, 4]]", "[[1], [0]]"]
    assert (len(pngs_in(request.prompt)), words_in(request.prompt).count("picture alone")) == (3 * (not only), 1)
    assert result.evidence["descriptions"][-1]["text"] == "I see [[1], [0]]"


def test_augarc_describes_each_turn_and_turns_the_answers_back(evaluate, server, cli):
    done = evaluate("--perceiver", "w", "--augarc", "--limit", 1)
    assert ([len(some) for some in stages(server)], done.json["usage"]["calls"]) == ([15, 3], 18)
    for request in stages(server)[1]:
        assert described(request.prompt) == [json.dumps(read_grid(png)) for png in pngs_in(request.prompt)]
    [(_, result)] = Run("run").records()
    assert [attempt.value for attempt in result.attempts] == [[[0, 1]], [[1, 0]], [[1, 0]]]
    assert result.evidence["turns"]["90"]["descriptions"][-1]["text"] == "I see [[1], [0]]"
    assert "augarc(w), described by itself" in cli("report", "run").out


@pytest.mark.slow
def test_checked_prompts_keep_their_instructions(evaluate, server):
    assert evaluate("--perceiver", "g", "--checked", "--limit", 1).status == 0
    [(asked, _)] = Run("run").records()
    sent = words_in(stages(server)[1][0].prompt).partition("\n\n")[2]
    assert "<demos>" in sent
    assert re.sub(r"\n<description>\n.*\n</description>", "", sent) == words_in(asked.messages[0]["content"])


def test_a_perceiver_of_ones_own_may_not_be_silent(tmp_path):
    class Silent(Perceiver):
        name = "silent"

        def describe(self, picture):
            return " "

    run = causalarc.evaluate(mirror_tasks(1, tmp_path / "t.jsonl"), lambda problem: [[0, 1]], perceiver=Silent())
    [(_, result)] = run.records()
    assert (result.verdict, result.error) == ("error", "silent could not describe a picture: the description is empty")
