import pickle
from itertools import combinations

import pytest

import causalarc
from causalarc import Attempt, Ensemble, Member, Reply, Solution, Solver, Task, attribute
from causalarc.methods.attribution.steps import STEPS
from causalarc.methods.perception.two_stage import TwoStage
from causalarc.prompts.cases import Composer
from causalarc.sandbox import SandboxError
from causalarc.sandbox.runner import Runner
from causalarc.solvers.augarc import AugArc
from causalarc.solvers.model import ModelSolver
from causalarc.tasks.rerun import world_of
from tests.attribution.support import (
    MIRROR,
    RIGHT_RULE,
    Scripted,
    grids_in,
    labels_in,
    mirroring,
    spoilt,
    text_of,
    working,
)
from tests.evaluators.support import read_rows, write_rows

pytestmark = pytest.mark.usefixtures("warm")
TASK = Task.model_validate(MIRROR)
FAULTS = [(), *((step,) for step in STEPS), *combinations(STEPS, 2)]


def labelled(solver, tasks=(TASK,), **options):
    found = attribute(causalarc.evaluate(tasks, solver, checked=True, **options))
    return [(entry["label"], entry["note"]) for entry in found["runs"][0]["methods"]["checked"]["labels"].values()]


def label(solver, **options):
    [(value, _)] = labelled(solver, **options)
    return value


@pytest.mark.parametrize("faults", FAULTS)
def test_a_model_that_fails_at_one_step_or_two_gets_the_earliest(faults):
    assert label(mirroring(*faults)) == (*faults, "correct")[0]


@pytest.mark.parametrize("faults", FAULTS[:5])
def test_with_pictures_in_one_stage_and_in_two(faults):
    assert label(mirroring(*faults), images=True) == (*faults, "correct")[0]
    assert label(TwoStage(ModelSolver(mirroring(*faults)), "exact"), images=True) == (*faults, "correct")[0]


def test_a_false_description_that_is_believed_is_a_fault_of_perception():
    def describe(messages):
        [grid] = grids_in(messages)
        return str(spoilt(grid) if grid == MIRROR["test"][0]["input"] else grid)

    solver = TwoStage(ModelSolver(mirroring()), Scripted(describe), descriptions_only=True)
    assert labelled(solver, images=True) == [("test", "Question input: row 0, column 0 is 6, not 7")]


def _rule(program):
    return {"rule": f"```python\n{program}\n```"}


FITS_THE_DEMOS = "def transform(grid):\n    return [[c * (c < 6) for c in row[::-1]] for row in grid]"
KNOWS_THE_ANSWER = "def transform(grid):\n    return [[0, 7, 6], [0, 0, 8]]"


@pytest.mark.parametrize(
    ("faults", "replaced", "expected"),
    [
        (["test"], _rule(FITS_THE_DEMOS), "inductive"),
        (["deductive"], _rule(KNOWS_THE_ANSWER), "inductive"),
        (["deductive"], _rule("def transform(grid):\n    return grid[9]"), "no_rule"),
        (["test"], _rule("def transform(grid:"), "no_rule"),
        (["deductive"], _rule("def transform(grid):\n    return grid if grid[0][0] == 4 else 1 / 0"), "inductive"),
        (["deductive"], {"rule": "Mirror each row."}, "incomplete"),
        (["inductive"], {"demos": None}, "incomplete"),
        (["deductive"], {"test": None}, "incomplete"),
        (["demo"], {"rule": None, "test": None}, "demo"),
        (["inductive"], {"test": None}, "inductive"),
        (["demo"], {"answer": None}, "unreadable"),
    ],
)
def test_a_step_is_named_only_if_it_is_shown_to_fail_first(faults, replaced, expected):
    assert label(mirroring(*faults, **replaced)) == expected


def test_replies_that_are_cut_off_or_fail_are_counted_apart():
    def fail(messages):
        raise RuntimeError("down")

    assert label(Scripted(lambda messages: Reply(mirroring("demo").script(messages), "truncated"))) == "truncated"
    assert label(Scripted(fail)) == "error"
    assert label(lambda problem: [[0]]) == "no_trace"


def test_the_reply_to_a_turned_task_is_not_taken_for_a_misreading():
    class Turning(Solver):
        name = "turning"

        def solve(self, problem, attempts):
            return Solution([Attempt([[0]], mirroring("demo").script(problem.messages), evidence={"view": "turn"})])

    assert label(Turning()) == "no_trace"


def test_nor_is_a_right_one_counted_as_misread():
    def only_when_turned(messages):
        grid = grids_in(messages)[-1]
        return working(messages, RIGHT_RULE, grid[::-1]) if len(grid) == 3 else "No idea."

    ensemble = Ensemble([Member(AugArc(ModelSolver(Scripted(only_when_turned))), attempts=3)])
    found = attribute(causalarc.evaluate([Task.model_validate(MIRROR)], ensemble, checked=True))
    assert labels_in(found, "checked") == ["correct"]
    checks = found["runs"][0]["methods"]["checked"]["checks"]
    assert checks["correct"]["demo"] == {"right": 0, "wrong": 0, "not_shown": 0}


def test_a_fault_of_the_sandbox_is_an_error_to_redo(monkeypatch, tmp_path):
    def broken(*_):
        raise SandboxError("it died")

    with monkeypatch.context() as patch:
        patch.setattr(Runner, "check", broken)
        assert label(mirroring("test"), out=tmp_path / "run") == "error"
    model = mirroring("test")
    assert label(model, out=tmp_path / "run") == "test"
    assert model.asked == []


