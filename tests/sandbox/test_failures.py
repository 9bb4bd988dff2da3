"""Each way of failing gets its own label, and costs no more grids than it must."""

import itertools
import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

from causalarc.errors import InputError
from causalarc.sandbox import Failure, FailureKind, Limits, Sandbox
from tests.sandbox.support import IDENTITY, needs_sandbox

INPUTS = [[[0]], [[1]], [[2]]]


def on_second(statement: str) -> str:
    return f"import numpy as np, os\ndef transform(grid):\n    if grid == [[1]]:\n        {statement}\n    return grid"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (None, "no program: there is no program"),
        (" \n", "no program: there is no program"),
        ("transform = 3\ndef main(): pass", "no program: there is no function transform(grid)"),
        ("def a(g): return g\ndef b(g): return g", "no program: there is no function transform(grid), and any of a, b"),
        ("x = 1\ndef transform(grid)\n    return grid", "syntax error at line 2: expected ':'"),
        ("x = 1\0", "syntax error"),
        ("x = " + "-" * 100_000 + "1", "syntax error"),
        ("x = " + "(" * 100_000, "syntax error"),
        ("\nimport networkx\n" + IDENTITY, "exception at line 2: ModuleNotFoundError: No module named 'networkx'"),
        ("import causalarc\n" + IDENTITY, "exception at line 1: ModuleNotFoundError"),
        (IDENTITY + "assert transform(1) == 2", "exception at line 3: AssertionError"),
        (IDENTITY + "exit(1)", "exception at line 3: SystemExit: 1"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_program_that_does_not_load_fails_on_every_grid(sandbox, source, expected):
    failures = [str(result.failure)[: len(expected)] for result in sandbox.run(source, INPUTS).results]
    assert failures == [expected] * 3


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("grid[5]", "exception at line 4: IndexError: list index out of range"),
        ("np.reshape(grid, (2, 2))", "exception at line 4: ValueError: cannot reshape"),
        ("eval('(')", "exception at line 4: SyntaxError"),
        ("(again := lambda: again())()", "exception at line 4: RecursionError"),
        ("input()", "exception at line 4: EOFError"),
        ("exit()", "exception at line 4: SystemExit"),
        ("raise type('Odd', (Exception,), {'__str__': None})", "exception at line 4: Odd"),
        ("np.ones(2**26)", "memory at line 4: MemoryError"),
        ("hoard = [bytearray(2**20) for _ in range(300)]", "memory at line 4: MemoryError"),
        ("os.fork()", "forbidden at line 4: PermissionError"),
        ("import multiprocessing; multiprocessing.Pool(1)", "forbidden at line 4"),
        ("import socket; socket.getaddrinfo('-', 1, flags=socket.AI_NUMERICHOST)", "forbidden at line 4: gaierror"),
        ("return None", "not a grid: the result is None, not a list"),
        ("return '1'", "not a grid: the result is of type str, not a list"),
        ("return [1, 2]", "not a grid: row 0 is of type int, not a list"),
        ("return []", "not a grid: the grid is empty"),
        ("return np.zeros((2, 0))", "not a grid: the grid is empty"),
        ("return [[1, 2], [3]]", "not a grid: the grid is ragged"),
        ("return [[1.5]]", "not a grid: row 0, column 0 holds 1.5"),
        ("return [[np.nan]]", "not a grid: row 0, column 0 holds nan"),
        ("return [[1, True]]", "not a grid: row 0, column 1 holds True"),
        ("return np.array(grid) == 1", "not a grid: row 0, column 0 holds True"),
        ("return [['1']]", "not a grid: row 0, column 0 holds '1'"),
        ("return np.ones((1, 1, 1), int)", "not a grid: row 0, column 0 holds a list"),
        ("return [[10**30]]", "not a grid: a cell does not fit in 64 bits"),
        ("return [[0] * 30000] * 30000", "not a grid: the grid is 30000x30000, which is over the output limit"),
        ("return [[10**9] * 100] * 100", "not a grid: the grid is 100x100, which is over the output limit"),
    ],
)
def test_a_failure_on_one_grid_spares_the_others(sandbox, statement, expected):
    execution = sandbox.run(on_second(statement), INPUTS)
    assert execution.grids == [[[0]], None, [[2]]]
    assert str(execution.results[1].failure).startswith(expected)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("os._exit(0)", "the program ended its process with status 0"),
        ("import ctypes; ctypes.string_at(0)", "the program crashed with signal 11"),
    ],
)
def test_results_before_a_crash_are_kept(sandbox, statement, message):
    first, *rest = sandbox.run(on_second(statement), INPUTS).results
    assert first.grid == [[0]]
    assert [result.failure for result in rest] == [Failure(FailureKind.EXCEPTION, message)] * 2


