import os
from pathlib import Path

import pytest

import causalarc
from causalarc import Endpoint, Model, Reply, Solution, Solver, Traffic
from causalarc.models.costs import image_sizes
from causalarc.problems.pictures import data_url, image_part
from causalarc.solvers.model import attempt_of
from tests.evaluators.support import asked_about, read_rows, right_answer, write_tasks
from tests.labels.support import png
from tests.stub_server import StubServer, completion, failure, in_turn


def picture(data):
    return [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": f"data:image/png;base64,{data}"}}]}]


def test_any_one_change_is_a_miss_and_an_exact_repeat_is_a_hit(server):
    server.script = lambda request: "[[1]]"
    with StubServer() as elsewhere:

        def sent(name="m", url=server.url, image="AA", attempt=0, **options):
            before = len(server.requests + elsewhere.requests)
            Endpoint(name, url, traffic=Traffic(cache=True), **options).chat(picture(image), attempt)
            return len(server.requests + elsewhere.requests) - before

        changes = [{}, {"name": "n"}, {"url": elsewhere.url}, {"temperature": 0}, {"max_tokens": 9}, {"image": "AB"}]
        changes += [{"attempt": 1}, {"seed": 0}, {"reasoning_effort": "high"}, {"extra": {"top_p": 1}}]
        assert [sent(**change) for change in changes] == [1] * len(changes)
        assert [sent(**change, api_key="another-key") for change in changes] == [0] * len(changes)


def test_a_new_run_asks_the_weights_that_are_there_now(server, evaluate):
    assert evaluate("--cache", out="old").json["correct"] == 4
    server.script = lambda request: "[[0]]"
    assert (evaluate(out="new").json["correct"], len(server.requests)) == (0, 8)
    assert causalarc.evaluate("tasks.jsonl", Endpoint("m", server.url)).summary["correct"] == 0
    assert evaluate("--cache", out="shared").json["correct"] == 4


@pytest.mark.parametrize("cache", ["--cache", "--no-cache"])
def test_replicates_with_one_prompt_are_separate_draws(server, evaluate, cli, cache):
    options = "--limit", 1, "--replicates", 5, "--attempts", 2, "--temperature", 1, "--seed", 7
    evaluate(*options, cache)
    assert len({request.prompt for request in server.requests}) == 1
    assert len(seeds := {request.body["seed"] for request in server.requests}) == 10
    assert evaluate(*options, cache, "--dry-run").json["requests"] == 0
    cli("prompts", "tasks.jsonl", *options, "--batch", "--model", "m", "-o", "batch.jsonl")
    assert {row["body"]["seed"] for row in read_rows("batch.jsonl")} == seeds


@pytest.mark.parametrize(
    ("more", "billed"),
    [
        ({"total_tokens": 1100, "completion_tokens_details": {"reasoning_tokens": 60}}, (1000, 100)),
        ({"total_tokens": 11000}, (1000, 10000)),
        ({"total_tokens": 11000, "completion_tokens_details": {"reasoning_tokens": 9900}}, (1000, 10000)),
        ({"completion_tokens_details": {"reasoning_tokens": 9900}}, (1000, 10000)),
        ({"total_tokens": 1100, "prompt_tokens_details": {"cached_tokens": 900}}, (1000, 100)),
        ({"total_tokens": 2000, "prompt_tokens_details": {"cached_tokens": 900}}, (1900, 100)),
    ],
)
def test_every_billed_token_is_counted_once(server, more, billed):
    answer = completion("[[1]]", tokens=(1000, 100))
    answer.body["usage"] |= more
    server.script = lambda request: answer
    usage = Endpoint("m", server.url).chat([{"role": "user", "content": "hello"}]).usage
    assert (usage["input_tokens"], usage["output_tokens"]) == billed


def test_replies_that_break_off_are_paid_for_and_never_reused(server, evaluate):
    options = "--price", "1000,10000", "--retries", 0, "--cache"  # each reply costs 0.2
    server.script = lambda request: completion("[[1]]", "aborted")
    for _ in range(2):
        assert (evaluate(*options, "--budget", 0.3).status, len(server.requests)) == (1, 2)
    server.script = right_answer
    done = evaluate(*options)
    assert (done.json["correct"], done.json["cost"], len(server.requests)) == (4, pytest.approx(1.2), 6)


def test_attempts_replay_in_their_order(server, evaluate):
    server.script = in_turn("[[1]]", "[[2]]", "[[3]]")
    for out in ("first", "second"):
        evaluate("--limit", 1, "--attempts", 3, "--cache", out=out)
        [result] = read_rows(f"{out}/results.jsonl")
        assert [attempt["value"] for attempt in result["attempts"]] == [[[1]], [[2]], [[3]]]
    assert len(server.requests) == 3


def test_a_failure_is_never_cached(server, evaluate):
    server.script = lambda request: failure(500) if asked_about(request) == 2 else right_answer(request)
    assert evaluate("--cache", out="one").status == 1
    server.script, server.requests[:] = right_answer, []
    two, three = evaluate("--cache", out="two"), evaluate("--cache", out="three")
    assert list(map(asked_about, server.requests)) == [2]
    assert (three.status, three.json["correct"], two.json["correct"]) == (0, 4, 4)
    assert "Reused 4 earlier replies" in three.err


def test_a_damaged_entry_is_a_miss_and_no_cache_asks_again(server, evaluate):
    evaluate("--cache", out="one")
    next(Path(os.environ["CAUSALARC_CACHE"]).rglob("*.json")).write_text('{"text": "[[')
    assert (evaluate("--cache", out="two").json["correct"], len(server.requests)) == (4, 5)
    assert (evaluate("--no-cache", out="three").json["correct"], len(server.requests)) == (4, 9)


def test_a_cache_that_cannot_be_written_costs_one_notice(evaluate, monkeypatch):
    monkeypatch.setenv("CAUSALARC_CACHE", "tasks.jsonl")
    done = evaluate("--cache")
    assert (done.json["correct"], done.err.count("cannot write to the cache")) == (4, 1)


def test_the_budget_stops_a_run_and_covers_all_its_sittings(server, evaluate):
    price = ("--price", "1000,10000")  # a reply of 100 and 10 tokens costs 0.2
    for _ in range(2):
        done = evaluate(*price, "--budget", 0.3)
        assert (done.status, done.json["correct"], done.json["errors"], len(server.requests)) == (1, 2, 2, 2)
        assert "raise --budget" in done.err
    done = evaluate("--budget", 5)
    assert (done.status, done.json["cost"], len(server.requests)) == (0, pytest.approx(0.8), 4)


def test_a_server_that_counts_no_tokens_cannot_outrun_the_budget(server, evaluate):
    server.script = lambda request: completion("[[1]]", tokens=None)
    done = evaluate("--price", "1,1", "--budget", 100)
    assert (done.status, done.json["cost"], len(server.requests)) == (1, None, 1)


def test_a_dry_run_counts_what_is_left_and_writes_nothing(server, evaluate):
    options = ("--attempts", 2, "--max-tokens", 50, "--price", "0,1000000")
    plan = evaluate(*options, "--dry-run").json
    assert (plan["problems"], plan["requests"], plan["most"]) == (4, 8, {"output_tokens": 400, "cost": 400})
    assert not server.requests
    assert not Path("run").exists()
    evaluate(*options, "--no-cache", "--budget", 25)
    plan = evaluate(*options, "--no-cache", "--dry-run").json
    assert (plan["requests"], plan["reused"], len(server.requests)) == (5, 3, 3)


class TwoStage(Solver):
    name = "two-stage"

    def __init__(self, url):
        self.first, self.second = Endpoint("eyes", url), Endpoint("brain", url)

    def solve(self, problem, attempts):
        self.first.chat(problem.messages)
        return Solution([attempt_of(problem.form, self.second.chat(problem.messages))])


def test_a_solver_with_several_models_is_logged_and_priced_with_no_code_of_its_own(server, tmp_path):
    tasks, prices = write_tasks(3, tmp_path / "t.jsonl"), {"eyes": (1e4, 0), "brain": (0, 2e5)}
    run = causalarc.evaluate(tasks, TwoStage(server.url), workers=3, prices=prices)
    assert run.summary["usage"] == {"calls": 6, "input_tokens": 600, "output_tokens": 60}
    assert run.summary["cost"] == pytest.approx(3 * (1 + 2))
    assert sorted(call["model"] for call in read_rows(run.path / "calls.jsonl")) == ["brain"] * 3 + ["eyes"] * 3


def test_a_users_own_model_is_counted_but_never_shares_the_cache(tmp_path):
    class Fixed(Model):
        name = "mine"

        def __init__(self, text):
            self.text = text

        def chat(self, messages, attempt=0):
            return Reply(self.text, usage={"input_tokens": 2, "output_tokens": 1})

    tasks = write_tasks(1, tmp_path / "t.jsonl")
    first, second = (causalarc.evaluate(tasks, Fixed(text)).summary for text in ("[[1]]", "[[2]]"))
    assert (first["correct"], second["correct"], second["usage"]["input_tokens"]) == (1, 0, 2)


def test_an_image_that_is_cut_anywhere_has_its_own_size_or_the_usual_one():
    url = data_url(png(0, (7, 9)))
    cuts = [[{"role": "user", "content": [image_part(url[:end])]}] for end in range(1, len(url))]
    [usual] = image_sizes(cuts[0])
    assert {size for cut in cuts for size in image_sizes(cut)} == {usual, (7, 9)}
