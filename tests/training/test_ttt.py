import re
from hashlib import sha256
from pathlib import Path

import pytest

import causalarc
from causalarc import LocalModel, Reply, Run, Traffic
from causalarc.prompts.cases import Composer
from tests.training.tiny import heavy, tiny, tiny_weights  # noqa: F401

pytestmark = heavy
SHORT = Path(__file__).parents[2] / "examples" / "short_prompts"
PROMPTS = {"settings": ["ar"], "demos": ["l1"], "pairs": 3, "templates": SHORT}
QUICK = {"examples": 4, "views": 2, "learning_rate": 0.02, "dtype": "float32", "dropout": 0.1}


@pytest.fixture(scope="module")
def few():
    return causalarc.generate(worlds="up-left-rays", n=3, options={"size": 4})


def solver_of(folder, cache=False, **options):
    return causalarc.TTTSolver(LocalModel(str(folder), max_tokens=3, traffic=Traffic(cache=cache)), **QUICK | options)


def predict_with(monkeypatch, reply):
    """Training is real; `reply` gets the trained network, the prompt's tokens and its text."""

    def complete(weights, network, prompt, *_, **__):
        return Reply(reply(network, prompt, weights.tokenizer.decode(prompt)))

    monkeypatch.setattr("causalarc.training.ttt.complete", complete)


@pytest.fixture
def trained_on(monkeypatch):
    from causalarc.training.learner import Learner

    seen, update = [], Learner.update
    monkeypatch.setattr(Learner, "update", lambda *given: seen.append(given[1]) or update(*given))
    return seen


def question_in(text):
    return [[int(cell) for cell in row] for row in re.findall(r"([\d ]+)><\|end", text)[-1].split()]


@pytest.mark.parametrize("start", ["model", "nf4", "adapter", "stacked"])
def test_nothing_carries_over_between_tasks_or_threads(tiny, few, monkeypatch, tmp_path, start):  # noqa: F811
    import peft
    import torch

    from causalarc.models.weights import Weights

    folder, options = tiny, {"quantization": "nf4"} if start == "nf4" else {}
    if start in ("adapter", "stacked"):
        folder = tmp_path / "adapter"
        causalarc.train(few, str(tiny), folder, options={"steps": 2, "learning_rate": 0.02}, **PROMPTS)
    if start == "stacked":  # as on a GPU, where the base stays in NF4 and the first adapter is not merged
        monkeypatch.setattr(Weights, "whole", lambda w, dtype: peft.PeftModel.from_pretrained(w.network(dtype), folder))
    logits = {}

    def note(network, prompt, text):
        with torch.no_grad():
            logits[text] = network(input_ids=torch.tensor([prompt])).logits[0, -1]
        return sha256(logits[text].numpy().tobytes()).hexdigest()

    def replies(tasks, workers=1, **changes):
        run = causalarc.evaluate(tasks, solver_of(folder, **options | changes), workers=workers, **PROMPTS)
        assert run.summary["errors"] == 0
        return {asked.id: result.attempts[0].reply for asked, result in run.records()}

    predict_with(monkeypatch, note)
    together = replies(few)
    assert together == replies(few[::-1]) == replies(few, workers=3) == replies(few[2:]) | replies(few[:2])
    assert not set(together.values()) & set(replies(few, examples=0).values())
    # With no training, the fresh adapter adds nothing to the model that was named, and takes nothing from it.
    text, weights = next(iter(logits)), Weights(str(folder), options.get("quantization"))
    plain = weights.whole(torch.float32)(input_ids=torch.tensor([weights.tokenizer.encode(text)])).logits[0, -1]
    assert torch.allclose(plain, logits[text], atol=1e-5)


def test_the_model_is_given_the_same_tokens_whatever_the_answers_are(tiny, few, trained_on, monkeypatch):  # noqa: F811
    def given(task):
        trained_on.clear()
        asked = []
        predict_with(monkeypatch, lambda network, prompt, text: asked.append(prompt) or "")
        causalarc.evaluate([task], solver_of(tiny, examples=2), pairs=4)
        return list(trained_on), asked

    task, secret = few[0], {"output": [[9, 8, 7]]}
    hidden = {name: [pair.model_copy(update=secret) for pair in getattr(task, name)] for name in ("test", "questions")}
    lessons, prompts = given(task)
    assert (len(lessons), len(prompts)) == (1, 3 * 2)  # one training serves the task's three questions
    assert given(task.model_copy(update=hidden)) == (lessons, prompts)


def test_predictions_are_turned_back_before_they_vote(tiny, few, monkeypatch):  # noqa: F811
    problem = next(Composer(**PROMPTS).cases(few)).problem

    def copy_unless_upright(network, prompt, text):
        return "[[1]]" if question_in(text) == problem.query.input else str(question_in(text))

    predict_with(monkeypatch, copy_unless_upright)
    solution = solver_of(tiny, views=8, examples=0).solve(problem, 2)
    assert [(a.value, a.evidence["votes"]) for a in solution.attempts] == [(problem.query.input, 7), ([[1]], 1)]
    assert solution.evidence["ttt"]["votes"][0] == ["identity", 1]


def test_the_command_caches_by_the_lessons_and_trains_only_when_it_must(cli, tiny, few, trained_on):  # noqa: F811
    causalarc.save(few[:2], "tasks.jsonl")
    common = ["tasks.jsonl", "--model", f"hf:{tiny}", "--setting", "ar", "--demos", "l1", "--templates", SHORT]
    command = ["evaluate", *common, "--cache", "--max-tokens", 2, "--ttt-set", "views=2", "--ttt-set", "examples=2"]
    assert cli(*command, "--dry-run", "--json").json["requests"] == 4
    assert not trained_on
    assert cli(*command, "-o", "first").status == 0
    assert (len(trained_on), Run("first").summary["usage"]["calls"]) == (2, 4)
    assert cli(*command, "-o", "second").status == 0
    assert len(trained_on) == 2
    assert cli(*command, "--ttt-set", "micro_batch=1", "-o", "second").status == 0  # the remedy for too little memory
    cli(*command, "--ttt-set", "seed=1", "-o", "second").refused("differs in its setting ttt")
    assert cli(*command, "--ttt-set", "seed=1", "-o", "third").status == 0
    assert len(trained_on) == 4
    assert cli("report", "first", "-o", "report.html").status == 0
    cli(*command, "--setting", "ps", "-o", "ps").refused("ar, ir and cr")
    short = cli(*command, "--ttt-set", "max_length=20", "-o", "short")
    assert (short.status, "longer than 20 tokens" in short.err) == (1, True)


def test_a_training_that_fails_is_an_error_and_spoils_no_other(tiny, few, monkeypatch):  # noqa: F811
    from causalarc.training.learner import Learner

    problems = [case.problem for case in Composer(**PROMPTS).cases(few)]
    solver, update = solver_of(tiny), Learner.update
    predict_with(monkeypatch, lambda network, *_: str(sum(p.sum().item() for p in network.parameters())))
    with monkeypatch.context() as patch:
        patch.setattr(Learner, "update", lambda *given: update(*given) or bytearray(2**60))
        assert "out of memory" in solver.solve(problems[0], 1).error
    assert solver.solve(problems[1], 1) == solver_of(tiny).solve(problems[1], 1)
