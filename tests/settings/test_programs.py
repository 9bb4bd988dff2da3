import sys
from pathlib import Path

import pytest

import causalarc
from causalarc import Run
from causalarc.grids.render import as_json
from causalarc.problems.programs import ProgramForm, lookup_program
from causalarc.sandbox import SandboxError
from tests.evaluators.support import read_rows, write_rows
from tests.stub_server import StubServer, in_turn

pytestmark = pytest.mark.usefixtures("warm")

# The rule adds 1. Demo inputs are 1 and 2, and the test's is 7.
ADD_ONE = {
    "id": "t",
    "train": [{"input": [[1]], "output": [[2]]}, {"input": [[2]], "output": [[3]]}],
    "test": [{"input": [[7]], "output": [[8]]}],
}
RIGHT = "[[grid[0][0] + 1]]"


def program(expression):
    return f"Here it is.\n```python\ndef transform(grid):\n    return {expression}\n```"


def score(cli, replies, *flags, source="tasks.jsonl"):
    rows = [{"id": name, "reply": reply} for name, reply in replies.items()]
    return cli("score", source, "--setting", "ps", "--replies", write_rows("r.jsonl", rows), "--json", *flags)


@pytest.fixture
def server():
    with StubServer() as stub:
        yield stub


@pytest.fixture
def evaluate(cli, server):
    write_rows("tasks.jsonl", [ADD_ONE])
    model = "--model", "m", "--base-url", server.url, "--no-cache"
    return lambda *flags: cli("evaluate", "tasks.jsonl", "--setting", "ps", *model, "-o", "run", "--json", *flags)


@pytest.fixture(scope="module")
def gate():
    """A task with a demo that changes the operator, and a right program for it."""

    def swaps(task):
        return any(pair.kind == "swap-operator" for demo in task.train for pair in demo.counterfactuals)

    task = next(filter(swaps, causalarc.generate(worlds="two-panel-gate", n=12)))
    sign, color = {"and": "&", "or": "|", "xor": "^"}[task.world.rule["operator"]], task.world.rule["colors"][2]
    return task, f"[[{color} * ((a > 0) {sign} (b > 0)) for a, b in zip(*rows)] for rows in zip(grid[:4], grid[4:])]"


@pytest.mark.slow
def test_outcomes_are_told_apart_in_the_log_the_summary_and_the_report(cli):
    replies = {
        "right": program(RIGHT),
        "wrong": program("grid"),
        "no_program": "It adds one.",
        "syntax_error": program("[[1]"),
        "exception": program("[[1 // (grid[0][0] - 7)]]"),
        "timeout": program("[[grid[0][0] == 7 and sum(iter(int, 1))]]"),
        "memory": program("bytearray(2**27)"),
        "forbidden": program("open('written', 'w')"),
        "not_a_grid": program("'8'"),
        "truncated": "<think>" + program(RIGHT),
    }
    write_rows("tasks.jsonl", [ADD_ONE | {"id": name} for name in [*replies, "missing"]])
    by_id = {f"{name}:ps0:all": reply for name, reply in replies.items()}
    done = score(cli, by_id, "--time-limit", 0.2, "--memory-limit", 64, "-o", "run")
    assert (done.status, done.json["correct"], done.json["errors"]) == (0, 1, 0)
    assert done.json["programs"]["outcomes"] == dict.fromkeys([*replies, "missing"], 1)
    assert done.json["programs"]["with_fresh_units"] == 0
    assert done.json["sandbox"]["limits"] == {"cpu_seconds": 0.2, "wall_seconds": 10, "memory_mb": 64, "output_kb": 64}
    found = {row["id"].split(":")[0]: row["attempts"][0].get("findings") for row in read_rows("run/results.jsonl")[:9]}
    assert [findings["outcome"] for findings in found.values()] == list(found)
    assert found["exception"]["line"] == 2
    assert found["wrong"]["first_miss"] == {"input": [[7]], "expected": [[8]], "output": [[7]]}
    report = cli("report", "run").out
    assert all(word in report for word in ("syntax error", "timeout", "not a grid", "tests alone"))
    score(cli, by_id, "-o", "run").refused("differs in its cpu_seconds")


def test_a_lookup_of_the_whole_task_fails_and_the_rule_passes(cli, gate):
    task, rule = gate
    causalarc.save([task], "tasks.jsonl")
    name, table = f"{task.id}:ps0:all", {str(pair.input): pair.output for _, pair in reversed(list(task.pairs()))}

    def shares(expression):
        programs = score(cli, {name: program(expression)}).json["programs"]
        keys = "fits_demos", "passes_test", "first_ranked", "carries_over"
        return [programs[key] and programs[key]["correct"] for key in keys]

    assert shares(rule) == [1, 1, 1, 1]
    assert shares(f"{table}.get(str(grid), grid)") == [1, 1, 0, None]
    # No panel is ever blank or full, unless an intervention makes it so.
    brittle = f"{rule} if all(len(set(sum(half, []))) == 2 for half in (grid[:4], grid[4:])) else grid"
    assert shares(brittle)[1:] == [1, 1, 0]


def test_the_stored_answers_and_the_oracle_score_in_full(cli, task_file):
    chosen = "--demos", "l1+l3", "--limit", 4
    cli("prompts", task_file, "--setting", "ps", *chosen, "-o", "prompts.jsonl")
    answers = {row["id"]: row["answer"] for row in read_rows("prompts.jsonl")}
    stored = score(cli, answers, *chosen, "--workers", 2, source=task_file).json
    oracle = causalarc.evaluate(task_file, "oracle", settings=["ps"], limit=4).summary
    for programs in (stored["programs"], oracle["programs"]):
        assert programs["outcomes"] == {"right": 4}
        assert programs["with_fresh_units"] == programs["fits_demos"]["correct"] == 4
        assert programs["carries_over"]["correct"] == 4


