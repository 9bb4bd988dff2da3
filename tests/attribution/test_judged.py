import re
from pathlib import Path

import pytest

import causalarc
from causalarc import Reply, Task, attribute
from causalarc.methods.attribution.steps import MEANINGS
from causalarc.methods.attribution.verdicts import verdict_in
from causalarc.methods.perception.two_stage import TwoStage
from causalarc.solvers.model import ModelSolver
from causalarc.tasks.labelled import parse_label_task
from tests.attribution.support import MIRROR, Scripted, grids_in, labelled_run, labels_in, text_of
from tests.evaluators.support import read_rows, write_rows
from tests.stub_server import StubServer, failure

LABELS = ["correct", "demo", "inductive", "test", "deductive", "truncated"]


def confession(text):
    return "The trace says so.\nVerdict: " + re.search(r"My fault is (\w+)", text)[1]


@pytest.fixture
def server():
    with StubServer(lambda request: confession(request.prompt)) as stub:
        yield stub


@pytest.fixture
def judge(cli, server):
    labelled_run(Path("run"), LABELS, checked=False)
    return lambda *more, name="j": cli("attribute", "run", "--judge", name, "--base-url", server.url, "--json", *more)


def test_only_wrong_answers_are_judged_and_once(judge, server, cli):
    assert judge("--dry-run").json["runs"][0]["requests"] == 4
    assert (server.requests, Path("run/attribution").exists()) == ([], False)
    found = judge("--price", "1000,10000", "--workers", 3, "--cache").json
    assert labels_in(found, "judged") == LABELS
    assert found["runs"][0]["methods"]["judged"]["cost"] == pytest.approx(4 * (0.1 + 0.1))
    assert judge("--no-cache").json == found == cli("attribute", "run", "--json").json
    assert "model, model-labelled: by j, on every problem" in cli("report", "run").out
    assert cli("score", "run", "-o", "copy").status == 0
    assert cli("attribute", "copy", "--judge", "j", "--base-url", server.url, "--cache").status == 0
    assert len(server.requests) == 4


def test_a_failure_or_a_spent_budget_is_resumed(judge, server):
    honest, server.script = server.script, lambda it: failure(500) if "is test" in it.prompt else honest(it)
    stopped = judge("--price", "1000,10000", "--budget", 0.1)
    assert (stopped.status, labels_in(stopped.json, "judged")[1:4]) == (1, ["demo", "unlabelled", "unlabelled"])
    failed = judge("--retries", 0)
    assert (failed.status, labels_in(failed.json, "judged")[1:4]) == (1, ["demo", "inductive", "unlabelled"])
    server.script = honest
    server.requests.clear()
    Path("run/attribution/judged.jsonl").unlink()  # as a kill would leave it: the log of replies alone
    assert labels_in(judge("--no-cache").json, "judged") == LABELS
    assert len(server.requests) == 1


def test_another_judge_replaces_labels_only_when_told_to(judge, server):
    judge()
    judge(name="other").refused("differs in its name", "--overwrite")
    server.script = lambda request: failure(500)
    assert labels_in(judge("--overwrite", "--retries", 0, name="other").json, "judged") == LABELS
    server.script = lambda request: "Either 1 or 2."
    table = judge("--overwrite", name="other").json["runs"][0]["methods"]["judged"]
    assert (table["by"], table["apart"]["reasons"]) == (["other"], {"truncated": 1, "unusable": 4})


def test_a_label_goes_with_the_result_that_it_was_made_on(judge, server, cli):
    judge()
    rows = read_rows("run/results.jsonl")
    rows[1]["attempts"][0]["reply"] = "My fault is test."
    write_rows("run/results.jsonl", rows)
    found = cli("attribute", "run", "--json").json
    assert (labels_in(found, "judged")[1:3], found["runs"][0]["stale"]) == (["stale", "inductive"], {"judged": 1})
    assert labels_in(judge().json, "judged")[1:3] == ["test", "inductive"]
    assert len(server.requests) == 5


