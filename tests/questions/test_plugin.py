"""The example outside the package gets prompts, scores, rewards and a report."""

import json
from statistics import fmean

import pytest

import causalarc
from causalarc.questions import GridForm, QuestionType, register, registry
from causalarc.solvers.registry import as_solver
from causalarc.training.rewards import Reward
from causalarc.training.streams import Stream

pytestmark = pytest.mark.usefixtures("plugin")


def changes(task):
    pair = task.questions[-1]
    return [
        [0, x] for x, (was, now) in enumerate(zip(pair.factual.output[0], pair.output[0], strict=True)) if was != now
    ]


def test_its_prompts_tell_the_ground_rules_and_their_answers_score_in_full(cli, circuits, tmp_path):
    causalarc.save(circuits, tasks := tmp_path / "tasks.jsonl")
    assert cli("prompts", tasks, "--setting", "effect", "-o", tmp_path / "prompts.jsonl").status == 0
    rows = [json.loads(line) for line in (tmp_path / "prompts.jsonl").read_text().splitlines()]
    assert rows == causalarc.make_prompts(circuits, settings=["effect"])
    assert [row["id"] for row in rows] == [f"{task.id}:effect0:all" for task in circuits]
    assert circuits[0].world.ground_rules in rows[0]["messages"][0]["content"]
    assert "are enough to settle the answer" in rows[0]["messages"][0]["content"]
    replies = tmp_path / "replies.jsonl"
    replies.write_text("".join(json.dumps({"id": row["id"], "reply": row["answer"]}) + "\n" for row in rows))
    assert cli("score", tasks, "--setting", "effect", "--replies", replies, "--json").json["accuracy"] == 1


@pytest.mark.parametrize("solver", ["ideal", "oracle"])
def test_the_reference_solvers_ask_the_kind(circuits, solver):
    assert causalarc.evaluate(circuits, solver, settings=["effect"]).summary["correct"] == 6


def test_a_prompt_that_does_not_settle_the_answer_is_marked_and_promises_nothing(circuits):
    rows = causalarc.make_prompts(circuits, settings=["effect"], demos=["l1"], pairs=1)
    assert not all(row["tags"]["certified"] for row in rows)
    for row in rows:
        assert ("are enough to settle" in row["messages"][0]["content"]) == row["tags"]["certified"]


def test_details_are_added_up_and_reported(circuits, tmp_path):
    run = causalarc.evaluate(circuits, "guess", settings=["effect"])  # it names every cell
    counts = [(len(changes(task)), len(task.questions[-1].output[0])) for task in circuits]
    details = {name: found["mean"] for name, found in run.summary["details"]["effect L3"].items()}
    assert details == pytest.approx(
        {"score": fmean(k / n for k, n in counts), "recall": 1, "invented": fmean(n - k for k, n in counts)}
    )
    assert run.summary["correct"] == sum(k == n for k, n in counts) < 6
    assert run.summary["by_rung"]["L3"]["best_shortcut"]["correct"] >= run.summary["correct"]
    assert [row["invented"] for row in run.table()] == [n - k for k, n in counts]
    causalarc.report(run, tmp_path / "report.md")
    words = " ".join((tmp_path / "report.md").read_text().split())
    assert "| effect L3 | mean score | changes found | cells wrongly named |" in words


def test_an_unreadable_reply_counts_only_in_the_details_that_say_so(circuits):
    details = causalarc.evaluate(circuits, lambda problem: "No idea.", settings=["effect"]).summary["details"]
    assert {name: (found["n"], found["mean"]) for name, found in details["effect L3"].items()} == {"recall": (6, 0)}


def test_two_kinds_share_a_rung_without_being_pooled(circuits):
    def only_effects(problem):
        return as_solver("ideal").solve(problem, 1).attempts if problem.setting == "effect" else []

    class OnlyEffects(causalarc.Solver):
        name, access = "only-effects", "class"

        def solve(self, problem, attempts):
            return causalarc.Solution(only_effects(problem))

    summary = causalarc.evaluate(circuits, OnlyEffects(), settings=["effect", "cr", "ir"]).summary
    split = {column: (scores["correct"], scores["n"]) for column, scores in summary["total"]["split"].items()}
    assert split == {"L2": (0, 6), "L3": (0, 6), "effect L3": (6, 6)}
    assert summary["by_rung"]["L3"] == summary["total"]["split"]["L3"]
    assert [(pair["from"], pair["to"]) for pair in summary["differences"]["rungs"]] == [("L2", "L3")]
    assert summary["changed_cells"]["n"] == 6


def test_rewards():
    [row] = Stream("circuit", settings=["effect"], options={"level": 1}).rows(1)
    cells = row["answer"].count("(")
    replies = [row["answer"], row["answer"] + ", (9, 9)", "Changed: none", "?"]
    assert Reward()(replies, [row["answer_key"]] * 4) == [1, 0, 0, 0]
    assert Reward(partial_credit=0.5)(replies, [row["answer_key"]] * 4) == [1, 0.5 * cells / (cells + 1), 0, 0]


def test_a_user_may_replace_its_template(circuits, tmp_path):
    (tmp_path / "effect.txt").write_text("{{ query.do.description }}")
    [row] = causalarc.make_prompts(circuits[0], settings=["effect"], templates=tmp_path)
    assert row["messages"][0]["content"] == circuits[0].questions[-1].do.description
    assert row["tags"]["certified"] is False


def test_it_is_not_turned_unless_it_says_how(circuits):
    with pytest.raises(causalarc.InputError, match="effect cannot be worded again for turned grids"):
        causalarc.evaluate(circuits, "guess", settings=["effect"], augarc=True)


def test_its_run_opens_without_it(circuits, tmp_path, monkeypatch):
    causalarc.evaluate(circuits, "ideal", tmp_path / "run", settings=["effect"])
    del registry._kinds["effect"]
    monkeypatch.setattr(registry, "_offered", dict)
    assert causalarc.Run(tmp_path / "run").summary["total"]["split"]["effect L3"]["correct"] == 6


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        ({"name": "cr"}, "the name cr is taken"),
        ({"name": "sum2"}, "its name must be"),
        ({"form": GridForm}, "it needs a `form`"),
        ({"template": None}, "it needs a `template`"),
    ],
)
def test_a_faulty_kind_is_refused(fields, fault):
    sound = {"name": "own", "form": GridForm(), "template": "?", "draw": lambda self, context: []}
    with pytest.raises(causalarc.InputError, match=fault):
        register(type("Own", (QuestionType,), sound | fields))