def test_a_lookup_of_very_many_pairs_can_still_be_read(warm):
    grids = [[list(map(int, f"{number:030}"))] * 30 for number in range(300)]
    form = ProgramForm()
    source = form.read(form.write(lookup_program(zip(grids, reversed(grids), strict=True))))
    assert warm.run(source, grids[:1]).grids == grids[-1:]


def test_ranking_goes_by_the_demos_and_not_by_the_test(cli):
    write_rows("tasks.jsonl", [ADD_ONE])
    replies = ["no idea", program("[[8]]"), program("[[2]]"), program("[[min(3, grid[0][0] + 1)]]")]
    names = ["t:ps0:all", "t:ps0:all#2", "t:ps0:all#3", "t:ps0:all#4"]
    summary = score(cli, dict(zip(names, replies, strict=True)), "--attempts", 4, "-o", "run").json
    assert [attempt["reply"] for attempt in read_rows("run/results.jsonl")[0]["attempts"]] == replies[::-1]
    assert [summary["pass_at_k"][k]["accuracy"] for k in "1234"] == [0, 0, 1, 1]
    assert (summary["correct"], summary["programs"]["first_ranked"]["correct"]) == (1, 0)
    assert not Run("run").manifest.solver.sampled
    assert cli("score", "run", "--json").json["pass_at_k"] == summary["pass_at_k"]


def test_repair_shows_the_failed_demos_and_never_the_test(evaluate, server):
    server.script = in_turn("Hm.", program("print('saw', grid) or [[2]]"), program(RIGHT), "one too many")
    summary = evaluate("--repair", 5).json
    assert (summary["correct"], summary["usage"]["calls"], summary["settings"]["repair"]) == (1, 3, 5)
    assert "no finished program" in server.requests[1].prompt
    assert "Input:\n[[2]]\nRight output:\n[[3]]\nYour program's output:\n[[2]]" in server.requests[2].prompt
    assert "saw [[2]]" in server.requests[2].prompt
    assert "[[1]]" not in server.requests[2].prompt
    assert not any(grid in str(request.body) for request in server.requests for grid in ("[[7]]", "[[8]]"))
    assert len(read_rows("run/calls.jsonl")) == 3
    assert not Run("run").manifest.solver.sampled


def test_repair_keeps_the_best_try_and_is_not_led_by_the_test(evaluate, server):
    server.script = in_turn(program("[[2]]"), program("[[8]]"))
    assert evaluate("--repair", 2).json["correct"] == 0
    [attempt] = read_rows("run/results.jsonl")[0]["attempts"]
    assert (attempt["reply"], attempt["evidence"]["demos fitted by each try"]) == (program("[[2]]"), [1, 0, 0])
    assert evaluate("--repair", 2, "--dry-run", "--overwrite").json["requests"] == 3


def test_a_right_program_is_not_sent_back_for_a_demo_that_changed_the_rule(gate, server):
    task, rule = gate
    server.script = lambda request: program(rule)
    model = causalarc.Endpoint("m", server.url)
    assert causalarc.evaluate([task], model, settings=["ps"], demos=["l1+l3"], repair=2).summary["correct"] == 1
    [request] = server.requests
    swapped = next(pair for demo in task.train for pair in demo.counterfactuals if pair.kind == "swap-operator")
    assert as_json(swapped.output) in request.prompt


def test_without_a_sandbox_nothing_is_asked_until_the_user_says_so(cli, evaluate, server, monkeypatch):
    server.script = lambda request: program(RIGHT)
    monkeypatch.setattr("causalarc.sandbox.runner.Sandbox", causalarc.Sandbox)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        evaluate().refused("Linux container", "WSL2", "--no-sandbox")
        assert (server.requests, Path("run").exists()) == ([], False)
        assert cli("evaluate", "tasks.jsonl", "--solver", "copy-input", "-o", "grids").status == 0
    done = evaluate("--no-sandbox")
    assert (done.json["correct"], done.json["sandbox"]["confined"]) == (1, False)
    assert "without a sandbox" in done.err
    assert cli("report", "run", "-o", "tables.csv").status == 0
    assert "m (no sandbox)" in Path("tables.csv").read_text("utf-8")
    monkeypatch.setattr(sys, "platform", "darwin")
    cli("score", "run").refused("--no-sandbox")


def test_a_fault_of_the_sandbox_is_an_error_and_is_redone(cli, evaluate, server, warm, monkeypatch):
    def lost(*_):
        raise SandboxError("the server was lost")

    server.script = lambda request: program(RIGHT)
    with monkeypatch.context() as patch:
        patch.setattr(warm, "run", lost)
        done = evaluate()
    assert (done.status, done.json["verdicts"], done.json["programs"]["outcomes"]) == (1, {"error": 1}, {"error": 1})
    assert "the server was lost" in done.err
    for again in (cli("score", "run", "--json"), evaluate()):
        assert (again.status, again.json["correct"]) == (0, 1)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--setting ps --time-limit nan", "--time-limit must be"),
        ("--setting ps --memory-limit 1", "--memory-limit must be"),
        ("--setting ps --repair 1", "--repair goes with a --model"),
        ("--no-sandbox", "--no-sandbox goes with --setting ps"),
        ("--time-limit 3", "--solver search"),
        ("--setting ps --solver oracle", "oracle cannot run"),
    ],
)
def test_bad_flags(cli, flags, words):
    write_rows("tasks.jsonl", [ADD_ONE])
    cli("evaluate", "tasks.jsonl", "--solver", "copy-input", "-o", "run", *flags.split()).refused(words)
