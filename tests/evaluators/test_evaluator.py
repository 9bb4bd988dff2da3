import dataclasses
import json
from pathlib import Path

import numpy as np
import pytest

import causalarc
from causalarc import Attempt, InputError, Run, Solution, Solver
from causalarc.solvers.registry import SHORTCUTS
from tests.evaluators.support import write_rows, write_tasks


class Scripted(Solver):
    name = "scripted"

    def __init__(self, answer):
        self.answer, self.closed = answer, 0

    def solve(self, problem, attempts):
        return Solution(self.answer(problem))

    def close(self):
        self.closed += 1


def test_a_problem_never_holds_its_answer(tasks):
    """Changing every answer changes nothing that a solver is handed."""

    def seen(tasks):
        problems = []
        causalarc.evaluate(tasks, problems.append)
        return [dataclasses.replace(problem, form=problem.form.name) for problem in problems]

    def altered(task):
        change = lambda pairs: [pair.model_copy(update={"output": [[7] * 29]}) for pair in pairs]  # noqa: E731
        return task.model_copy(update={"test": change(task.test), "questions": change(task.questions)})

    problems = seen(tasks)
    assert len(problems) == 3 * len(tasks)
    assert problems == seen([altered(task) for task in tasks])
    assert not any(problem.privileged for problem in problems)


def test_attempts_are_neither_averaged_nor_taken_beyond_the_limit(tmp_path):
    tests = [{"input": [[1]], "output": [[3]]}, {"input": [[2]], "output": [[4]]}]
    source = write_rows(tmp_path / "t.jsonl", [{"train": [{"input": [[0]], "output": [[0]]}], "test": tests}])
    solver = Scripted(lambda p: [Attempt([[k]]) for k in ((0, 3) if p.query.input == [[1]] else (4, 0))])
    two, one = (causalarc.evaluate(source, solver, attempts=k).summary for k in (2, 1))
    assert (two["accuracy"], two["tasks"]["correct"], two["tasks"]["fraction"]) == (1, 1, 1)
    assert (one["accuracy"], one["tasks"]["correct"], one["tasks"]["fraction"]) == (0.5, 0, 0.5)


@pytest.mark.parametrize("value", [[], [[]], [[1, 2], [3]], [[10]], [[True]], [[1]] * 31, "[[1]]", object()])
def test_an_illegal_answer_is_merely_not_right(tmp_path, value):
    summary = causalarc.evaluate(write_tasks(1, tmp_path / "t.jsonl"), Scripted(lambda p: [Attempt(value)])).summary
    assert (summary["n"], summary["correct"], summary["errors"]) == (1, 0, 0)


def test_a_solver_that_raises_stays_in_the_denominator(tmp_path):
    solver = Scripted(lambda p: [Attempt(np.array([[2 // (p.query.input[0][0] - 1)]]))])
    run = causalarc.evaluate(write_tasks(3, tmp_path / "t.jsonl"), solver, workers=2)
    assert run.summary["verdicts"] == {"error": 1, "correct": 1, "wrong": 1}
    assert (run.summary["accuracy"], solver.closed) == (1 / 3, 1)
    assert next(run.records())[1].error.startswith("ZeroDivisionError")


def test_a_solver_is_closed_when_the_run_fails(tmp_path):
    def give_up(problem):
        raise InputError("no sandbox")

    solver = Scripted(give_up)
    with pytest.raises(InputError, match="no sandbox"):
        causalarc.evaluate(write_tasks(3, tmp_path / "t.jsonl"), solver, workers=2)
    assert solver.closed == 1


def test_any_evidence_can_be_logged(tmp_path):
    evidence = {"array": np.arange(2), "set": {1}, "half": "\ud83d", "huge": 2**80}
    run = causalarc.evaluate(
        write_tasks(1, tmp_path / "t.jsonl"), Scripted(lambda p: [Attempt([[1]], evidence=evidence)])
    )
    [(_, result)] = run.records()
    assert result.attempts[0].evidence == {"array": [0, 1], "set": "{1}", "half": "?", "huge": hex(2**80)}


def test_two_tasks_with_one_id_are_refused(tasks):
    with pytest.raises(InputError, match="two tasks have the id"):
        causalarc.evaluate([tasks[0], tasks[0]], "copy-input")


def test_a_fault_late_in_the_source_is_found_before_any_request(server, evaluate):
    with Path("tasks.jsonl").open("a") as file:
        file.write('{"train": [')
    evaluate().refused("line 5")
    assert not server.requests
    assert not Path("run").exists()


def test_the_best_shortcut_is_what_that_shortcut_scores_when_it_is_run(tmp_path):
    demo = {"input": [[0]], "output": [[5]]}
    rows = [{"train": [demo], "test": [{"input": [[1]], "output": [[k]]}]} for k in (1, 1, 5, 2)]
    source = write_rows(tmp_path / "t.jsonl", rows)
    best = causalarc.evaluate(source, lambda problem: None).summary["by_rung"]["L1"]["best_shortcut"]
    assert best == {"name": "copy-input", "correct": 2, "accuracy": 0.5}
    assert max(causalarc.evaluate(source, shortcut).summary["correct"] for shortcut in SHORTCUTS) == 2


def test_limit_counts_tasks_and_the_run_records_how_it_was_made(cli, task_file):
    summary = cli("evaluate", task_file, "--solver", "oracle", "--limit", 2, "-o", "run", "--json").json
    assert (summary["n"], summary["correct"], summary["tasks"]["n"]) == (6, 6, 2)
    manifest = json.loads(Path("run/run.json").read_text())
    assert (manifest["version"], manifest["fingerprint"]) == (causalarc.__version__, summary["fingerprint"])
    assert "query.input" in manifest["prompts"]["templates"]["ar.txt"]


def test_a_damaged_run_is_named(cli):
    causalarc.evaluate(write_tasks(2), "copy-input", "run")
    problems = Path("run/problems.jsonl")
    first, second = problems.read_text().splitlines()
    problems.write_text(first)
    cli("report", "run").refused("problems.jsonl", "holds 1 problems, but the run has 2")
    problems.write_text(f"{first}\n{second[:30]}")
    cli("report", "run").refused("problems.jsonl, line 2")
    Path("run/run.json").write_text('{"format": "causalarc-run/2"}')
    with pytest.raises(InputError, match="causalarc-run/2"):
        Run("run")


def test_model_options_are_not_ignored_beside_a_solver(cli, task_file):
    cli("evaluate", task_file, "--solver", "oracle", "--temperature", 0, "-o", "run").refused(
        "--temperature", "--model"
    )


def test_a_run_too_large_to_keep_in_memory_scores_the_same(tasks, monkeypatch):
    kept = causalarc.evaluate(tasks, "oracle").summary
    monkeypatch.setattr("causalarc.evaluators.loop._MOST_KEPT", 5)
    assert causalarc.evaluate(tasks, "oracle").summary == kept
    assert kept["correct"] == 24
