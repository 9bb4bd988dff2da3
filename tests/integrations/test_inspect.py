"""Inspect and our own evaluator, on the same scripted replies. A script proves plumbing, never a score."""

import subprocess
import sys
from math import isnan, nan
from statistics import stdev

import pytest

import causalarc
from causalarc import Endpoint, InputError
from causalarc.generators.suites import SUITES
from causalarc.prompts.cases import Composer
from tests.extras import needs
from tests.labels.support import write_acre
from tests.manual import page_of
from tests.sandbox.support import needs_sandbox
from tests.stub_server import StubServer, completion

pytestmark = [pytest.mark.slow, needs("inspect_ai")]


@pytest.fixture
def inspect(tmp_path):
    """Runs a task on the mock model. `script` takes a prompt, and gives the reply and why it ended."""
    from inspect_ai import eval
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    def run(name, script, eval_options=None, **arguments):
        def reply(messages, *others):
            output = ModelOutput.from_content("mockllm", *script(messages[-1].content))
            output.usage = ModelUsage()  # else the mock downloads a vocabulary to count with
            return output

        model = get_model("mockllm/model", custom_outputs=reply, memoize=False)
        options = {"display": "none", "log_dir": str(tmp_path / "logs"), "ctl_server": False, **(eval_options or {})}
        [log] = eval(f"causalarc/{name}", task_args=arguments, model=model, **options)
        assert log.status == "success", log.error
        return log

    return run


def metrics(log):
    return {name: metric.value for name, metric in log.results.scores[0].metrics.items()}


def answers(tasks, **prompts):
    return {case.problem.messages[-1]["content"]: case.question.answer for case in Composer(**prompts).cases(tasks)}


def test_every_figure_is_the_evaluator_s(inspect):
    options = {"null_effects": 0.4}
    tasks = causalarc.generate("ladder", n=8, seed=3, options=options)
    right = answers(tasks)

    def script(prompt):
        answer = right[prompt]
        replies = [(answer, "stop")] * 3 + [(answer, "max_tokens"), (answer, "content_filter"), ("[[1]]", "stop")]
        return [*replies, (f"<think>{answer}</think>", "stop")][list(right).index(prompt) % 7]

    log = inspect("ladder", script, n=8, seed=3, options=options)
    with StubServer(lambda request: completion(*script(request.prompt))) as server:
        run = causalarc.evaluate(tasks, Endpoint("stub", base_url=server.url))
    verdicts = {asked.id: result.verdict for asked, result in run.records()}
    assert set(verdicts.values()) == {"correct", "wrong", "truncated", "refused", "unreadable"}
    assert {sample.id: sample.scores["verdict"].metadata["verdict"] for sample in log.samples} == verdicts
    assert log.eval.metadata["fingerprint"] == run.manifest.fingerprint

    found, summary = metrics(log), run.summary
    assert 0 < summary["apart"]["n"] < 8
    assert (found["accuracy"], found["apart"]) == (summary["total"]["accuracy"], summary["apart"]["accuracy"])
    for rung, scores in summary["by_rung"].items():
        ours = [scores["accuracy"], *scores["interval"], scores.get("ceiling"), scores["best_shortcut"]["accuracy"]]
        assert [found.get(rung + end) for end in ("", "_low", "_high", "_ceiling", "_shortcut")] == pytest.approx(ours)
        assert found.get(f"{rung}_unanswered", 0) == sum(scores["unanswered"].values())


@pytest.mark.parametrize("ending", ["unknown", "model_length"])
def test_a_reply_with_no_good_ending_is_an_error_whatever_it_holds(inspect, ending):
    right = answers(causalarc.generate("standard", n=1))
    log = inspect("standard", lambda prompt: (right[prompt], ending), n=1)
    assert {sample.scores["verdict"].metadata["verdict"] for sample in log.samples} == {"error"}
    found = metrics(log)
    assert all(isnan(found[name]) for name in ("accuracy", "stderr", "L1", "L3", "L3_low", "L3_high"))
    assert (found["unanswered"], found["L3_unanswered"]) == (3, 1)


def test_errors_are_clustered_by_task(inspect):
    """Where a task's three questions stand or fall together, they count as one."""
    tasks = causalarc.generate("standard", n=4)
    right = answers(tasks[:1])
    found = metrics(inspect("standard", lambda prompt: (right.get(prompt, "?"),), n=4))
    assert (found["accuracy"], found["stderr"]) == pytest.approx((0.25, stdev([1, 0, 0, 0]) / 2))


def test_a_further_attempt_raises_the_ceiling_too(inspect):
    right, asked = answers(causalarc.generate("ladder", n=1)), set()

    def second_time(prompt):
        return (right[prompt],) if prompt in asked else (asked.add(prompt) or "[[0]]",)

    found = metrics(inspect("ladder", second_time, n=1, attempts=2))
    assert found["accuracy"] == 1
    assert found["L2_ceiling"] == pytest.approx(
        2 * causalarc.generate("ladder", n=1)[0].questions[0].certificate.ceiling
    )


