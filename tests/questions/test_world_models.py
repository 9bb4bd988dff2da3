"""The setting `wm`: one program, scored on each rung apart."""

import json

import pytest

import causalarc
from causalarc.evaluators.answer_keys import shared_runner
from causalarc.models.chat import Model, Reply
from causalarc.prompts.cases import Composer
from causalarc.training.rewards import Reward
from causalarc.training.streams import Stream

RUNGS = ("L1", "L2", "L3")

# The world `drift`, read off its pictures. It shares no code with the world.
DRIFT = """
STEP = {{"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}}
def predict(grid, intervention=None, factual=None):
    strength = grid[-1].count(4) or {covered}
    down, right = STEP[{code}[grid[0][2 * {lamp}] - 1]]
    [(y, x)] = [(y, x) for y in range(2, len(grid) - 2) for x, cell in enumerate(grid[y]) if cell]
    output = [[0] * len(row) for row in grid]
    for k in range(strength + 1):
        output[y + k * down][x + k * right] = grid[y][x]
    return output
"""
FROM_THE_TRAIL = 'sum(cell > 0 for row in factual["output"] for cell in row) - 1'


def circuit(level, equations="hidden", seed=0):
    [task] = causalarc.generate("circuit", n=1, seed=seed, options={"level": level, "equations": equations})
    return task


def case_of(task, setting="wm", **options):
    [case] = Composer([setting], **options).cases([task])
    return case


def passed(case, source):
    """The rungs that a program is right on."""
    scores = {
        rung: case.question_type.score(part.expected, source, shared_runner())
        for rung, part in case.question.parts.items()
    }
    return [rung for rung, score in scores.items() if score.value == 1]


def rungs_of(run):
    return [rung for rung, scores in run.summary["by_rung"].items() if scores["correct"] == scores["n"]]


def reference(case):
    return case.problem.form.read(case.question.answer)


@pytest.fixture(scope="module")
def case():
    return case_of(circuit(3))


def wrong_cause(source):
    """Left alone, rows a, b and c agree. So reading them in another order fits every L1 pair."""
    return source.replace("a, b, c = grid[:3]", "b, c, a = grid[:3]")


def no_abduction(source):
    return source + "\ndef hidden_values(grid, output):\n    return [0] * len(grid[0])\n"


def test_the_reference_program_passes_every_rung(case):
    assert passed(case, reference(case)) == ["L1", "L2", "L3"]


def test_a_program_with_the_wrong_cause_passes_l1_and_fails_l2(case):
    assert passed(case, wrong_cause(reference(case))) == ["L1"]


def test_a_program_that_infers_no_hidden_value_fails_only_l3(case):
    assert passed(case, no_abduction(reference(case))) == ["L1", "L2"]


@pytest.mark.slow
def test_programs_written_from_the_pictures_of_a_ladder_world_part_the_rungs():
    lamps = ("first", "second", "third")
    task = next(task for task in causalarc.generate(worlds=["drift"], n=4) if task.world.rule["lever"] in lamps)
    case, code, lamp = case_of(task), task.world.rule["code"], lamps.index(task.world.rule["lever"])
    assert passed(case, DRIFT.format(code=code, lamp=lamp, covered=FROM_THE_TRAIL)) == ["L1", "L2", "L3"]
    assert passed(case, DRIFT.format(code=code, lamp=(lamp + 1) % 3, covered=FROM_THE_TRAIL)) == ["L1"]
    assert passed(case, DRIFT.format(code=code, lamp=lamp, covered=2)) == ["L1", "L2"]
    shown = [causalarc.world(task).inference().controls.data(e.do) for e in case.problem.examples if e.do]
    for rung in RUNGS[1:]:
        assert sum(call[1] not in shown for call in case.question.parts[rung].expected["calls"]) >= 5


def test_the_questions_are_many_new_and_of_their_rung(case):
    shown = [pair.input for _, pair in case.task.pairs()]
    for count, part in enumerate(case.question.parts.values(), 1):
        calls = part.expected["calls"]
        assert len({json.dumps(call) for call in calls}) == len(calls) >= 20
        assert {len(call) for call in calls} == {count}
        assert not any(call[0] in shown for call in calls)
        assert part.tags["certified"]
    for grid, _, factual in case.question.parts["L3"].expected["calls"]:
        assert factual.keys() == {"input", "output"}
        assert grid[3] == factual["input"][3] == [5, 5, 5]


def test_fewer_demos_leave_the_questions_and_take_the_certificates_of_l2_and_l3(case):
    fewer = case_of(case.task, demos=["l1"])
    assert [part.expected for part in fewer.question.parts.values()] == [
        part.expected for part in case.question.parts.values()
    ]
    assert [fewer.question.parts[rung].tags["certified"] for rung in RUNGS[1:]] == [False, False]


def test_nothing_carries_over_from_one_call_to_the_next(case):
    remembers = """
import numpy
def predict(*arguments):
    numpy.seen = getattr(numpy, "seen", []) + [arguments]
    return [[len(numpy.seen), len(arguments)]]
"""
    calls = case.question.parts["L3"].expected["calls"][:3]
    checks = shared_runner().check_apart(remembers, "predict", calls, [[[1, 3]]] * 3)
    assert [check.right for check in checks] == [True] * 3