def _causal(task, faults):
    """Its program gives the answer only if it is handed the question's own intervention and factual pair."""
    answers = {}
    for pair in (*task.test, *task.questions):
        do, factual = getattr(pair, "do", None), getattr(pair, "factual", None)
        given = [pair.input, *([do.description] if do else []), *([[factual.input, factual.output]] if factual else [])]
        answers[len(given)] = given, pair.output

    def script(messages):
        count = 1 + sum(
            name in text_of(messages).split("def transform")[1][:40] for name in ("intervention", "factual")
        )
        given, output = answers[count]
        table = [([demo.input, *[None] * (count - 1)], demo.output) for demo in task.train]
        table.insert(0, (given, spoilt(output) if "inductive" in faults else output))
        program = f"def transform(*given):\n    return next(out for key, out in {table} if key == list(given))"
        return working(messages, program, output, faults)

    return Scripted(script)


@pytest.mark.parametrize(
    "faults", [*FAULTS[2:4], *(pytest.param(faults, marks=pytest.mark.slow) for faults in (*FAULTS[:2], *FAULTS[4:]))]
)
def test_at_every_rung(faults):
    [task] = causalarc.generate("ladder", n=1)
    assert [value for value, _ in labelled(_causal(task, faults), [task])] == [(*faults, "correct")[0]] * 3


def test_a_program_may_call_itself_and_leave_out_arguments():
    pair = MIRROR["test"][0]
    asked = {"rung": "L3", "do": {"description": "Blank the 'output'."}, "factual": pair}
    task = Task.model_validate(MIRROR | {"questions": [asked | pair | {"output": [[0] * 3] * 2}]})
    calls_itself = """def transform(grid, intervention=None):
    if intervention == "Blank the 'output'.":
        return [[0 for _ in row] for row in transform(grid)]
    return [row[::-1] for row in grid]"""
    for program, expected in {calls_itself: "deductive", RIGHT_RULE: "inductive"}.items():
        model = Scripted(lambda messages, program=program: working(messages, program, [[9]]))
        assert label(model, tasks=[task], settings=["cr"]) == expected


@pytest.mark.slow
def test_a_rule_is_not_held_to_a_demo_that_hidden_noise_decides():
    """Against the worlds themselves: no other unit may have such a demo's input and another output."""
    held = excused = 0
    for case in Composer(["ar"], checked=True).cases(causalarc.generate("ladder", n=8)):
        world, truth = world_of(case.task), case.question.truth
        outputs = {}
        for given, output in world.run(world.sample_units(1500, seed=1)).pairs():
            outputs.setdefault(str(given), set()).add(str(output))
        for number, demo in enumerate(case.task.train, 1):
            noisy = bool(outputs.get(str(demo.input), set()) - {str(demo.output)})
            assert not (noisy and f"Example {number}" in truth["fits"])
            held, excused = held + (f"Example {number}" in truth["fits"]), excused + noisy
    assert held >= 8
    assert excused >= 1


def test_the_solver_is_handed_no_truth():
    [case] = Composer(checked=True, images=True).cases([TASK])
    other = Task.model_validate(MIRROR | {"test": [MIRROR["test"][0] | {"output": [[9]]}]})
    [twin] = Composer(checked=True, images=True).cases([other])
    assert pickle.dumps(case.problem) == pickle.dumps(twin.problem)
    assert case.problem.phrasing.values["steps"]["test"] == ["Question input"]
    assert "[[" not in text_of(case.problem.messages)


@pytest.mark.slow
def test_replies_made_elsewhere_and_a_run_scored_again(cli):
    write_rows("tasks.jsonl", [MIRROR | {"id": name} for name in "abc"])
    assert cli("prompts", "tasks.jsonl", "--checked", "-o", "prompts.jsonl").status == 0
    first, second, third = read_rows("prompts.jsonl")
    replies = [first["answer"], mirroring("test").script(second["messages"])]
    replies.append(mirroring("demo", answer=None).script(third["messages"]))
    write_rows(
        "replies.jsonl",
        [{"id": row["id"], "reply": it} for row, it in zip((first, second, third), replies, strict=True)],
    )
    assert cli("score", "tasks.jsonl", "--checked", "--replies", "replies.jsonl", "-o", "run").status == 0
    assert cli("score", "run", "-o", "again").status == 0
    for folder in ("run", "again"):
        assert labels_in(cli("attribute", folder, "--json").json, "checked") == ["correct", "test", "unreadable"]
    cli("prompts", "tasks.jsonl", "--checked", "--setting", "ps", "-o", "x.jsonl").refused("--checked", "ps")


def test_a_problem_whose_answer_is_not_known_is_no_error(cli):
    hidden = MIRROR | {"id": "hidden", "test": [], "unanswered": [[[1]]]}
    run = causalarc.evaluate([Task.model_validate(hidden)], Scripted(lambda _: "[[1]]"))
    cli("attribute", run.path, "--export", "sample.csv").refused("no errors to attribute")
    with pytest.raises(causalarc.InputError, match="checked=True needs the answers"):
        causalarc.evaluate([Task.model_validate(hidden)], mirroring(), checked=True)