def test_a_further_attempt_raises_the_shortcut_of_labels_too(inspect, tmp_path):
    write_acre(tmp_path / "acre")
    found = metrics(inspect("source", lambda prompt: ("Answer: on",), path=str(tmp_path / "acre"), attempts=3))
    run = causalarc.evaluate(tmp_path / "acre", lambda problem: "on", attempts=3)
    for rung, scores in run.summary["by_rung"].items():  # three attempts can name every label
        assert (found[rung], found[f"{rung}_shortcut"]) == (scores["accuracy"], 1)
    assert found["accuracy"] == 0.5


def test_a_failed_request_stays_in_the_denominator(inspect):
    right = answers(causalarc.generate("standard", n=2)[:1])
    log = inspect("standard", lambda prompt: (right[prompt],), {"fail_on_error": False}, n=2)
    assert sum(sample.error is not None for sample in log.samples) == 3
    assert metrics(log)["accuracy"] == 0.5


@needs_sandbox
def test_programs_and_formulas_from_a_file(inspect, tmp_path):
    tasks = causalarc.generate(worlds="two-panel-gate", n=2, options={"size": 4})
    causalarc.save(tasks, tmp_path / "gates.jsonl")
    right = answers(tasks[:1], settings=["ps", "lr"])

    def script(prompt):
        return (right.get(prompt, "def transform(grid): return 1 / 0"),)

    log = inspect("source", script, path=str(tmp_path / "gates.jsonl"), settings=["ps", "lr"])
    assert (metrics(log)["ps"], metrics(log)["lr"]) == (0.5, 0.5)
    assert any("ZeroDivisionError" in sample.scores["verdict"].explanation for sample in log.samples)


@needs_sandbox
def test_every_setting_of_one_turn_on_circuit_has_the_evaluator_s_verdicts_and_columns(inspect):
    settings, options = ["ar", "open", "graph", "nested", "chance", "wm"], {"level": 3}
    tasks = causalarc.generate("circuit", n=2, options=options)
    right = answers(tasks[:1], settings=settings)

    def script(prompt):
        # A program that ignores interventions is right at L1 alone.
        deaf = "\n_whole = predict\ndef predict(grid, intervention=None, factual=None):\n    return _whole(grid)\n```"
        answer = right.get(prompt, "?")
        return (answer.rpartition("```")[0] + deaf if "def predict" in answer else answer,)

    log = inspect("circuit", script, n=2, options=options, settings=settings)
    with StubServer(lambda request: completion(*script(request.prompt))) as server:
        run = causalarc.evaluate(tasks, Endpoint("stub", base_url=server.url), settings=settings)
    columns = {name: scores["accuracy"] for name, scores in run.summary["total"]["split"].items()}
    assert {name.split()[0] for name in columns} == {"L1", *settings[1:]}
    assert [columns[f"wm {rung}"] for rung in ("L1", "L2", "L3")] == [0.5, 0, 0]
    found = metrics(log)
    assert {name: found[name] for name in columns} == columns
    assert found["accuracy"] == pytest.approx(run.summary["total"]["accuracy"])


def test_pictures_reach_the_model(inspect):
    seen = []
    inspect("standard", lambda content: (seen.extend(content) or "?",), n=1, settings="ar", demos="l1", images=True)
    assert sum(part.type == "image" for part in seen) == 11


@pytest.mark.parametrize("suite", SUITES)
def test_each_suite_is_a_task(suite):
    from inspect_ai.util import registry_create

    task = registry_create("task", f"causalarc/{suite}", n=1)
    assert [sample.id for sample in task.dataset] == [c.id for c in Composer().cases(causalarc.generate(suite, n=1))]
    with pytest.raises(InputError, match="attempts"):
        registry_create("task", f"causalarc/{suite}", attempts=0)


def test_the_command_in_the_manual_reaches_a_server_and_its_log_can_be_scored_again(tmp_path, monkeypatch):
    from inspect_ai import score
    from inspect_ai.log import read_eval_log

    from causalarc.integrations.inspect import verdict

    right = answers(causalarc.generate("ladder", n=2))
    page = page_of("integrations")
    words = next(line for line in page.splitlines() if line.startswith("inspect eval causalarc/ladder ")).split()
    monkeypatch.setenv("LOCAL_API_KEY", "none")

    def script(request):
        answer = completion(
            right[request.prompt], "length" if "would the output have been" in request.prompt else "stop"
        )
        answer.body |= {"id": "1", "created": 0}
        answer.body["usage"]["total_tokens"] = 110
        return answer

    with StubServer(script) as server:
        words = [{"http://127.0.0.1:8000/v1": server.url, "n=100": "n=2"}.get(word, word) for word in words[1:]]
        assert server.url in words
        quiet = ["--ctl-server=false", "--display", "plain", "--log-dir", "logs"]
        subprocess.run([sys.executable, "-m", "inspect_ai", *words, *quiet], cwd=tmp_path, check=True)
    log = read_eval_log(next((tmp_path / "logs").glob("*.eval")))
    assert [metrics(log)[rung] for rung in ("L1", "L2", "L3")] == pytest.approx([1, 1, nan], nan_ok=True)
    again = score(log, verdict(), model="mockllm/model", action="overwrite", display="none")
    assert metrics(again) == pytest.approx(metrics(log), nan_ok=True)