def test_memory_that_runs_out_bit_by_bit_is_still_memory(sandbox):
    source = "hoard = [bytes(240 * 2**20)]\ndef transform(grid):\n    while True: hoard.append((len(hoard), 0.5))"
    assert [result.failure.kind for result in sandbox.run(source, INPUTS).results] == [FailureKind.MEMORY] * 3


def test_printing_past_the_limit_is_dropped_and_is_no_failure(sandbox):
    execution = sandbox.run(on_second("for _ in range(2000): print('x' * 999)"), INPUTS)
    assert execution.grids == INPUTS
    assert len(execution.printed) == 64 * 1024


@needs_sandbox
@pytest.mark.parametrize(
    ("unconfined", "prelude"),
    [(True, ""), (False, ""), (False, "import signal; signal.signal(signal.SIGPROF, signal.SIG_IGN); ")],
    ids=["unconfined", "confined", "ignoring the timer"],
)
@pytest.mark.slow
def test_the_cpu_limit_keeps_earlier_results_and_text(unconfined, prelude):
    with Sandbox(Limits(cpu_seconds=0.2), unconfined=unconfined) as sandbox:
        first, second, third = sandbox.run(on_second(prelude + "print('stuck'); sum(range(10**12))"), INPUTS).results
    assert (first.grid, second.printed) == ([[0]], "stuck\n")
    assert str(second.failure) == str(third.failure) == "timeout: the program used up its CPU time"


def test_a_harness_that_was_paused_does_not_time_a_program_out(sandbox, monkeypatch):
    monkeypatch.setattr("causalarc.sandbox.processes.monotonic", itertools.count(step=3600).__next__)
    assert sandbox.run(IDENTITY, INPUTS).grids == INPUTS


@needs_sandbox
@pytest.mark.slow
def test_a_busy_machine_does_not_time_a_program_out():
    """It needs a third of its wall-clock limit in CPU time, and gets a sixth of a core."""
    working = "import time\nwhile time.process_time() < 0.2: pass\n" + IDENTITY
    cores = os.sched_getaffinity(0)
    with ExitStack() as stack:
        stack.callback(os.sched_setaffinity, 0, cores)
        os.sched_setaffinity(0, [min(cores)])
        sandbox = stack.enter_context(Sandbox(Limits(wall_seconds=0.6)))
        for _ in range(5):
            rival = subprocess.Popen([sys.executable, "-c", "while True: pass"], start_new_session=True)
            stack.callback(stack.enter_context(rival).kill)
        assert sandbox.run(working, INPUTS).grids == INPUTS


@needs_sandbox
def test_a_program_that_waits_or_stops_reading_meets_the_wall_clock():
    deaf = "import os, time\nos.write(3, b'L\\0\\0\\0\\0')\ntime.sleep(999)"
    with Sandbox(Limits(wall_seconds=0.5)) as sandbox:
        asleep = sandbox.run(on_second("import time; time.sleep(999)"), INPUTS)
        blocked = sandbox.run(deaf, [[[0] * 1000] * 1000])
    assert asleep.grids == [[[0]], None, None]
    for result in (asleep.results[1], *blocked.results):
        assert str(result.failure) == "timeout: the program ran past its wall-clock limit"


@pytest.mark.parametrize(
    "limit",
    [
        {"cpu_seconds": 0},
        {"cpu_seconds": float("nan")},
        {"wall_seconds": float("inf")},
        {"wall_seconds": "5"},
        {"wall_seconds": True},
        {"memory_mb": 1},
        {"memory_mb": 512.0},
        {"output_kb": -1},
    ],
)
def test_a_bad_limit_is_refused_by_name(limit):
    with pytest.raises(InputError, match=f"^{next(iter(limit))} must be"):
        Limits(**limit)


@pytest.mark.parametrize("grid", [None, [1], [["1"]], [[True]], object()])
def test_a_bad_input_is_the_callers_error(sandbox, grid):
    with pytest.raises(InputError, match="input 1 is not a grid"):
        sandbox.run(IDENTITY, [[[0]], grid])
