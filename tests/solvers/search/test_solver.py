"""The solver's promises: honest evidence, budgets, odd tasks, workers and a missing extra."""

import json
import multiprocessing
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import numpy as np
import pytest
from hypothesis import given, settings, strategies

import causalarc
from causalarc.errors import InputError
from causalarc.grids.checks import grid_fault
from causalarc.solvers.search import SearchSolver
from causalarc.solvers.search.engine import Ranking
from causalarc.solvers.search.puzzle import Budget, Guess, Puzzle
from tests.solvers.search.grids import grid, problem_of, sparse_grids

FLIPS = [(grid(text), grid(text)[::-1]) for text in ("12. 3.. .44", "5.6 .77 8..", "..9 21. 333")]
QUERY = grid("1.. 22. 345")


def random_problem(side, demos=3):
    grids = np.random.default_rng(0).integers(0, 4, (demos + 1, 2, side, side))
    return problem_of(grids[:-1], grids[-1, 0])


def test_an_attempt_says_what_it_did_and_how_well_it_fits():
    (attempt,) = SearchSolver(nodes=50_000).solve(problem_of(FLIPS, QUERY), 1).attempts
    assert attempt.value == QUERY[::-1].tolist()
    assert set(attempt.evidence) == {"program", "fit", "demos", "doubt"}
    assert "upside down" in attempt.evidence["program"]
    assert (attempt.evidence["fit"], attempt.evidence["demos"]) == (3, 3)


def test_a_contradictory_demo_is_outvoted_and_not_counted_as_fitted():
    demos = [*FLIPS, (FLIPS[0][0], grid("9.9 .9. 1.."))]
    attempts = SearchSolver(nodes=30_000).solve(problem_of(demos, QUERY), 3).attempts
    assert attempts[0].value == QUERY[::-1].tolist()
    assert attempts[0].evidence["demos"] == 4
    assert max(attempt.evidence["fit"] for attempt in attempts) == 3


def test_demos_that_were_not_tried_do_not_count_as_missed():
    (attempt,) = SearchSolver(nodes=50_000).solve(problem_of(FLIPS * 10, QUERY), 1).attempts
    assert (attempt.evidence["fit"], attempt.evidence["demos"]) == (24, 24)


def test_a_fit_to_noise_is_doubted():
    rule, noise = (SearchSolver(nodes=20_000).solve(each, 1) for each in (problem_of(FLIPS, QUERY), random_problem(3)))
    assert rule.attempts[0].evidence["doubt"] < 6 < 9 < noise.attempts[0].evidence["doubt"]


def test_ranking_counts_the_fit_itself_and_prefers_a_short_full_fit():
    puzzle = Puzzle.of(FLIPS, QUERY)
    right, wrong, answers = (
        list(puzzle.outputs),
        list(puzzle.inputs[:3]),
        [np.rot90(QUERY, turns) for turns in (1, 2, 3)],
    )
    ranking = Ranking(puzzle)
    ranking.add(Guess("fits none", 1, [*wrong, QUERY[::-1]]), "a")
    ranking.add(Guess("fits two", 1, [*right[:2], wrong[2], answers[0]]), "a")
    ranking.add(Guess("long", 9, [*right, answers[1]]), "a")
    assert not ranking.settled(5)
    ranking.add(Guess("short", 2, [*right, answers[2]]), "a")
    ranking.add(Guess("too large", 1, [*right, np.ones((31, 2), np.int8)]), "a")
    assert [(each.program, each.fit) for each in ranking.best()] == [("short", 3), ("long", 3), ("fits two", 2)]
    assert ranking.settled(5)


@pytest.mark.parametrize("problem", [problem_of(FLIPS, None), problem_of([], QUERY), problem_of(FLIPS, [[11]])])
def test_no_attempt_without_a_legal_query_and_a_demo(problem):
    assert SearchSolver().solve(problem, 3) == causalarc.Solution()


def check_attempts(problem, nodes):
    attempts = SearchSolver(nodes=nodes).solve(problem, 3).attempts
    assert len({str(attempt.value) for attempt in attempts}) == len(attempts) <= 3
    for attempt in attempts:
        assert grid_fault(attempt.value) is None
        assert 1 <= attempt.evidence["fit"] <= attempt.evidence["demos"] == min(len(problem.examples), 24)
        json.dumps(dict(attempt.evidence))
    return attempts