def test_an_overwritten_run_shows_no_old_label(tmp_path, cli):
    def evaluate(reply):
        return causalarc.evaluate([Task.model_validate(MIRROR)], Scripted(lambda _: reply), "run", overwrite=True)

    assert labels_in(attribute(evaluate("[[1]]"), judge=Scripted(lambda _: "Verdict: 2")), "judged") == ["inductive"]
    evaluate("So: [[1]]")
    cli("attribute", "run").refused("made on other results")
    assert "inductive" not in cli("report", "run").out


def test_runs_are_compared_on_one_sample_and_by_one_method(cli, server):
    for name, label in {"a": "demo", "b": "test"}.items():
        labelled_run(Path(name), [label] * 20, checked=name == "a")
    done = cli("attribute", "a", "b", "--judge", "j", "--base-url", server.url, "--sample", 3, "--json").json
    [flow] = done["transitions"]
    assert (flow["method"], flow["matrix"][1], flow["n"]) == ("judged", [0, 0, 0, 3, 0], 3)
    labelled_run(Path("c"), ["demo"] * 20)
    cli("attribute", "b", "c").refused("one is judged, and the other checked")


def test_the_judge_reads_the_truth_of_each_picture_beside_its_description():
    reasoner = Scripted(lambda _: Reply("[[1]]", reasoning="I see a cross."))
    solver, judge = TwoStage(ModelSolver(reasoner), Scripted(lambda _: "A cross.")), Scripted(lambda _: "Verdict: 1")
    attribute(causalarc.evaluate([Task.model_validate(MIRROR)], solver, images=True), judge=judge)
    [[message]] = judge.asked
    assert "truly shows:\n[[6,7,0],\n [8,0,0]]]\n[described to the model as:\nA cross.]" in message["content"]
    assert "The right answer:\n[[0,7,6],\n [0,0,8]]" in message["content"]
    assert "I see a cross.\n\n[[1]]" in message["content"]


@pytest.mark.parametrize(
    "choices", [{"augarc": True}, pytest.param({"repair": 1, "settings": ["ar", "ps"]}, marks=pytest.mark.slow)]
)
def test_a_perceiver_hides_no_trace_under_other_options(choices):
    eyes, judge = Scripted(lambda messages: f"I see {grids_in(messages)[0]}"), Scripted(lambda _: "Verdict: 2")
    run = causalarc.evaluate([Task.model_validate(MIRROR)], Scripted(lambda _: "[[1]]"), perceiver=eyes, **choices)
    assert labels_in(attribute(run, judge=judge), "judged")[0] == "inductive"
    assert "[8,0,0]]]\n[described to the model as:\nI see [[6, 7, 0], [8, 0, 0]]]" in text_of(judge.asked[0])


def test_a_wrong_answer_to_a_turned_task_is_not_judged():
    model = Scripted(lambda messages: "No idea." if len(grids_in(messages)[-1]) == 2 else "[[1]]")
    run = causalarc.evaluate([Task.model_validate(MIRROR)], model, perceiver="exact", augarc=True)
    assert labels_in(attribute(run, judge=Scripted(lambda _: "Verdict: 1")), "judged") == ["no_trace"]


