"""One call of a solver may give several results: from one reply, or from an episode."""

import json
from dataclasses import replace

import pytest

import causalarc
from causalarc import Attempt, Solution
from causalarc.questions import Detail, GridForm, Question, QuestionType, Score, register
from causalarc.questions.registry import question_type
from causalarc.training.rewards import Reward
from causalarc.training.streams import Stream


class Row(QuestionType):
    """One grid is the answer, and each rung looks at one of its cells."""

    name, form, template = "row", GridForm(), "Give a row."

    def draw(self, context):
        parts = {f"L{k}": Question(rung=f"L{k}", expected=k) for k in (1, 2, 3)}
        return [Question(answer="[[1,2,3]]", parts=parts)]

    def score(self, expected, answer, runner):
        return Score(answer[0][expected - 1] == expected)


class Interview(QuestionType):
    """Greets the solver, and then asks it the task's own questions."""

    name, form, template, interactive = "interview", GridForm(), "Hello.", True
    options, details = {"greetings": 1}, {"greetings": Detail("greetings", share=False)}

    def draw(self, context):
        own = {name: question_type(name) for name in ("ar", "ir", "cr")}
        return [Question(parts={name: replace(kind.draw(context)[0], rung=kind.rung) for name, kind in own.items()})]

    def administer(self, task, question, problem, ask):
        said = []
        for _ in range(self.options["greetings"]):
            ask(replace(problem, lab=said), question)
        parts = {
            name: ask(problem.reworded(setting=name, question_type=question_type(name), query=part.query), part)
            for name, part in question.parts.items()
        }
        return Solution(parts=parts, conversation=said, evidence={"greetings": len(said)})

    def oracle(self, problem, world):
        problem.lab.append({"role": "assistant", "content": "Hello."})

    def measure(self, asked, result):
        return {"greetings": result.evidence["greetings"]}


class Counting(causalarc.Solver):
    name = "counting"

    def __init__(self):
        self.calls = 0

    def solve(self, problem, attempts):
        self.calls += 1
        return Solution([Attempt([[1, 2, 0]])], usage={"steps": 1})


@pytest.fixture(autouse=True)
def _registered(_own_registry):
    register(Row)
    register(Interview)


def by_rung(run):
    return {rung: (scores["correct"], scores["n"]) for rung, scores in run.summary["by_rung"].items()}


def test_one_reply_is_scored_on_each_rung_and_paid_for_once(circuits):
    run = causalarc.evaluate(circuits, solver := Counting(), settings=["row"])
    assert by_rung(run) == {"L1": (6, 6), "L2": (6, 6), "L3": (0, 6)}
    assert list(run.summary["total"]["split"]) == ["row L1", "row L2", "row L3"]
    assert solver.calls == run.summary["usage"]["steps"] == 6


def test_a_run_that_was_killed_between_parts_resumes(circuits, tmp_path):
    causalarc.evaluate(circuits, Counting(), tmp_path, settings=["row"])
    whole = (log := tmp_path / "results.jsonl").read_text().splitlines(keepends=True)
    log.write_text("".join(whole[:-2]))
    causalarc.evaluate(circuits, solver := Counting(), tmp_path, settings=["row"])
    assert (solver.calls, log.read_text()) == (1, "".join(whole))


def test_one_prompt_goes_out_and_one_reply_comes_back(circuits, tmp_path):
    rows = causalarc.make_prompts(circuits, settings=["row"])
    replies = tmp_path / "replies.jsonl"
    replies.write_text("".join(json.dumps({"id": row["id"], "reply": row["answer"]}) + "\n" for row in rows))
    summary = causalarc.score(circuits, replies, settings=["row"]).summary
    assert (len(rows), summary["correct"], summary["n"], summary["unknown"]) == (6, 18, 18, 0)


def test_a_reward_needs_every_part():
    [row] = Stream("circuit", settings=["row"], options={"level": 1}).rows(1)
    replies, keys = ["[[1,2,3]]", "[[1,2,0]]", "[[0,0,0]]"], [row["answer_key"]] * 3
    assert Reward()(replies, keys) == [1, 0, 0]
    assert Reward(partial_credit=0.3)(replies, keys) == pytest.approx([1, 0.2, 0])


def test_an_episode_keeps_its_conversation_when_it_is_scored_again(cli, circuits, tmp_path):
    run = causalarc.evaluate(circuits, "oracle", tmp_path / "run", settings=["interview"], greetings=2)
    assert cli("score", tmp_path / "run", "-o", tmp_path / "again").status == 0
    for each in (run, causalarc.Run(tmp_path / "again")):
        assert by_rung(each) == dict.fromkeys(("L1", "L2", "L3"), (6, 6))
        assert {len(result.conversation) for _, result in each.records()} == {2}
        assert each.summary["details"]["interview L2"]["greetings"]["mean"] == 2


def test_a_run_resumes_only_with_the_same_options(circuits, tmp_path):
    causalarc.evaluate(circuits[0], "oracle", tmp_path, settings=["interview"], greetings=2)
    with pytest.raises(causalarc.InputError, match="greetings"):
        causalarc.evaluate(circuits[0], "oracle", tmp_path, settings=["interview"], greetings=3)
    with pytest.raises(causalarc.InputError, match="greetings"):
        causalarc.evaluate(circuits[0], "oracle", settings=["row"], greetings=3)


def test_an_episode_has_no_prompt_to_write_out(circuits):
    with pytest.raises(causalarc.InputError, match="is a conversation"):
        causalarc.make_prompts(circuits, settings=["interview"])


def test_a_broken_plugin_stops_only_its_own_setting(circuits, install):
    install({"broken": "no_such_module:Kind"})
    assert causalarc.make_prompts(circuits[0])
    with pytest.raises(
        causalarc.InputError, match=r"the setting broken \(no_such_module:Kind\) failed: ModuleNotFound"
    ):
        causalarc.make_prompts(circuits[0], settings=["broken"])