@pytest.mark.parametrize(
    ("demos", "query", "answer"),
    [
        ([([[1]], [[2]])], [[1]], [[2]]),
        ([([[0]], [[0]])] * 2, [[0, 0]], [[0, 0]]),
        ([([[3]], np.full((30, 30), 3)), ([[4]], np.full((30, 30), 4))], [[5]], np.full((30, 30), 5)),
        ([(np.full((30, 30), 3), [[3]]), (np.full((1, 30), 4), [[4]])], np.full((30, 1), 5), [[5]]),
        (FLIPS * 10, QUERY, QUERY[::-1]),
    ],
)
@pytest.mark.slow
def test_odd_tasks_are_solved(demos, query, answer):
    attempts = check_attempts(problem_of(demos, query), 60_000)
    assert np.asarray(answer).tolist() in [attempt.value for attempt in attempts]


@settings(max_examples=10)
@given(strategies.lists(sparse_grids, min_size=2, max_size=4), strategies.booleans())
def test_any_task_gets_legal_distinct_attempts(grids, same_size):
    outputs = [np.roll(each, 1) % 3 for each in grids[:-1]] if same_size else grids[:0:-1]
    check_attempts(problem_of(zip(grids, outputs, strict=False), grids[-1]), 20_000)


def test_the_search_stops_when_the_clock_says_so(monkeypatch):
    """The clock here advances by one each time that it is read, so this times nothing."""
    readings = count()
    monkeypatch.setattr("time.thread_time", lambda: next(readings))
    SearchSolver(300).solve(random_problem(30), 3)
    assert 250 < next(readings) <= 310


def test_a_share_of_a_budget_is_charged_to_the_whole():
    whole = Budget(1, nodes=100)
    part = whole.share(0.3)
    assert [part.spend(29), part.spend(1), whole.spend(69), whole.spend(1)] == [True, False, True, False]


@pytest.mark.slow
def test_workers_give_the_same_attempts_under_a_node_budget_and_leave_none_behind():
    problems = [problem_of(FLIPS, QUERY), random_problem(3, demos=2), random_problem(4, demos=1)]
    alone = [SearchSolver(nodes=20_000).solve(problem, 3) for problem in problems]
    assert all(solution.attempts for solution in alone)
    before, solver = set(multiprocessing.active_children()), SearchSolver(1e-9, nodes=20_000, workers=2)
    try:
        with ThreadPoolExecutor(2) as threads:
            assert list(threads.map(solver.solve, problems, [3] * 3)) == alone
        assert len(set(multiprocessing.active_children()) - before) == 2
    finally:
        solver.close()
    assert set(multiprocessing.active_children()) <= before


def test_a_worker_that_dies_is_an_error_and_not_a_wrong_answer():
    before, solver = set(multiprocessing.active_children()), SearchSolver(600, workers=2)
    with ThreadPoolExecutor(1) as threads:
        solving = threads.submit(solver.solve, random_problem(30), 1)
        while not (workers := set(multiprocessing.active_children()) - before) and not solving.done():
            time.sleep(0.01)
        for worker in workers:
            worker.kill()
        assert "worker died" in solving.result().error
    assert set(multiprocessing.active_children()) <= before


@pytest.mark.parametrize("options", [{"time_limit": 0}, {"time_limit": float("nan")}, {"nodes": 0}, {"workers": 0}])
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match="must be"):
        SearchSolver(**options)


def test_an_unknown_member_is_refused():
    with pytest.raises(InputError, match="did you mean 'tiling'"):
        SearchSolver(without=["tilling"]).solve(problem_of(FLIPS, QUERY), 1)


def test_settings_record_the_limit_that_is_in_force():
    assert SearchSolver(5, workers=2).settings() == {"time_limit": 5}
    assert SearchSolver(nodes=7, without=["motion"]).settings() == {"nodes": 7, "without": ["motion"]}


def test_without_numba_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", None)
    with pytest.raises(InputError, match=r"causalarc\[search\]"):
        SearchSolver()


def test_making_a_solver_does_not_import_numba():
    code = "import sys, causalarc.solvers.search as s; s.SearchSolver(); sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.slow
def test_it_solves_most_of_a_sample_of_real_training_tasks(data):
    tasks = [task for path in sorted((data / "arc1" / "training").glob("*.json"))[:8] for task in causalarc.load(path)]
    summary = causalarc.evaluate(tasks, SearchSolver(nodes=30_000), attempts=3).summary
    assert summary["errors"] == 0
    assert summary["tasks"]["correct"] >= 4