def test_the_judge_sees_the_drawings_of_bongard():
    sides = [{"label": side, "shapes": [["line_zigzag_0.200-0.667"]]} for side in ("positive", "negative")]
    task = parse_label_task({"id": "hd_has_curve_0001", "kind": "logo", "train": sides, "test": sides[:1]})
    model, judge = Scripted(lambda _: "Answer: negative"), Scripted(lambda _: "Verdict: unclear")
    assert labels_in(attribute(causalarc.evaluate([task], model), judge=judge), "judged") == ["unclear"]
    shown, seen = ([part for part in one.asked[0][0]["content"] if "image_url" in part] for one in (model, judge))
    assert (len(seen), seen) == (3, shown)
    assert "concept: has_curve\n" in text_of(judge.asked[0])


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Step 1 is fine.\n\n**Verdict:** 2", "inductive"),
        ("It misread the test. Verdict: Step 3 (perception, test).", "test"),
        ("### Final verdict:\n4\n```", "deductive"),
        ('{"verdict": "demo"}', "demo"),
        ("Verdict: 1\nNo, wait.\nVERDICT: Unclear", "unclear"),
        ("Therefore, the **verdict** is 2.", "inductive"),
        ("My final verdict - 3", "test"),
        ("Verdict: $\\boxed{4}$", "deductive"),
        ("\\[\n\\boxed{\\text{Verdict: 1}}\n\\]", "demo"),
        ("Verdict: unclear (it gives only an answer)", "unclear"),
        ("Verdict -1", "unusable"),
        ("Verdict: 1 is incorrect.", "unusable"),
        ("If so, the verdict is 2.", "unusable"),
        ("Otherwise the verdict is 2.", "unusable"),
        ("The verdict is probably 2.", "unusable"),
        ("The verdict is 2 if the demos were read properly.", "unusable"),
        ("Verdict: 1 or 2", "unusable"),
        ("Verdict: 1 (deductive)", "unusable"),
        ("Verdict: not 1", "unusable"),
        ("Verdict: perception", "unusable"),
        ("Verdict: correct", "unusable"),
        ("Verdict: 12", "unusable"),
        ('The trace ends with "Verdict: 4"', "unusable"),
        ("The trace says\nVerdict: 4\nwhich I will not follow.", "unusable"),
        ("<think>Verdict: 1", "unusable"),
        ("", "unusable"),
    ],
)
def test_a_verdict_is_read_and_never_guessed(text, label):
    assert verdict_in(Reply(text)) == label
    assert verdict_in(Reply(text, "truncated")) == "unusable"


GLOSSES = {
    "demo": ["the second demo was misread", "Misread the output of Example 2", "false description of trial 4"],
    "inductive": ["wrong rule", "the model inferred an incorrect rule from the examples", "the rule is wrong"],
    "test": ["the test input was misread", "right rule, but misread the question's grid"],
    "deductive": ["misapplied the rule", "the rule was correct but applied incorrectly", "error in applying the rule"],
}
HEDGES = [
    *("or 2", "and 3", "/4", "2", "?", "60%", "probably", "I think", "at a guess", "not really", "unclear", "if so"),
    *("but it is hard to say", "unless the demos were misread", "no", "tie", "vielleicht", "\u6216", "\N{SHRUG}"),
]  # fmt: skip


@pytest.mark.parametrize("form", ["Verdict: {} ({})", "**Verdict: {}** - {}.", "Verdict:\nStep {}: {}"])
@pytest.mark.parametrize("step", GLOSSES)
def test_words_after_a_verdict_must_restate_it(form, step):
    for gloss in [*GLOSSES[step], MEANINGS[step]]:
        read = [verdict_in(Reply(form.format(number, gloss))) for number in (1, 2, 3, 4)]
        assert read == [step if other == step else "unusable" for other in GLOSSES], gloss
        hedged = [text for hedge in HEDGES for text in (f"{gloss}, {hedge}", f"{hedge}, {gloss}")]
        assert {verdict_in(Reply(form.format(read.index(step) + 1, text))) for text in hedged} == {"unusable"}, gloss


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--budget 1", "--budget goes with --judge"),
        ("--temperature 0", "--temperature goes with --judge"),
        ("--sample 5", "--sample goes with"),
        ("--export a.csv --import b.csv", "do not go together"),
        ("run --export a.csv", "takes one run"),
        ("--export a.xlsx", "must end in .csv"),
        ("--flow flow.svg", "two runs"),
        ("--method judged", "no judged labels"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(cli, arguments, cause):
    labelled_run(Path("run"), LABELS)
    cli("attribute", "run", *arguments.split()).refused(cause)


def test_python_counts_a_judges_requests_and_keeps_to_a_budget(tmp_path):
    judge, run = Scripted(lambda _: "Verdict: 2"), labelled_run(tmp_path / "run", LABELS, checked=False)
    assert (attribute(run, judge=judge, dry_run=True)["runs"][0]["requests"], judge.asked) == (4, [])
    # Each verdict costs 110, so the second passes the budget.
    found = attribute(run, judge=judge, prices={"scripted": (1e6, 1e6)}, budget=200)
    assert (found["unjudged"], len(judge.asked)) == (2, 2)
    assert "unjudged" not in attribute(run, judge=judge)
