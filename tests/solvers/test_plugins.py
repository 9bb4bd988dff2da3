from pathlib import Path

import pytest

SOURCE = """
from causalarc import Attempt, Solution, Solver

class Echo(Solver):
    def solve(self, problem, attempts):
        return Solution([Attempt(problem.query.input)])

def mirror(problem):
    return [row[::-1] for row in problem.query.input]

number = 3
"""
POINTS = "[causalarc.solvers]\necho = my_solvers:Echo\nMirror = my_solvers:mirror\nodd = my_solvers:number\n"
TASK = '{"train": [{"input": [[1]], "output": [[1]]}], "test": [{"input": [[1, 2]], "output": [[2, 1]]}]}'


@pytest.fixture
def evaluate(cli, monkeypatch):
    Path("site/my_solvers-1.dist-info").mkdir(parents=True)
    Path("site/my_solvers-1.dist-info/METADATA").write_text("Name: my-solvers\nVersion: 1\n")
    Path("site/my_solvers-1.dist-info/entry_points.txt").write_text(f"{POINTS}gone = no_such_module:x\n")
    Path("site/my_solvers.py").write_text(SOURCE)
    Path("task.json").write_text(TASK)
    monkeypatch.syspath_prepend(Path("site").resolve())
    return lambda name: cli("evaluate", "task.json", "--solver", name, "-o", name, "--json")


def test_an_installed_solver_is_found_by_name(evaluate):
    found = [evaluate(name).json for name in ("echo", "mirror")]
    assert [(summary["solver"], summary["correct"]) for summary in found] == [("echo", 0), ("Mirror", 1)]


def test_a_broken_one_gets_one_line(evaluate):
    evaluate("gone").refused("no_such_module:x", "ModuleNotFoundError")
    evaluate("odd").refused("neither a Solver nor a function")
    evaluate("mirrer").refused("did you mean 'mirror'")