def test_a_solver_is_handed_nothing_of_the_questions(case):
    problem = case.problem_with("problem")
    assert problem.privileged is None
    told = repr((problem, problem.given))
    assert not any(repr(call[0]) in told for part in case.question.parts.values() for call in part.expected["calls"])
    assert case.problem_with("class").privileged.reruns == ()


def test_repair_shows_the_examples_that_failed_and_nothing_else(case):
    kind, source, runner = case.question_type, reference(case), shared_runner()
    covered = [example for example in case.problem.examples if example.rung == "L1" and 5 in example.input[3]]
    assert len(case.problem.checks) == len(case.problem.examples) - len(covered) < len(case.problem.examples)
    assert kind.review(case.problem, source, runner) == (len(case.problem.checks), None)
    fit, complaint = kind.review(case.problem, no_abduction(source), runner)
    assert fit == len(case.problem.checks) - 1
    assert json.dumps({"input": covered[0].input, "output": covered[0].output}, separators=(",", ":")) in complaint
    assert "predict(grid, intervention=None, factual=None)" in kind.review(case.problem, None, runner).complaint


@pytest.mark.parametrize(
    ("source", "outcome"),
    [("def transform(grid): return grid", "no_program"), ("def predict(grid): return grid", "exception")],
)
def test_a_program_that_cannot_be_called_says_why(case, source, outcome):
    score = case.question_type.score(case.question.parts["L2"].expected, source, shared_runner())
    assert (score.value, score.details["outcome"], score.details["share"]) == (0, outcome, 0)


def test_the_block_that_defines_predict_is_the_answer(case):
    reply = f"{case.question.answer}\nTo try it:\n```python\ndef show(grid):\n    print(grid)\n```"
    assert case.problem.form.read(reply) == reference(case)


@pytest.mark.slow
def test_a_reward_pays_by_rungs_and_nothing_for_two_programs():
    [row] = Stream("circuit", settings=["wm"], options={"level": 3}).rows(1)
    right = row["answer"]
    blind = f"```python\n{no_abduction(right.strip('`').removeprefix('python'))}```"
    two = f"```python\ndef predict(grid, *others):\n    return grid\n```\n{right}"
    assert Reward(partial_credit=0.3)([right, blind, two], [row["answer_key"]] * 3) == pytest.approx([1, 0.2, 0])


class Mending(Model):
    """Its second program is right."""

    name = "mending"

    def __init__(self, right):
        self.replies, self.heard = iter(["```python\ndef predict(*call):\n    return [[9]]\n```", right]), []

    def chat(self, messages, attempt=0):
        self.heard.append(messages[-1]["content"])
        return Reply(next(self.replies))


@pytest.mark.slow
def test_a_repaired_program_is_the_one_that_is_scored(case):
    run = causalarc.evaluate(case.task, model := Mending(case.question.answer), settings=["wm"], repair=2)
    assert rungs_of(run) == list(RUNGS)
    assert len(model.heard) == 2
    assert "[[9]]" in model.heard[1]


@pytest.mark.slow
def test_after_a_lab_repair_checks_the_experiments(case):
    model = Mending(case.question.answer)
    model.replies = iter(
        ["ACTION: intervene a0=1 y0=2", "ACTION: observe", "ACTION: observe", "ACTION: stop", *model.replies]
    )
    run = causalarc.evaluate(case.task, model, settings=["lab-wm"], actions="text", repair=1)
    assert rungs_of(run) == list(RUNGS)
    assert "Write the process down" in model.heard[-2]
    assert "Example 1" not in model.heard[-2]
    assert "of the examples, and failed on" in model.heard[-1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("suite", "options", "solver"),
    [
        ("ladder", {}, "oracle"),
        ("composed", {}, "ideal"),
        ("circuit", {"level": 7}, "ideal"),
        ("circuit", {"level": 2, "equations": "shown"}, "ideal"),
        ("circuit", {"level": 5, "equations": "shown"}, "oracle"),
    ],
)
def test_the_reference_solvers_pass_every_rung(suite, options, solver):
    tasks = causalarc.generate(suite, n=1, options=options)
    assert rungs_of(causalarc.evaluate(tasks, solver, settings=["wm"])) == list(RUNGS)


@pytest.mark.slow
def test_after_a_lab_the_rungs_follow_the_experiments():
    task = circuit(3)
    for up_to, rungs in (("L3", list(RUNGS)), ("L1", ["L1"])):
        run = causalarc.evaluate(task, "ideal", settings=["lab-wm"], up_to=up_to, experiments=12)
        assert rungs_of(run) == rungs
        assert [rung for rung, own in run.summary["lab"]["by_rung"].items() if own["settled"]] == rungs


@pytest.mark.slow
def test_only_a_real_program_is_exported_to_train_on(cli, tmp_path):
    for suite, status in (("circuit", 0), ("ladder", 2)):
        cli("generate", "--suite", suite, "-n", 1, "-o", tasks := tmp_path / f"{suite}.jsonl")
        done = cli("export", tasks, "--format", "chat", "--setting", "wm", "-o", tmp_path / f"{suite}-chat.jsonl")
        assert done.status == status
    assert "def hidden_values" in (tmp_path / "circuit-chat.jsonl").read_text()
