"""The search's way in. What it finds is tested beside it."""

import subprocess
import sys

import pytest

import causalarc
from causalarc import Solution
from causalarc.solvers.search import SearchSolver
from tests.evaluators.support import write_tasks
from tests.extras import needs
from tests.manual import follow, page_of


def test_the_flags_and_the_arguments_reach_the_search(cli, monkeypatch):
    monkeypatch.setattr("causalarc.extras.find_spec", lambda name: True)
    seen = set()
    monkeypatch.setattr(SearchSolver, "solve", lambda self, *_: seen.add((self.time_limit, self.workers)) or Solution())
    search = "evaluate", write_tasks(2), "--solver", "search", "-o", "run", "--json"
    assert cli(*search, "--time-limit", 0.5, "--workers", 2).json["settings"] == {"time_limit": 0.5}
    causalarc.evaluate("tasks.jsonl", "search", time_limit=3)
    causalarc.evaluate("tasks.jsonl", "search")
    assert seen == {(0.5, 2), (3, 1), (2, 1)}
    cli(*search, "--time-limit", 0).refused("time limit")


def test_without_numba_it_says_what_to_install(cli, monkeypatch):
    monkeypatch.setattr("causalarc.extras.find_spec", lambda name: None)
    cli("evaluate", write_tasks(1), "--solver", "search", "-o", "run").refused("causalarc[search]")


def test_naming_the_solvers_does_not_import_numba():
    script = "import sys, causalarc.solvers.registry; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@needs("numba")
@pytest.mark.slow
def test_the_manual(cli):
    follow(cli, page_of("search").replace("--time-limit 2", "--time-limit 0.1"))
    assert causalarc.Run("runs/search").summary["errors"] == 0
